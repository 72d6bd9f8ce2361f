package fingerprint

import (
	"strconv"
	"strings"
)

func (r *rule) normalize(text string) string {
	if meaning, isAlias := r.aliases[text]; isAlias {
		text = meaning
	}
	if r.url {
		return normalizeURL(text)
	}
	return text
}

var defaultPorts = map[string]string{"http": ":80", "https": ":443"}

// normalizeURL lowers the scheme and host, drops a default port and gives an empty path its slash.
// It works on the text, since parsing and printing a URL would also respell its path and query.
func normalizeURL(text string) string {
	scheme, rest, absolute := strings.Cut(text, "://")
	if !absolute || strings.ContainsAny(scheme, "/?#") {
		return text
	}
	end := strings.IndexAny(rest, "/?#")
	if end < 0 {
		end = len(rest)
	}
	start := strings.LastIndexByte(rest[:end], '@') + 1
	user, host, tail := rest[:start], rest[start:end], rest[end:]
	if !strings.HasPrefix(tail, "/") {
		tail = "/" + tail
	}
	scheme = strings.ToLower(scheme)
	return scheme + "://" + user + strings.TrimSuffix(strings.ToLower(host), defaultPorts[scheme]) + tail
}

// appendNumber writes a JSON number as its significant digits and a power of ten. That is exact at any size,
// and the same for 1, 1.0 and 10e-1.
func appendNumber(out []byte, literal string) []byte {
	mantissa, exponent := literal, int64(0)
	if i := max(strings.LastIndexByte(literal, 'e'), strings.LastIndexByte(literal, 'E')); i >= 0 {
		var err error
		if exponent, err = strconv.ParseInt(literal[i+1:], 10, 48); err != nil {
			return append(append(out, '!'), literal...) // too large to mean anything: it equals only itself
		}
		mantissa = literal[:i]
	}
	mantissa, negative := strings.CutPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	significant := strings.TrimRight(digits, "0")
	if significant == "" {
		return append(out, '0')
	}
	if negative {
		out = append(out, '-')
	}
	out = append(append(out, significant...), 'e')
	return strconv.AppendInt(out, exponent+int64(len(digits)-len(significant)-len(fraction)), 10)
}

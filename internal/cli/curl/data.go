package curl

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/internal/media"
)

// A datum is the value of one -d, or of an option like it.
type datum struct {
	// separator stands between it and the one before.
	separator string
	// text is all of it, or what comes before the content of the file.
	text, file string
	// change is what curl does to that content. It is nil if curl does nothing.
	change func(string) string
}

// maxInline bounds a file whose content becomes part of a flag, and so of a command and of a config file.
const maxInline = 64 << 10

// Literal returns the value of idemspec's --data that sends this text, also if it starts with @.
func Literal(text string) string {
	if strings.HasPrefix(text, "@") {
		return "@" + text
	}
	return text
}

func (r *request) add(separator, value string, change func(string) string) error {
	d := datum{separator: separator, text: value}
	if file, isFile := strings.CutPrefix(value, "@"); isFile {
		d = datum{separator: separator, file: file, change: change}
	}
	r.data = append(r.data, d)
	return nil
}

var withoutLineEnds = strings.NewReplacer("\r", "", "\n", "").Replace

func (r *request) addData(value string) error { return r.add("&", value, withoutLineEnds) }

func (r *request) addBinary(value string) error { return r.add("&", value, nil) }

func (r *request) addRaw(text string) error {
	r.data = append(r.data, datum{separator: "&", text: text})
	return nil
}

func (r *request) addJSON(value string) error {
	return cmp.Or(r.imply("Content-Type", media.JSON), r.imply("Accept", media.JSON), r.add("", value, nil))
}

// addEncoded reads "content", "=content", "name=content", "@FILE" or "name@FILE".
func (r *request) addEncoded(value string) error {
	name, content, hasContent := strings.Cut(value, "=")
	file := ""
	if !hasContent {
		var hasFile bool
		if name, file, hasFile = strings.Cut(value, "@"); !hasFile {
			name, content = "", value
		}
	}
	if name != "" {
		name += "="
	}
	r.data = append(r.data, datum{separator: "&", text: name + encoded(content), file: file, change: encoded})
	return nil
}

// encoded escapes a text for a form, but for our placeholders.
func encoded(text string) string {
	escaped := url.QueryEscape(text)
	for _, name := range placeholder.FindAllString(text, -1) {
		escaped = strings.Replace(escaped, url.QueryEscape(name), name, 1)
	}
	return escaped
}

func (r *request) dataFlags() ([]Flag, error) {
	if !slices.ContainsFunc(r.implied, named("Content-Type")) {
		r.implied = append(r.implied, header{name: "Content-Type", value: media.Form})
	}
	verbatim := Flag{"verbatim", "true"}
	if only := r.data[0]; len(r.data) == 1 && only.file != "" && only.change == nil {
		if strings.HasPrefix(only.file, "@") {
			only.file = "./" + only.file // or it would be taken for text
		}
		return []Flag{{"data", "@" + only.file}, verbatim}, nil
	}
	text, err := r.joinedData()
	flags := []Flag{{"data", Literal(text)}}
	// Without that switch, these would be tidied, or read as the parts of a form.
	if strings.Trim(text, "\uFEFF\r\n") != text || r.contentType() == media.Multipart {
		flags = append(flags, verbatim)
	}
	return flags, err
}

func (r *request) joinedData() (string, error) {
	var all strings.Builder
	for i, d := range r.data {
		if i > 0 {
			all.WriteString(d.separator)
		}
		all.WriteString(d.text)
		if d.file == "" {
			continue
		}
		content, err := r.read(d.file)
		if err != nil {
			return "", err
		}
		if len(content) > maxInline {
			return "", fmt.Errorf("%s is larger than %d KiB; send it alone and unchanged, with --data-binary @FILE",
				d.file, maxInline>>10)
		}
		if d.change != nil {
			content = []byte(d.change(string(content)))
		}
		all.Write(content)
	}
	return all.String(), nil
}

func (r *request) withDataInQuery(address string) (string, error) {
	query, err := r.joinedData()
	switch {
	case query == "":
		return address, err
	case strings.Contains(address, "?"):
		return strings.TrimSuffix(address, "&") + "&" + query, nil
	}
	return address + "?" + query, nil
}

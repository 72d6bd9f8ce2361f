// Package witness tells executions apart by their answers.
package witness

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/lexicon"
	"github.com/idemspec/idemspec/suite/internal/wire"
)

// A Witness lists the places in which an answer names its execution, the most telling first. The later
// ones stand in when an answer has lost the first. An empty Witness tells nothing apart.
type Witness []spec.Identity

// A Mark is what one answer shows in one place.
type Mark struct {
	Place spec.Identity `json:"place"`
	Value string        `json:"value"`
}

// Marks are all that one answer shows of its execution.
type Marks []Mark

// origin is the part of a Location that differs between two instances of one API.
var origin = regexp.MustCompile(`^https?://[^/]*`)

// Read returns the marks of an answer.
func (w Witness) Read(answer *wire.Response) Marks {
	var marks Marks
	var leaves []Leaf
	for _, place := range w {
		value := ""
		switch name, inHeader := place.Header(); {
		case strings.EqualFold(name, "Location"):
			value = origin.ReplaceAllString(answer.Header.Get(name), "")
		case inHeader:
			value = answer.Header.Get(name)
		case answer.Err != nil:
		case place == spec.BodyIdentity:
			value = digest(answer)
		default:
			if leaves == nil {
				leaves = Leaves(answer.Body)
			}
			value = Find(leaves, string(place))
		}
		if value != "" && redact.SecretName(lexicon.Words(string(place))) {
			value = shortened(sha256.Sum256([]byte(value))) // marks are shown and stored
		}
		if value != "" {
			marks = append(marks, Mark{place, value})
		}
	}
	return marks
}

// digest names a body. In text, times and trace ids are left out: they may be those of the retry.
func digest(answer *wire.Response) string {
	if answer.Size == 0 {
		return ""
	}
	sum := answer.Digest
	if strings.HasPrefix(answer.MediaType(), "text/") && answer.Size <= wire.KeptBody {
		sum = sha256.Sum256(lexicon.Steady(answer.Body))
	}
	return shortened(sum)
}

const digestPrefix = "sha256:"

func shortened(sum [sha256.Size]byte) string { return digestPrefix + hex.EncodeToString(sum[:6]) }

// IsDigest reports whether a mark stands for a value, and is not the value itself.
func (m Mark) IsDigest() bool { return strings.HasPrefix(m.Value, digestPrefix) }

func (w Witness) String() string {
	if len(w) == 0 {
		return ""
	}
	if name, inHeader := w[0].Header(); inHeader {
		return "the header " + name
	}
	if w[0] == spec.BodyIdentity {
		return "the bytes of the body"
	}
	return string(w[0]) + " in the body"
}

func (m Marks) String() string {
	if len(m) == 0 {
		return ""
	}
	return m[0].Value
}

// IDs returns the marks that are the ids of things, and so are shown whatever they look like. Any other value
// that tells executions apart may be a secret that each one issues.
func (m Marks) IDs() (ids []string) {
	for _, mark := range m {
		if words := lexicon.Words(string(mark.Place)); lexicon.IDName(words) || words == "header_location" {
			id, _, _ := strings.Cut(mark.Value, "?")
			ids = append(ids, id)
		}
	}
	return ids
}

// A Relation says whether two answers came from one execution.
type Relation int

// Answers with no place in common are Unknown.
const (
	Unknown Relation = iota
	Same
	Different
)

// Compare judges by the most telling place that both answers have.
func (m Marks) Compare(others Marks) Relation {
	for _, mark := range m {
		for _, other := range others {
			switch {
			case mark == other:
				return Same
			case mark.Place == other.Place:
				return Different
			}
		}
	}
	return Unknown
}

// Mangled reports whether a body is an earlier one that was cut short, or passed through a text encoding.
// Its bytes differ, but it is no new execution.
func Mangled(original, body []byte) bool {
	if utf8.Valid(original) {
		const tooShortToTell = 64
		return len(body) > tooShortToTell && len(body) < len(original) && bytes.HasPrefix(original, body)
	}
	cutShort := len(body) > 0 && len(body) < len(original) && bytes.HasPrefix(original, body)
	return cutShort || utf8.Valid(body) && bytes.Equal(ascii(original), ascii(body))
}

func ascii(data []byte) []byte {
	kept := make([]byte, 0, len(data))
	for _, b := range data {
		if b < utf8.RuneSelf && b != '?' {
			kept = append(kept, b)
		}
	}
	return kept
}

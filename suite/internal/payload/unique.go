package payload

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// A sample holds a stand-in for each placeholder, so that it parses and validates as it will be sent.
var (
	placeholders = []string{"{{unique}}", "{{uuid}}", "{{number}}"}
	standIns     = Uniques("stand-in")
)

// Uniques returns the values of the placeholders under a key. They are the same for every retry.
func Uniques(key string) []string {
	sum := sha256.Sum256([]byte(key))
	const smallest = 1_000_000_000 // ten digits that fit in an int32, and look like no recent time
	id := uuid.Must(uuid.NewRandomFromReader(strings.NewReader(string(sum[16:]))))
	number := smallest + binary.BigEndian.Uint32(sum[8:])%(smallest/2)
	return []string{fmt.Sprintf("u%x", sum[:6]), id.String(), fmt.Sprint(number)}
}

func swap(text string, from, to []string) string {
	for i := range from {
		text = strings.ReplaceAll(text, from[i], to[i])
	}
	return text
}

func (r *Request) standIn(text string) string {
	replaced := swap(text, placeholders, standIns)
	r.hasUniques = r.hasUniques || replaced != text || hasReference(text)
	return replaced
}

func hasStandIn(text string) bool {
	isThere := func(standIn string) bool { return strings.Contains(text, standIn) }
	return slices.ContainsFunc(standIns, isThere) || hasReference(text)
}

// HasUniques reports whether the request differs from key to key.
func (r *Request) HasUniques() bool { return r.hasUniques }

// Encode returns the request's address and body, and fills in the unique values of a key there and in a header.
func (r *Request) Encode(key string, header http.Header) (*url.URL, []byte) {
	if !r.hasUniques {
		return r.URL(), r.Body()
	}
	values := Uniques(key)
	for _, lines := range header {
		for i := range lines {
			lines[i] = swap(lines[i], standIns, values)
		}
	}
	address, _ := url.Parse(swap(r.URL().String(), standIns, values)) // one valid segment takes another's place
	return address, []byte(swap(string(r.Body()), standIns, values))
}

// Shown puts the placeholders back into a text, for people to read.
func Shown(text string) string {
	return referenceStandIn.ReplaceAllStringFunc(swap(text, standIns, placeholders), func(standIn string) string {
		return referenceOf(standIn).String()
	})
}

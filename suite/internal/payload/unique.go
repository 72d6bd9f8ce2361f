package payload

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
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
	return []string{fmt.Sprintf("u%x", sum[:6]), id.String(), fmt.Sprint(smallest + binary.BigEndian.Uint32(sum[8:])%(smallest/2))}
}

func swap(text string, from, to []string) string {
	for i := range from {
		text = strings.ReplaceAll(text, from[i], to[i])
	}
	return text
}

func (r *Request) standIn(text string) string {
	replaced := swap(text, placeholders, standIns)
	r.hasUniques = r.hasUniques || replaced != text
	return replaced
}

func hasStandIn(text string) bool {
	return slices.ContainsFunc(standIns, func(standIn string) bool { return strings.Contains(text, standIn) })
}

// HasUniques reports whether the request differs from key to key.
func (r *Request) HasUniques() bool { return r.hasUniques }

// Fill puts the values for a key into a text that came from this request.
func (r *Request) Fill(text, key string) string {
	if !r.hasUniques {
		return text
	}
	return swap(text, standIns, Uniques(key))
}

// Shown puts the placeholders back into a text, for people to read.
func Shown(text string) string { return swap(text, standIns, placeholders) }

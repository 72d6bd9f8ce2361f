package payload

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"github.com/idemspec/idemspec/suite/internal/lexicon"
)

// Added returns the request with a query parameter, and with a body member, that it did not have.
// A parameter that the operation declares comes first, since a strict server refuses any other.
func (p Policy) Added(r *Request) (changes []Change) {
	for _, name := range slices.Sorted(maps.Keys(r.parameters)) {
		field := Field{Name: name, Part: Query, Absent: true, path: []string{name}, schema: r.parameters[name]}
		if field.HasDefault() {
			field.Value = field.Default()
		}
		if alternatives := p.Changes(r, field); len(changes) == 0 && len(alternatives) > 0 && len(field.Choices()) > 0 && !r.URL().Query().Has(name) {
			changes = append(changes, alternatives[len(alternatives)-1])
		}
	}
	changes = append(changes, Change{Subject: "?idemspec", From: Omitted, To: "1", Request: r.With(Query, "idemspec", "1")})
	if r.Has(Body) {
		changes = append(changes, Change{Subject: "idemspec", From: Omitted, To: "1", Request: r.With(Body, "idemspec", "1")})
	}
	return changes
}

// Swapped returns the request with two items of an array exchanged.
func (p Policy) Swapped(r *Request) (changes []Change) {
	r.walk(Body, func(n *node, field Field) {
		last := len(n.children) - 1
		if !r.IsJSON() || n.kind != array || last < 1 || len(changes) > 0 || field.Among(p.Keep) || !p.compares(field) {
			return
		}
		if !bytes.Equal(r.format.encode(n.children[0]), r.format.encode(n.children[last])) {
			swapped := r.edit(Body, func(root *node) {
				items := root.at(field.indexes).children
				items[0], items[last] = items[last], items[0]
			})
			changes = append(changes, Change{Subject: field.Label(), Field: field, From: "its order", To: "first and last item exchanged", Request: swapped})
		}
	})
	return changes
}

// Retyped returns the request with a number as a string, where a schema does not forbid that.
func (p Policy) Retyped(r *Request) []Change {
	for _, field := range p.Compared(r) {
		untyped := field.schema == nil || field.schema.Type == nil
		if field.Kind == Number && untyped && !field.Absent && !p.Protects(field) {
			return []Change{{Subject: field.Label(), Field: field, From: field.Value, To: `"` + field.Value + `"`, Request: r.setKind(field, Text, field.Value)}}
		}
	}
	return nil
}

// BigIntegers pairs 2^53 with its successor, which a float64 cannot tell from it, in a field that may vary.
func (p Policy) BigIntegers(r *Request) []Pair {
	const edge = 1 << 53
	for _, field := range slices.Concat(r.Fields(), r.AbsentFields()) {
		if field.Kind == Number && p.Varies(field) && !p.Protects(field) && p.compares(field) && field.admits(fmt.Sprint(edge+1)) {
			return []Pair{r.pair(field, fmt.Sprint(edge), fmt.Sprint(edge+1))}
		}
	}
	return nil
}

// Invalid returns a request that validation should reject: a list where a single value belongs, or in a
// form a word for a number.
func (p Policy) Invalid(r *Request) []Change {
	fields := slices.DeleteFunc(r.fieldsOf(Body), func(field Field) bool { return p.Protects(field) || field.Kind >= File })
	if i := slices.IndexFunc(fields, func(field Field) bool { return decimal.MatchString(field.Value) }); i >= 0 {
		return []Change{{Subject: fields[i].Label(), From: fields[i].Value, To: "invalid", Request: r.setKind(fields[i], Text, "invalid")}}
	}
	if len(fields) > 0 && r.IsJSON() {
		return []Change{{Subject: fields[0].Label(), From: fields[0].Value, To: "[]", Request: r.setKind(fields[0], array, "")}}
	}
	return nil
}

// longLengths are tried in turn, until the target accepts one. Each is just past a usual limit.
var longLengths = []int{300_000, 70_000, 5_000, 450}

var freeTextName = lexicon.LastWord(`notes?|description|comments?|memo|message|text|html|markdown|body|content|remarks?|details|reason|summary|prompt`)

// Long pairs a long text with one that differs only in its last character, the longest first. They go
// into a file or into free text.
func (p Policy) Long(r *Request) (pairs []Pair) {
	var roomiest Field
	room := 0
	for _, field := range slices.Concat(r.Fields(), r.AbsentFields()) {
		if space := p.roomIn(field); space > room {
			roomiest, room = field, space
		}
	}
	previous := 0
	for _, length := range longLengths {
		const padding = 16
		length = min(length, room-len(roomiest.Value))
		if length < padding || length == previous {
			continue
		}
		previous = length
		long := roomiest.Value + filler()[:length-1]
		if roomiest.admits(long + "a") {
			pair := r.pair(roomiest, long+"a", long+"b")
			pair.First.To = fmt.Sprintf("%d characters of filler text", length)
			pair.Others[0].From, pair.Others[0].To = pair.First.To, "the same, but for the last"
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

func (p Policy) roomIn(field Field) int {
	isFree := field.Kind == File || field.Kind == Text && (freeTextName.MatchString(field.words()) || p.Varies(field))
	if !isFree || field.Part != Body || p.Protects(field) || !p.compares(field) || len(field.Choices()) > 0 || reserved(field) != nil {
		return 0
	}
	if field.schema != nil && field.schema.MaxLength != nil {
		return int(min(*field.schema.MaxLength, uint64(2*longLengths[0])))
	}
	return len(field.Value) + 2*longLengths[0]
}

// filler is words that do not compress to nothing, so that an answer made of them is large too.
var filler = sync.OnceValue(func() string {
	random := rand.New(rand.NewPCG(1, 1))
	var text strings.Builder
	for i := range longLengths[0] {
		if i%8 == 0 {
			text.WriteByte(' ')
		} else {
			text.WriteByte(byte('a' + random.IntN(26)))
		}
	}
	return text.String()
})

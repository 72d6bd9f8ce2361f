package payload

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
)

const unknownName = "idemspec"

// Unknown returns the request with a body member, and with a query parameter, that no API knows.
func (r *Request) Unknown() (changes []Change) {
	const name = unknownName
	if r.Has(Body) {
		changes = append(changes, Change{Subject: name, From: Omitted, To: "1", Request: r.With(Body, name, "1")})
	}
	return append(changes, Change{Subject: "?" + name, From: Omitted, To: "1", Request: r.With(Query, name, "1")})
}

// Added returns the request with each parameter that it did not have: the unknown ones, and one that the
// operation declares, since a strict server finds any other invalid.
func (p Policy) Added(r *Request) []Change {
	for _, name := range slices.Sorted(maps.Keys(r.parameters)) {
		field := Field{Name: name, Part: Query, Absent: true, path: []string{name}, schema: r.parameters[name]}
		if field.HasDefault() {
			field.Value = field.Default()
		}
		alternatives := p.Changes(r, field)
		if len(alternatives) > 0 && len(field.Choices()) > 0 && !r.URL().Query().Has(name) {
			return append(r.Unknown(), alternatives[len(alternatives)-1])
		}
	}
	return r.Unknown()
}

// Swapped returns the request with two items of an array exchanged.
func (p Policy) Swapped(r *Request) (changes []Change) {
	r.walk(Body, func(n *node, field Field) {
		last := len(n.children) - 1
		if !r.IsJSON() || n.kind != array || last < 1 || len(changes) > 0 || p.keeps(field) || !p.compares(field) {
			return
		}
		if !bytes.Equal(r.format.encode(n.children[0]), r.format.encode(n.children[last])) {
			swapped := r.editAt(Body, field.indexes, func(list *node) {
				list.children[0], list.children[last] = list.children[last], list.children[0]
			})
			changes = append(changes, Change{
				Subject: field.Label(), Field: field, From: "its order", To: "first and last item exchanged", Request: swapped,
			}.forUsedKeyOnly())
		}
	})
	return changes
}

// Retyped returns the request with a number as a string, where a schema does not forbid that. A quantity
// comes first, since only that may be executed so.
func (p Policy) Retyped(r *Request) (changes []Change) {
	for _, field := range p.Compared(r) {
		untyped := field.schema == nil || field.schema.Type == nil
		if field.Kind != Number || !untyped || field.Absent || field.looksSensitive() && !p.Varies(field) {
			continue
		}
		change := r.change(field, `"`+field.Value+`"`)
		if change.Request = r.setKind(field, Text, field.Value); field.isQuantity() || p.Varies(field) {
			return []Change{change}
		}
		changes = append(changes, change.forUsedKeyOnly())
	}
	return changes[:min(len(changes), 1)]
}

// BigIntegers pairs 2^53 with its successor, which a float64 cannot tell from it, in a field that may vary.
func (p Policy) BigIntegers(r *Request) []Pair {
	const edge = 1 << 53
	for _, field := range slices.Concat(r.Fields(), r.AbsentFields()) {
		mayVary := p.Varies(field) && !p.keeps(field) && p.compares(field)
		if field.Kind == Number && mayVary && field.admits(fmt.Sprint(edge+1)) {
			return []Pair{r.pair(field, fmt.Sprint(edge), fmt.Sprint(edge+1))}
		}
	}
	return nil
}

// Invalid returns a request that validation should reject: one with a word for a quantity, or else with a
// list for a free text.
func (p Policy) Invalid(r *Request) []Change {
	fields := slices.Concat(r.fieldsOf(Body), r.AbsentFields())
	maySpoil := func(field Field) bool {
		return !p.keeps(field) && field.Kind < File && (p.Varies(field) || !field.looksSensitive())
	}
	for _, field := range fields {
		if (field.isQuantity() || p.Varies(field) && decimal.MatchString(field.Value)) && maySpoil(field) {
			return []Change{r.retyped(field, Text, "invalid")}
		}
	}
	for _, field := range fields {
		if r.IsJSON() && (field.isFreeText() || p.Varies(field)) && maySpoil(field) {
			return []Change{r.retyped(field, array, "[]")}
		}
	}
	return nil
}

// longLengths are tried in turn, until the target accepts one. Each is just past a usual limit.
var longLengths = []int{300_000, 70_000, 5_000, 450}

// Long pairs a long text with one that differs only in its last character, the longest first. They go
// into free text, or into a text or a file that may vary.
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
	mayVary := p.Varies(field) && (field.Kind == File || field.Kind == Text && len(field.Choices()) == 0)
	isFree := field.isFreeText() && !field.looksSensitive() || mayVary && reserved(field) == nil
	if !isFree || field.Part != Body || p.keeps(field) || !p.compares(field) {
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

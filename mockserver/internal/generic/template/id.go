package template

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/uuid"
	"github.com/zeebo/xxh3"

	"github.com/idemspec/idemspec/internal/schemas"
)

const (
	digits = "0123456789"
	lower  = "abcdefghijklmnopqrstuvwxyz"
	upper  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	// idLength is enough random characters never to repeat.
	idLength = 16
	// idTrials is how many ids of a style must be valid, and differ, for the style to be taken.
	idTrials = 12
)

// IDNames are those by which an object calls its own id, the commonest first.
var IDNames = []string{"id", "uuid", "sid", "guid", "gid", "uid"}

// IDs make ids that look like the document's own. They are drawn from a random seed, so that replicas need no counter.
type IDs struct {
	style    idStyle
	isNumber bool
}

type idStyle func(random rand.PCG) string

// Next returns the id with this index among those of a seed.
func (m IDs) Next(seed string, index int) string {
	hash := xxh3.HashString128Seed(seed, uint64(index))
	return m.style(*rand.NewPCG(hash.Hi, hash.Lo))
}

// Value returns an id as JSON has it.
func (m IDs) Value(id string) any {
	if m.isNumber && schemas.IsNumber(id) {
		return json.Number(id)
	}
	return id
}

// As returns the same ids in the type of another member.
func (m IDs) As(id schemas.Part) IDs {
	m.isNumber = holdsNumber(id)
	return m
}

func holdsNumber(p schemas.Part) bool {
	return p.Type() == openapi3.TypeNumber || p.Type() == openapi3.TypeInteger
}

// NewIDs picks the first style that is valid for a member, and if possible in the other places where its value will
// stand, such as a path. It fails if none is valid for the member, whose ids can then only be given in headers.
func NewIDs(id schemas.Part, elsewhere ...*openapi3.Schema) (IDs, bool) {
	flat, isNumber := id.Flat, holdsNumber(id)
	styles := []idStyle{numberStyle(flat)}
	if !isNumber {
		example, _ := id.Value.(string)
		styles = append(stylesLike(example), textStyle("", upper+digits, idLength), uuidStyle, styles[0],
			schemaStyle(id.Schema))
		if flat != nil && flat.MaxLength != nil && *flat.MaxLength < idLength {
			styles = append(styles, textStyle("", lower+digits, int(*flat.MaxLength)))
		}
	}
	for _, schema := range elsewhere {
		if styles = append(styles, numberStyle(schemas.Flatten(schema, nil))); !isNumber {
			styles = append(styles, schemaStyle(schema))
		}
	}
	for n := len(elsewhere); n >= 0; n-- {
		for _, style := range styles {
			if m := (IDs{style, isNumber}); m.suit(id.Schema, elsewhere[:n]) {
				return m, true
			}
		}
	}
	return IDs{style: uuidStyle}, false
}

func (m IDs) suit(member *openapi3.Schema, elsewhere []*openapi3.Schema) bool {
	seen := map[string]bool{}
	for i := range idTrials {
		id := m.Next("trial", i)
		refuses := func(schema *openapi3.Schema) bool {
			return !schemas.Request.Accepts(schema, schemas.FromText(schema, id))
		}
		if !schemas.Response.Accepts(member, m.Value(id)) || slices.ContainsFunc(elsewhere, refuses) {
			return false
		}
		seen[id] = true
	}
	return len(seen) > idTrials/2
}

var idPrefix = regexp.MustCompile(`^([A-Za-z]+[_:-])+`)

// stylesLike keeps an example's prefix and its kind of characters: cus_NffrFeUfNV2Hib.
func stylesLike(example string) []idStyle {
	prefix := idPrefix.FindString(example)
	if at := len(example) - len(uuid.Nil.String()); at >= 0 && uuid.Validate(example[at:]) == nil {
		return []idStyle{func(random rand.PCG) string { return example[:at] + uuidStyle(random) }}
	}
	tail, alphabet := example[len(prefix):], lower+upper+digits
	for _, narrower := range []string{lower + digits, upper + digits, "abcdef" + digits, digits} {
		if tail != "" && strings.Trim(tail, narrower) == "" {
			alphabet = narrower
		}
	}
	length := max(len(tail), idLength)
	if alphabet == digits {
		length = max(len(tail), len("999999999999999")) // a client may take it for a JavaScript number
	}
	return []idStyle{textStyle(prefix, alphabet, length), textStyle(prefix, alphabet, len(tail))}
}

func textStyle(prefix, alphabet string, length int) idStyle {
	return func(random rand.PCG) string {
		var id strings.Builder
		id.Grow(len(prefix) + length)
		id.WriteString(prefix)
		for i := range length {
			choices := alphabet
			if i == 0 {
				choices = strings.TrimPrefix(alphabet, "0")
			}
			id.WriteByte(choices[(random.Uint64()>>32*uint64(len(choices)))>>32])
		}
		return id.String()
	}
}

func uuidStyle(random rand.PCG) string {
	var id uuid.UUID
	for i := range id {
		id[i] = byte(random.Uint64())
	}
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80 // version 4, variant 1
	return id.String()
}

// numberStyle stays within 32 bits unless the schema says 64, and then within what JavaScript holds exactly.
func numberStyle(flat *openapi3.Schema) idStyle {
	const exact = 1<<53 - 1
	low, high := 1.0, float64(math.MaxInt32)
	if flat != nil {
		if flat.Min != nil {
			low = min(max(low, math.Floor(*flat.Min)+1), exact)
		}
		if flat.Format == "int64" || low >= high {
			high = exact
		}
		if flat.Max != nil {
			high = max(low, min(high, math.Ceil(*flat.Max)-1))
		}
	}
	return func(random rand.PCG) string {
		return strconv.FormatUint(uint64(low)+random.Uint64()%uint64(high-low+1), 10)
	}
}

// schemaStyle follows a pattern or a format. It is the slowest.
func schemaStyle(schema *openapi3.Schema) idStyle {
	return func(random rand.PCG) string {
		id, _ := schemas.Response.Invent(schema, "id", int(random.Uint64()>>2))
		return schemas.Text(id)
	}
}

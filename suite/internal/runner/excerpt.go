package runner

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

const (
	// shownBody is the length up to which a body is shown whole, and searchedBody how far a longer one is searched.
	shownBody    = 1000
	searchedBody = 1 << 20
	// Of a longer body, the start is shown, and so much on each side of so many places.
	shownAround = 150
	shownPlaces = 4
)

// A proof says what matters in a long body.
type proof struct {
	// counterparts are bodies from which it differs.
	counterparts [][]byte
	// pointers lead into a JSON body, and identity is a value that names the execution.
	pointers []string
	identity string
}

var jsonPointer = regexp.MustCompile(`\B/[^\s,"]+`)

// An excerpter shortens the bodies of one result. It hides the secrets of a whole body first, and then cuts: a part
// of a secret, or one without its name, could not be recognised.
type excerpter struct {
	redactor *redact.Redactor
	// safe remembers each long body without its secrets, since the requests of a race are all alike.
	safe map[string]string
}

func (e excerpter) excerpt(body []byte, size int64, p proof) string {
	start := e.redactor.Body(body, size, shownBody)
	if len(body) <= shownBody || !strings.HasSuffix(start, "…") { // it is short, or no text
		return start
	}
	text := e.withoutSecrets(body)
	var places []int
	for _, pointer := range p.pointers {
		if found := witness.At([]byte(text), pointer); found.Exists() {
			places = append(places, found.Index)
		}
	}
	places = append(places, strings.Index(text, p.identity))
	for _, other := range p.counterparts {
		if !bytes.Equal(body, other) {
			places = append(places, firstDifference(text, e.withoutSecrets(other)))
		}
	}
	places = slices.DeleteFunc(places, func(place int) bool { return place < shownBody-shownAround })
	if len(places) == 0 {
		return start
	}
	return around(text, places[:min(len(places), shownPlaces)])
}

func (e excerpter) withoutSecrets(body []byte) string {
	if _, isKnown := e.safe[string(body)]; !isKnown {
		e.safe[string(body)] = e.redactor.Excerpt(string(body), searchedBody)
	}
	return e.safe[string(body)]
}

// firstDifference returns -1 for equal texts.
func firstDifference(a, b string) (place int) {
	if a == b {
		return -1
	}
	for place < min(len(a), len(b)) && a[place] == b[place] {
		place++
	}
	return place
}

// around keeps the start of a text and the surroundings of some places, and says how much lies between them.
func around(text string, places []int) string {
	slices.Sort(places)
	shown, done := text[:min(shownBody, len(text))], shownBody
	for _, place := range places {
		from, to := max(place-shownAround, done), min(place+shownAround, len(text))
		if from > done {
			shown += fmt.Sprintf("\n… %d bytes …\n", from-done)
		}
		if to > from {
			shown, done = shown+text[from:to], to
		}
	}
	if done < len(text) {
		shown += "…"
	}
	return strings.ToValidUTF8(shown, "")
}

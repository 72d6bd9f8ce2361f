package witness

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/lexicon"
	"github.com/idemspec/idemspec/suite/internal/wire"
)

// How sure a place is to name an execution, the surest first.
const (
	namedID = iota
	location
	resourceID
	namedLikeID
	idHeader
	fileBytes
	shapedLikeID
	anyValue
)

type candidate struct {
	place       spec.Identity
	rank, depth int
}

var (
	resourceName = lexicon.LastWord(`(order|payment|charge|refund|transfer|payout|task|job|resource|entity|object` +
		`|document|file|receipt|invoice|booking)_id`)
	referenceName = lexicon.LastWord(`number|no|ref|reference|receipt|code|confirmation|tracking`)
	perAnswerName = lexicon.AnyWord(`token|signature|sig|secret|salt|random|rand|url|link|links|href|etag|hash|meta` +
		`|debug|server|node|host|instance|worker|replica|region|process|thread|call`)
)

// An EchoTest reports whether what two answers have in one place only repeats what their requests brought.
type EchoTest func(inFirst, inSecond string) bool

// Repeating is the test for some values that only the first request had.
func Repeating(echoes ...string) EchoTest {
	return func(inFirst, _ string) bool {
		return slices.ContainsFunc(echoes, func(echo string) bool {
			return echo != "" && strings.Contains(strings.ToLower(inFirst), strings.ToLower(echo))
		})
	}
}

// Infer finds where the answers a and b, which two fresh keys got, name their executions. The retry of a
// may be nil.
func Infer(a, b, retry *wire.Response, isEcho EchoTest) Witness {
	var sure, unkept, shaped, held Witness
	for _, c := range candidates(a) {
		place := Witness{c.place}
		first, second := place.Read(a), place.Read(b)
		if first.Compare(second) != Different || isEcho(first.String(), second.String()) {
			continue
		}
		inRetry := Unknown
		if retry != nil {
			inRetry = first.Compare(place.Read(retry))
		}
		switch {
		case c.rank == namedLikeID && inRetry == Different:
			// An audit_id may be new in each answer. It names the execution only if nothing better does.
			unkept = append(unkept, c.place)
		case c.rank <= fileBytes:
			sure = append(sure, c.place)
		case inRetry == Same:
			// A value of unknown meaning that differs between keys may be noise. Not if a retry keeps it.
			held = append(held, c.place)
		case c.rank == shapedLikeID:
			shaped = append(shaped, c.place)
		}
	}
	const enough = 4
	for _, witness := range []Witness{sure, unkept, held, shaped} {
		if len(witness) > 0 {
			return witness[:min(len(witness), enough)]
		}
	}
	return nil
}

// Likely returns the place of an answer that should name its execution, even if no two answers differ there.
func Likely(answer *wire.Response) Witness {
	if all := candidates(answer); len(all) > 0 && all[0].rank <= location {
		return Witness{all[0].place}
	}
	return nil
}

func candidates(answer *wire.Response) []candidate {
	var all []candidate
	leaves := Leaves(answer.Body)
	for _, leaf := range leaves {
		if rank, fit := rankOf(leaf); fit {
			all = append(all, candidate{spec.Identity(leaf.Pointer), rank, len(leaf.path)})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(answer.Header)) {
		place, words := spec.Identity("header:"+name), lexicon.Words(name)
		switch {
		case name == "Location":
			all = append(all, candidate{place: place, rank: location})
		case !lexicon.IDName(words) || lexicon.Trace(words):
		case resourceName.MatchString(words):
			all = append(all, candidate{place: place, rank: idHeader})
		default:
			all = append(all, candidate{place: place, rank: anyValue})
		}
	}
	// An HTML page is more often a login form or an error, with a token of its own, than a result.
	isBare := len(leaves) == 0 || len(leaves) == 1 && leaves[0].Pointer == ""
	if isBare && answer.MediaType() != "text/html" {
		all = append(all, candidate{place: spec.BodyIdentity, rank: fileBytes})
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Or(a.rank-b.rank, a.depth-b.depth) })
	const mostTried = 200
	return all[:min(len(all), mostTried)]
}

func rankOf(leaf Leaf) (rank int, fit bool) {
	name := leaf.Name()
	switch {
	case leaf.Pointer == "" || leaf.incidental():
		return 0, false
	case perAnswerName.MatchString(lexicon.Words(leaf.Pointer)):
		return anyValue, true
	case name == "id" || name == "uuid":
		return namedID, true
	case resourceName.MatchString(name):
		return resourceID, true
	case lexicon.IDName(name):
		return namedLikeID, true
	case lexicon.IDValue(leaf.Value) || referenceName.MatchString(name):
		return shapedLikeID, true
	}
	return anyValue, true
}

func (l Leaf) namesResource() bool {
	rank, fit := rankOf(l)
	return fit && rank <= resourceID
}

// incidental reports whether a leaf tells of the moment or the request, and not of the work.
func (l Leaf) incidental() bool {
	if lexicon.Time(l.Name(), l.Value) || lexicon.Trace(l.Name()) {
		return true
	}
	// {"request": {"id": …}} is a request id too.
	return len(l.path) > 1 && lexicon.Trace(lexicon.Words(l.path[len(l.path)-2])) && lexicon.IDName(l.Name())
}

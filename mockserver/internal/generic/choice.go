package generic

import (
	"cmp"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
)

// A choice names one of an operation's documented answers. An empty media type or example is the first.
type choice struct {
	status             int
	mediaType, example string
}

// Usual returns the responder of the operation's ordinary success.
func (p *Plan) Usual() *Responder { return p.responder() }

// Choose returns the responder for a request. Status and example are those that it prefers, and may be zero. Accept is
// its header of that name. The error is a [*problem.Problem].
func (p *Plan) Choose(status int, example, accept string) (*Responder, error) {
	usual := p.usual()
	c, declared := usual.choice, usual.declared
	if status != 0 || example != "" {
		var err error
		if c, err = p.preferred(status, example); err != nil {
			return nil, &problem.Problem{Kind: problem.Invalid, In: "header", Field: "Prefer", Message: err.Error()}
		}
		declared, _ = p.operation.Response(c.status)
	}
	if offers := declared.MediaTypes; len(offers) > 0 && c.mediaType == "" {
		best := negotiate(accept, offers)
		if best == "" && negotiate(accept, p.mediaTypes()) == "" {
			return nil, problem.New(problem.NotAcceptable,
				"This operation answers in "+strings.Join(offers, " or ")+". Put that in Accept, or leave Accept out.")
		}
		if best != offers[0] {
			c.mediaType = best
		}
	}
	if c == usual.choice {
		return p.responder(), nil
	}
	known, ok := p.others.Load(c)
	if !ok {
		known, _ = p.others.LoadOrStore(c, p.newResponder(p.newAnswer(c)))
	}
	return known.(*Responder), nil
}

// preferred finds a documented answer. An example is looked for under every status, unless one is given.
func (p *Plan) preferred(status int, example string) (choice, error) {
	documented := slices.Sorted(maps.Keys(p.operation.OpenAPI.Responses.Map()))
	statuses := []int{status}
	if status == 0 {
		statuses = []int{p.usual().status}
		for _, text := range documented {
			number, _ := strconv.Atoi(strings.ReplaceAll(text, "X", "0"))
			statuses = append(statuses, cmp.Or(number, http.StatusInternalServerError)) // which stands for the default
		}
	}
	var names []string
	for _, status := range statuses {
		declared, isDeclared := p.operation.Response(status)
		switch {
		case !isDeclared && status != p.usual().status:
			return choice{}, fmt.Errorf("%s documents no response with code=%d; it has %s", p.operation.ID, status,
				cmp.Or(strings.Join(documented, ", "), "none"))
		case example == "":
			return choice{status: status}, nil
		}
		for _, mediaType := range declared.MediaTypes {
			as, _ := p.operation.ResponseAs(status, mediaType, "")
			if i := slices.IndexFunc(as.Examples, func(name string) bool { return strings.EqualFold(name, example) }); i >= 0 {
				return choice{status, mediaType, as.Examples[i]}, nil
			}
			names = append(names, as.Examples...)
		}
	}
	slices.Sort(names)
	return choice{}, fmt.Errorf("%s documents no such response with example=%s; the names of its examples are: %s",
		p.operation.ID, example, cmp.Or(strings.Join(slices.Compact(names), ", "), "none"))
}

// mediaTypes lists those of all the operation's answers. Some clients accept only that of its errors.
func (p *Plan) mediaTypes() (all []string) {
	for _, response := range p.operation.OpenAPI.Responses.Map() {
		all = slices.AppendSeq(all, maps.Keys(response.Value.Content))
	}
	return all
}

// negotiate returns the first of the offers that an Accept header likes best, or "" if it refuses them all.
func negotiate(accept string, offers []string) (best string) {
	if accept == "" || accept == "*/*" || accept == offers[0] {
		return offers[0]
	}
	highest := 0.0
	for _, offer := range offers {
		if q := quality(accept, offer); q > highest {
			best, highest = offer, q
		}
	}
	return best
}

// quality is that of the most specific range which covers an offer: RFC 9110, section 12.5.1.
func quality(accept, offer string) (q float64) {
	const related = 0.0001 // below any quality that a client can state
	longest := 0
	for clause := range strings.SplitSeq(accept, ",") {
		wanted, parameters, err := mime.ParseMediaType(clause)
		covers, _ := path.Match(wanted, offer)
		isCovered, _ := path.Match(offer, wanted) // a document may have a range too
		switch specific := len(strings.ReplaceAll(wanted, "*", "")); {
		case (covers || isCovered) && specific > longest:
			longest = specific
			q, _ = strconv.ParseFloat(cmp.Or(parameters["q"], "1"), 64)
		case longest == 0 && (err != nil || media.IsJSON(wanted) && media.IsJSON(offer)):
			q = related
		}
	}
	return q
}

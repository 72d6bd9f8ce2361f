package request

import (
	"fmt"
	"strings"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
	"github.com/idemspec/idemspec/spec"
)

// Places has the words for where a key travels.
var Places = map[spec.Place]string{spec.InHeader: "header", spec.InQuery: "query parameter", spec.InBody: "body member"}

// StrayKey says that a request carries a key which its operation does not take, and what to do about that. It is
// empty for any other request. Reads says that the operation changes nothing.
func StrayKey(r *seam.Request, reads bool) string {
	if r.Contract != nil {
		if _, sent, _ := Key(r); sent {
			return ""
		}
	}
	in, name := keyLike(r)
	if name == "" {
		return ""
	}
	ignored := fmt.Sprintf("The %s %s is ignored", Places[in], problem.Shorten(name, 64))
	switch {
	case r.Contract != nil:
		rules := &r.Contract.Key
		return fmt.Sprintf("%s: this operation takes its key in the %s %s. Send it there.",
			ignored, Places[rules.In], rules.Name)
	case reads:
		return ignored + ": this operation only reads, and takes no key. Leave it out."
	}
	return ignored + ": this operation takes no key, so a retry executes again. If the API takes one, declare it in the " +
		"document, or give the operation x-idempotency: true. Where a document declares no key at all, --profile core " +
		"gives every POST one."
}

// keyLike returns a part of a request that is named as a key is, but for the contract's own.
func keyLike(r *seam.Request) (in spec.Place, name string) {
	body, _ := r.Body.(map[string]any)
	note := func(place spec.Place, candidate string) {
		isOwn := r.Contract != nil && r.Contract.Key.In == place && strings.EqualFold(r.Contract.Key.Name, candidate)
		if (name == "" || place == in && candidate < name) && !isOwn && spec.NamesKey(candidate) {
			in, name = place, candidate
		}
	}
	for candidate := range r.HTTP.Header {
		note(spec.InHeader, candidate)
	}
	for candidate := range r.Query {
		note(spec.InQuery, candidate)
	}
	for candidate := range body {
		note(spec.InBody, candidate)
	}
	return in, name
}

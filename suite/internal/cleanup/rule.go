package cleanup

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/lexicon"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/target"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

const locationPlace = spec.Identity("header:Location")

// valueAt returns what an answer has in a place. Of a key from an earlier run, only the marks are known.
func valueAt(x *history.Exchange, place spec.Identity) string {
	value := witness.Find(witness.Leaves(x.Body), string(place))
	if name, inHeader := place.Header(); inHeader {
		value = x.Header.Get(name)
	}
	i := slices.IndexFunc(x.Marks, func(m witness.Mark) bool { return m.Place == place && !m.IsDigest() })
	if value == "" && i >= 0 {
		return x.Marks[i].Value
	}
	return value
}

// idAt is like valueAt, but takes only the end of a Location.
func idAt(x *history.Exchange, place spec.Identity) string {
	value := valueAt(x, place)
	if location, err := url.Parse(value); err == nil && value != "" && place == locationPlace {
		return path.Base(location.Path)
	}
	return value
}

// findID returns the place that {id} stands for, judging by the answers to two keys. That is the identity which the
// user or the contract named. Without one, every id that the rule could mean must have the same value.
func findID(t *target.Target, first, second *history.Exchange) (spec.Identity, error) {
	if identity := t.Contract.Identity; identity != "" && identity != spec.BodyIdentity && idAt(first, identity) != "" {
		return identity, nil
	}
	before, _, _ := strings.Cut(t.Cleanup.Template, "{id}")
	collection := lexicon.Words(path.Base(strings.TrimRight(before, "/=")))
	var meant, others []spec.Identity
	for _, place := range idPlaces(first) {
		switch {
		case idAt(first, place) == idAt(second, place):
		case couldMean(first, place, collection):
			meant = append(meant, place)
		default:
			others = append(others, place)
		}
	}
	// An id that is named after the collection is only a guess, so it must be the only one.
	rivals := meant
	if !slices.Contains(meant, "/id") && !slices.Contains(meant, locationPlace) {
		rivals = slices.Concat(meant, others)
	}
	agrees := func(place spec.Identity) bool { return idAt(first, place) == idAt(first, meant[0]) }
	if len(meant) > 0 && history.HowMany(rivals, agrees) == len(rivals) {
		return meant[0], nil
	}
	var choices []string
	for _, place := range slices.Concat(meant, others) {
		choices = append(choices, "{"+strings.Replace(string(place), string(locationPlace), "location", 1)+"}")
	}
	if len(choices) == 0 {
		return "", errors.New("no id in the answer differs from key to key; write {/json/pointer} in place of {id}")
	}
	return "", fmt.Errorf("it is not certain which value {id} means; write %s in its place", strings.Join(choices, " or "))
}

func idPlaces(x *history.Exchange) (places []spec.Identity) {
	for _, leaf := range witness.Leaves(x.Body) {
		if lexicon.IDName(leaf.Name()) && !lexicon.Trace(leaf.Name()) {
			places = append(places, spec.Identity(leaf.Pointer))
		}
	}
	if x.Header.Get("Location") != "" {
		places = append(places, locationPlace)
	}
	return places
}

// couldMean reports whether a place is the answer's own id, or is named after the collection.
func couldMean(x *history.Exchange, place spec.Identity, collection string) bool {
	words := strings.Split(lexicon.Words(string(place)), "_")
	words = slices.DeleteFunc(words[:len(words)-1], func(word string) bool { return word == "data" || word == "result" })
	owner := strings.Join(words, "_")
	if place == locationPlace {
		owner = lexicon.Words(path.Base(path.Dir(x.Header.Get("Location"))))
	}
	plurals := []string{owner, owner + "s", owner + "es", strings.TrimSuffix(owner, "y") + "ies"}
	return owner == "" || slices.Contains(plurals, collection)
}

// address returns the URL that removes what an exchange created.
func (c *Cleaner) address(x *history.Exchange) (*url.URL, error) {
	var missing string
	filled := target.CleanupPlaceholder.ReplaceAllStringFunc(c.rule.Template, func(placeholder string) (value string) {
		switch name := strings.Trim(placeholder, "{}"); name {
		case "location":
			value = valueAt(x, locationPlace)
		case "id":
			value = url.PathEscape(idAt(x, c.idPlace))
		default:
			value = url.PathEscape(valueAt(x, spec.Identity(name)))
		}
		if strings.Trim(value, "./") == "" {
			missing = placeholder
		}
		return value
	})
	if missing != "" {
		return nil, errors.New("its answer has no " + missing)
	}
	return c.resolve(filled, x.Outgoing.URL, x.Parent)
}

func (c *Cleaner) parentAddress(rule *target.CleanupRule, parent *history.Parent) (*url.URL, error) {
	return c.resolve(rule.Template, c.client.Target.Sample.URL(), parent)
}

func (c *Cleaner) resolve(reference string, base *url.URL, parent *history.Parent) (*url.URL, error) {
	reference, err := payload.Lookup(parent.Lookup).Resolve(reference, payload.InURL)
	if err != nil {
		return nil, err
	}
	address, err := target.Resolve("its address", base, reference)
	if err == nil && !c.client.Target.Names(address) {
		err = errors.New("its address is on a host that was not named")
	}
	return address, err
}

package spec

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/idemspec/idemspec/internal/strictyaml"
)

// MaxKeyLength bounds the lengths that a contract may state.
const MaxKeyLength = 1 << 16

// Validate reports a value that no API could honour. Contracts that were read from YAML are valid already.
func (c *Contract) Validate() error {
	if fact, err := c.badFact(); err != nil {
		return fmt.Errorf("contract: %s: %w", fact, err)
	}
	return nil
}

// badFact returns the first impossible fact, by its path, and what is wrong with it.
func (c *Contract) badFact() (string, error) {
	for _, find := range []func() (string, error){c.badKey, c.badAnswer, c.badHeader, c.contradiction, c.badName} {
		if fact, err := find(); err != nil {
			return fact, err
		}
	}
	return "", nil
}

func (c *Contract) badKey() (string, error) {
	key := c.Key
	switch {
	case key.Name == "" || key.In == "":
		return "key", errors.New("it needs both in and name")
	case key.In == InHeader && !httpguts.ValidHeaderFieldName(key.Name):
		return "key.name", fmt.Errorf("%q is no header name", key.Name)
	case key.MinLength < 0 || key.MinLength > MaxKeyLength:
		return "key.minLength", fmt.Errorf("it must be from 0 to %d", MaxKeyLength)
	case key.MaxLength < 0 || key.MaxLength > MaxKeyLength:
		return "key.maxLength", fmt.Errorf("it must be from 0 to %d", MaxKeyLength)
	case key.MaxLength > 0 && key.MinLength > key.MaxLength:
		return "key.maxLength", fmt.Errorf("%d is less than minLength, %d", key.MaxLength, key.MinLength)
	}
	for _, operation := range key.IgnoredBy {
		if !strings.Contains(operation, " /") {
			return "key.ignoredBy", fmt.Errorf("write %q as a method and a path, such as GET /take", operation)
		}
	}
	_, err := key.Grammar()
	return "key", err
}

func (c *Contract) badAnswer() (string, error) {
	if place := c.Errors.InSuccess; place != "" && place[0] != '/' {
		return "errors.inSuccess", errors.New("write a JSON pointer, such as /errors or /ok=false")
	}
	answers := map[string]Answer{
		"key.invalid": c.Key.Invalid, "key.rejection": c.Key.Rejection, "conflict": c.Conflict,
		"inFlight.refusal": c.InFlight.Refusal, "errors.storageFull": c.Errors.StorageFull,
		"retention.refusal": c.Retention.Refusal,
	}
	for _, fact := range slices.Sorted(maps.Keys(answers)) {
		for _, status := range answers[fact].Status {
			if status < http.StatusBadRequest || status > 599 {
				return fact + ".status", fmt.Errorf("%d is no error status: use one from 400 to 599", status)
			}
		}
	}
	if status := c.Replay.Status; status != 0 && status/100 != 2 {
		return "replay.status", fmt.Errorf("%d is no success: use a status from 200 to 299", status)
	}
	return "", nil
}

func (c *Contract) badHeader() (string, error) {
	headers := map[string][]string{
		"replay.marker.header": {c.Replay.Marker.Header}, "replay.echo": {c.Replay.Echo},
		"replay.expiresHeader": {c.Replay.ExpiresHeader}, "replay.frozenHeaders": c.Replay.FrozenHeaders,
		"errors.transientHeader": {c.Errors.TransientHeader},
	}
	for _, fact := range slices.Sorted(maps.Keys(headers)) {
		for _, name := range headers[fact] {
			if name != "" && !httpguts.ValidHeaderFieldName(name) {
				return fact, fmt.Errorf("%q is no header name", name)
			}
		}
	}
	return "", nil
}

func (c *Contract) contradiction() (string, error) {
	marker := c.Replay.Marker
	switch {
	case marker != (Marker{}) && (marker.Header == "" || marker.Repeat == "" || marker.Repeat == marker.First):
		return "replay.marker", errors.New("it needs a header, and a repeat value that differs from first")
	case c.Key.Missing == MissingGenerated && c.Replay.Echo == "":
		return "key.missing", errors.New("a generated key must reach the caller: name its header in replay.echo")
	}
	return "", nil
}

func (c *Contract) badName() (string, error) {
	facts := strictyaml.Paths(reflect.TypeFor[Contract]())
	for _, fact := range c.Assumed {
		if !slices.Contains(facts, fact) && !Within(fact, "compare.fields") {
			return "assumed", fmt.Errorf("there is no fact %q; %s", fact, strictyaml.Suggest(fact, facts))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(c.Levels)) {
		if _, err := FindRequirement(id); err != nil {
			return "levels." + id, err
		}
	}
	return "", nil
}

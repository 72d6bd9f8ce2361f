package scenario

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/idemspec/idemspec/internal/strictyaml"
)

// EveryRequest is the operation of a rule that matches requests with and without a key.
const EveryRequest = "*"

// A Rule gives a scenario to requests that ask for none.
type Rule struct {
	// Scenario is written as in the Idemspec-Scenario header.
	Scenario string `json:"scenario" yaml:"scenario"`
	// Operation is an operation's id, a route such as "POST /orders/{id}/pay", or "*" for every request. In a route,
	// {name} and * stand for any text within one segment. Empty means every operation that takes a key.
	Operation string `json:"operation,omitempty" yaml:"operation,omitempty"`
	// Contains is a text that the request must have in its URL or its body.
	Contains string `json:"contains,omitempty" yaml:"contains,omitempty"`
	// Skip is how many matching requests are left alone first.
	Skip int `json:"skip,omitempty" yaml:"skip,omitempty"`
	// Next ends the rule once it has steered so many requests. Zero means never.
	Next int `json:"next,omitempty" yaml:"next,omitempty"`
	// Share is the part of the requests that is steered, up to 1. Zero means all.
	Share float64 `json:"share,omitempty" yaml:"share,omitempty"`
	// Seed fixes which requests fall into the share.
	Seed uint64 `json:"seed,omitempty" yaml:"seed,omitempty"`
	// PerKey leaves a key alone once rules have steered it so many times, so that its retry gets through.
	PerKey int `json:"perKey,omitempty" yaml:"perKey,omitempty"`
	// Combine lets the rule act beside others that match, where their scenarios can all happen to one request.
	// Its PerKey counts only what it has steered itself.
	Combine bool `json:"combine,omitempty" yaml:"combine,omitempty"`
	// ExpiresIn ends the rule after so much real time. Zero means never.
	ExpiresIn time.Duration `json:"-" yaml:"expiresIn,omitempty"`
}

// An Active rule is one that is in force.
type Active struct {
	ID int `json:"id"`
	Rule
	// Applied counts the requests that it has steered, and Skipped those that it has left alone for Skip.
	Applied int `json:"applied"`
	Skipped int `json:"skipped,omitempty"`
	// Holding counts the answers that it holds back, or will hold back once their work is done.
	Holding int       `json:"holding,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
	// Behind is an earlier rule that may take the same requests, and beside which this one cannot act.
	Behind int `json:"behind,omitempty"`

	scenario Scenario
	// pattern is set if Operation is a route. It is for [path.Match].
	pattern string
	random  *rand.Rand
	// ended is closed when the rule is no longer in force.
	ended  chan struct{}
	expiry *time.Timer
}

// compile checks a rule against an API's operation ids and routes. An API that lists none may have any route.
func (r Rule) compile(ids, routes []string) (active Active, err error) {
	active.Rule = r
	active.scenario, err = Parse(r.Scenario)
	switch {
	case err != nil:
	case strings.TrimSpace(r.Scenario) == "":
		err = errors.New("a rule needs a scenario, such as drop-response")
	case r.Next < 0 || r.PerKey < 0 || r.Skip < 0 || r.ExpiresIn < 0:
		err = errors.New("next, skip, perKey and expiresIn cannot be negative")
	case !(r.Share >= 0 && r.Share <= 1):
		err = fmt.Errorf("share is %v; write a fraction up to 1, such as 0.25 for a quarter", r.Share)
	case r.Operation == "" || r.Operation == EveryRequest || slices.Contains(ids, r.Operation):
	case len(ids) > 0 && !strings.Contains(r.Operation, "/"):
		err = fmt.Errorf("unknown operation %q; %s", r.Operation, strictyaml.Suggest(r.Operation, ids))
	default:
		active.pattern, err = compileRoute(r.Operation, routes)
	}
	return active, err
}

var (
	routeShape = regexp.MustCompile(`^\s*([A-Za-z-]+|\*)\s+(/[^\s?#]*)\s*$`)
	variable   = regexp.MustCompile(`\{[^{}/]*\}`)
	escaper    = strings.NewReplacer(`\`, `\\`, `[`, `\[`, `?`, `\?`)
)

func compileRoute(text string, routes []string) (pattern string, err error) {
	parts := routeShape.FindStringSubmatch(text)
	if parts == nil {
		return "", fmt.Errorf("%q is no route; write a method and a path without a query, such as POST /orders/{id}", text)
	}
	if plain, err := url.PathUnescape(parts[2]); err == nil {
		parts[2] = plain
	}
	route := strings.ToUpper(parts[1]) + " " + parts[2]
	if strings.Contains(route, "/:") && !slices.Contains(routes, route) {
		return "", fmt.Errorf("%q would match no request; write a variable in braces, as in POST /orders/{id}", text)
	}
	overlaps := func(other string) bool { return fits(patternOf(route), other) || fits(patternOf(other), route) }
	if len(routes) > 0 && !slices.ContainsFunc(routes, overlaps) {
		return "", fmt.Errorf("no operation has the route %q; %s", text, strictyaml.Suggest(route, routes))
	}
	return patternOf(route), nil
}

func patternOf(route string) string { return variable.ReplaceAllString(escaper.Replace(route), "*") }

func fits(pattern, route string) bool {
	matched, _ := path.Match(pattern, route) // patternOf has escaped all that could be malformed
	return matched
}

// A Request is what rules look at.
type Request struct {
	Header http.Header
	Method string
	// Target is the path and the query, as they were sent. Path is decoded, and lacks any base path.
	Target, Path string
	Body         []byte
	Operation    string
	// Keyed says that a rule without an operation applies: usually, that the operation takes a key.
	Keyed bool
	// LacksKey says that the operation takes a key, and that none was sent.
	LacksKey bool
	// Key is the same for a request and its retries. Without one, equal requests count as retries.
	Key string
}

// steers reports whether the rule takes a request whose key has been steered so many times.
func (a *Active) steers(request Request, times int) bool {
	if a.isUsedUp() || !a.covers(request) || !Contains(request.Target, request.Body, a.Contains) {
		return false
	}
	// No key of such a request can be in progress, and the refusal would hide its second charge.
	if a.scenario.Answer == InProgress && request.LacksKey {
		return false
	}
	if a.Skipped < a.Skip {
		a.Skipped++
		return false
	}
	if a.PerKey > 0 && times >= a.PerKey || a.scenario.Once && times > 0 {
		return false
	}
	return a.Share == 0 || a.random.Float64() < a.Share
}

func (a *Active) isUsedUp() bool { return a.Next > 0 && a.Applied == a.Next }

func (a *Active) covers(request Request) bool {
	switch {
	case a.Operation == "":
		return request.Keyed
	case a.pattern == "":
		return a.Operation == EveryRequest || a.Operation == request.Operation
	}
	whole, _, _ := strings.Cut(request.Target, "?")
	whole, _ = url.PathUnescape(whole) // the server has refused any malformed escape
	return fits(a.pattern, request.Method+" "+request.Path) || fits(a.pattern, request.Method+" "+whole)
}

// Operations are some of an API's, each named as in a rule.
type Operations []Active

// CompileOperations checks names against an API's operation ids and routes.
func CompileOperations(names, ids, routes []string) (operations Operations, err error) {
	for _, name := range names {
		if strings.TrimSpace(name) == "" {
			return nil, errors.New("the name is empty; write an id, or a route such as POST /login")
		}
		active, err := Rule{Scenario: none, Operation: name}.compile(ids, routes)
		if err != nil {
			return nil, err
		}
		operations = append(operations, active)
	}
	return operations, nil
}

// Has reports whether a request is for one of the operations.
func (o Operations) Has(request Request) bool {
	return slices.ContainsFunc(o, func(operation Active) bool { return operation.covers(request) })
}

// Contains reports whether a request's target or body has a text, as it stands or percent-encoded.
func Contains(target string, body []byte, text string) bool {
	if strings.Contains(target, text) || bytes.Contains(body, []byte(text)) {
		return true
	}
	return slices.ContainsFunc([]string{target, string(body)}, func(encoded string) bool {
		decoded, _ := url.QueryUnescape(encoded) // empty if it is not percent-encoded
		return strings.Contains(decoded, text)
	})
}

package target

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/suite/internal/history"
)

// TokenPlaceholder stands in a header for the credential that Target.Token returns.
const TokenPlaceholder = "{{token}}"

// A signIn is how a caller's request differs from the owner's.
type signIn struct {
	// spoil is done first to each of the owner's credentials; "" removes it. Nil leaves them.
	spoil func(credential string) string
	// own replaces the owner's credentials of the same names.
	own http.Header
}

func removed(string) string { return "" }

func (t *Target) readCallers() (err error) {
	t.callers = map[history.Caller]signIn{}
	if err := t.addCaller(history.OtherTenant, "--other-tenant", t.Given.OtherTenant); err != nil {
		return err
	}
	if err := t.addCaller(history.SameAccount, "--same-account", t.Given.SameAccount); err != nil {
		return err
	}
	t.redactor.AddHeader(t.Credentials())
	inQuery := slices.ContainsFunc(slices.Collect(maps.Keys(t.Sample.URL().Query())), redact.SecretName)
	if inQuery || len(t.Credentials()) > 0 || t.Given.Sign != nil {
		t.callers[history.Anonymous] = signIn{spoil: removed}
		t.callers[history.Impostor] = signIn{spoil: func(credential string) string { return credential + "Wrong000" }}
	}
	t.counterHeader, err = canonical(t.Given.CounterHeader)
	return err
}

func (t *Target) addCaller(caller history.Caller, flag string, given http.Header) error {
	own, err := canonical(given)
	if err != nil || len(own) == 0 {
		return err
	}
	way, differs := signIn{own: own}, false
	for name, values := range own {
		differs = differs || !slices.Equal(values, t.Sample.Header[name])
		if t.Sample.Header[name] == nil {
			way.spoil = removed // it signs in another way, and must not come as both
		}
	}
	if !differs {
		return fmt.Errorf("%s is the sample's own credential: give a different one", flag)
	}
	t.callers[caller] = way
	return nil
}

// HasCaller reports whether requests can be made as a caller other than the owner.
func (t *Target) HasCaller(caller history.Caller) bool {
	_, has := t.callers[caller]
	return has
}

// Credentials returns the headers that sign the owner in, however they were given.
func (t *Target) Credentials() http.Header {
	header := t.Sample.Header.Clone()
	maps.DeleteFunc(header, func(name string, _ []string) bool { return !t.isCredential(name) })
	return header
}

func (t *Target) isCredential(header string) bool {
	return redact.SecretName(header) || strings.Contains(t.Sample.Header.Get(header), TokenPlaceholder) ||
		t.callers[history.OtherTenant].own[header] != nil || t.callers[history.SameAccount].own[header] != nil
}

// SignIn changes the owner's request into the caller's.
func (t *Target) SignIn(caller history.Caller, address *url.URL, header http.Header) {
	way := t.callers[caller]
	if way.spoil != nil {
		query := address.Query()
		spoil(header, t.isCredential, way.spoil)
		if spoil(query, redact.SecretName, way.spoil) {
			address.RawQuery = query.Encode()
		}
	}
	maps.Copy(header, way.own)
}

func spoil(values map[string][]string, isCredential func(string) bool, change func(string) string) (changed bool) {
	for name, value := range values {
		if !isCredential(name) {
			continue
		}
		changed = true
		if values[name] = []string{change(value[0])}; values[name][0] == "" {
			delete(values, name)
		}
	}
	return changed
}

// CounterHeader returns the counters' own credentials, which are empty if they take the target's.
func (t *Target) CounterHeader() http.Header { return t.counterHeader }

// Sign has the user's function sign a request that [Target.SignIn] has made the caller's.
func (t *Target) Sign(caller history.Caller, request *http.Request, body []byte) error {
	way, before := t.callers[caller], request.Header.Clone()
	if t.Given.Sign == nil || way.spoil != nil && way.spoil("") == "" { // it signs in another way, or not at all
		return nil
	}
	if err := t.Given.Sign(request, body); err != nil {
		return fmt.Errorf("a request could not be signed: %w", err)
	}
	added, err := canonical(request.Header)
	maps.DeleteFunc(added, func(name string, values []string) bool { return slices.Equal(values, before[name]) })
	t.redactor.AddHeader(added)
	if way.spoil != nil {
		spoil(request.Header, func(name string) bool { return added[name] != nil }, way.spoil)
	}
	maps.Copy(request.Header, way.own)
	return err
}

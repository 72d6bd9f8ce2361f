package suite

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/internal/redact"
)

// A caller is someone other than the sample's owner, for whom nil stands.
type caller struct {
	name string
	// own replaces the owner's credentials of the same names.
	own http.Header
	// spoil is done first to each of the owner's credentials; "" removes it. Nil leaves them.
	spoil func(credential string) string
}

func removed(string) string { return "" }

func (t *target) readCallers() (err error) {
	if t.tenant, err = t.newCaller("another tenant", "--other-tenant", t.given.OtherTenant); err != nil {
		return err
	}
	if t.sibling, err = t.newCaller("the same account's other credential", "--same-account", t.given.SameAccount); err != nil {
		return err
	}
	hasCredentials := slices.ContainsFunc(slices.Collect(maps.Keys(t.sample.Header)), t.isCredential) ||
		slices.ContainsFunc(slices.Collect(maps.Keys(t.sample.URL().Query())), redact.SecretName)
	if hasCredentials {
		t.anonymous = &caller{name: "no credentials", spoil: removed}
		t.impostor = &caller{name: "wrong credentials", spoil: func(credential string) string { return credential + "Wrong000" }}
	}
	return nil
}

func (t *target) newCaller(name, flag string, given http.Header) (*caller, error) {
	own, err := canonical(given)
	if err != nil || len(own) == 0 {
		return nil, err
	}
	c, differs := &caller{name: name, own: own}, false
	for name, values := range own {
		differs = differs || !slices.Equal(values, t.sample.Header[name])
		if t.sample.Header[name] == nil {
			c.spoil = removed // it signs in another way, and must not come as both
		}
	}
	if !differs {
		return nil, fmt.Errorf("%s is the sample's own credential: give a different one", flag)
	}
	return c, nil
}

func (t *target) isCredential(header string) bool {
	return redact.SecretName(header) || strings.Contains(t.sample.Header.Get(header), tokenPlaceholder) ||
		t.tenant != nil && t.tenant.own[header] != nil || t.sibling != nil && t.sibling.own[header] != nil
}

// signIn changes the owner's request into the caller's.
func (t *target) signIn(c *caller, address *url.URL, header http.Header) {
	if c == nil {
		return
	}
	if c.spoil != nil {
		query := address.Query()
		spoil(header, t.isCredential, c.spoil)
		if spoil(query, redact.SecretName, c.spoil) {
			address.RawQuery = query.Encode()
		}
	}
	maps.Copy(header, c.own)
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

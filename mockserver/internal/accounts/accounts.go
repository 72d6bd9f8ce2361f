// Package accounts tells who is calling, what their plan allows, and whether they are calling too fast.
package accounts

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A Plan is what an account may do in each API. A zero limit is no limit.
type Plan struct {
	// Name selects one of the document's plans, such as "free". The fields below override it.
	Name string `yaml:"plan"`
	// Quota is how much may be billed: executions, or the pages of PDFs.
	Quota int64 `yaml:"quota"`
	// Rate is in requests a second, and Burst is how many may come at once: by default, a second's worth.
	Rate  float64 `yaml:"rate"`
	Burst int     `yaml:"burst"`
}

// Or takes the fields that a plan leaves at zero from another.
func (p Plan) Or(other Plan) Plan {
	return Plan{
		Name: cmp.Or(p.Name, other.Name), Quota: cmp.Or(p.Quota, other.Quota),
		Rate: cmp.Or(p.Rate, other.Rate), Burst: cmp.Or(p.Burst, other.Burst),
	}
}

// Validate reports a limit that is no positive number.
func (p Plan) Validate() error {
	if p.Quota < 0 || p.Burst < 0 || !(p.Rate >= 0) || math.IsInf(p.Rate, 0) {
		return errors.New("quota, rate and burst must be positive numbers; leave one out for no limit")
	}
	return nil
}

// An Account is credentials that share a quota and, where a contract says so, their keys.
type Account struct {
	Credentials []string `yaml:"credentials"`
	// Revoked makes them all get 401.
	Revoked bool `yaml:"revoked"`
	Plan    Plan `yaml:",inline"`
}

// A Caller is the account to which a credential belongs.
type Caller struct {
	Account string
	Revoked bool
	Plan    Plan
}

// These start with a byte that no header can hold, so that no credential has the name of such an account.
const (
	namedAccount = "\x00account "
	jwtSubject   = "\x00sub "
	anonymous    = "\x00anonymous"
)

// A Directory holds the credentials that are not accounts of their own.
type Directory map[string]Caller

// NewDirectory returns the test credentials, and those of the named accounts.
func NewDirectory(accounts map[string]Account) (Directory, error) {
	alice := Caller{namedAccount + "alice", accounts["alice"].Revoked, accounts["alice"].Plan}
	directory := Directory{"test-alice-1": alice, "test-alice-2": alice, "test-revoked": {Revoked: true}}
	owners := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(accounts)) {
		account := accounts[name]
		if err := account.Plan.Validate(); err != nil {
			return nil, fmt.Errorf("account %q: %w", name, err)
		}
		for _, credential := range account.Credentials {
			if other, taken := owners[credential]; taken && other != name {
				return nil, fmt.Errorf("the accounts %q and %q have the same credential; give it to one", other, name)
			}
			owners[credential], directory[credential] = name, Caller{namedAccount + name, account.Revoked, account.Plan}
		}
	}
	return directory, nil
}

// Find returns the caller who has a credential. A JWT that is not listed belongs to its subject, unverified.
func (d Directory) Find(credential string) Caller {
	user, _, _ := strings.Cut(credential, ":")
	for _, name := range [...]string{credential, user} {
		if caller, known := d[name]; known {
			return caller
		}
	}
	if subject := gjson.GetBytes(Claims(credential), "sub"); subject.Type != gjson.Null {
		return Caller{Account: jwtSubject + subject.Raw}
	}
	return Caller{Account: credential}
}

// Claims returns the JSON in a JWT, unverified, and nil for any other credential.
func Claims(credential string) []byte {
	if strings.Count(credential, ".") != 2 {
		return nil
	}
	claims, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(strings.Split(credential, ".")[1], "="))
	if err != nil {
		return nil
	}
	return claims
}

// IsAnonymous reports whether a credential stands for a caller who has given none.
func IsAnonymous(credential string) bool { return credential == anonymous }

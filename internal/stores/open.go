// Package stores opens whichever store a user names. Importing it links every driver.
package stores

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/mockserver/store/postgres"
	"github.com/idemspec/idemspec/mockserver/store/sqlite"
)

// SecretVariable names the environment variable from which [Open] takes the secret of a SQL store.
const SecretVariable = "IDEMSPEC_STORE_SECRET"

var (
	postgresURL = regexp.MustCompile(`(?i)^postgres(ql)?://`)
	// Taken for a path, these would become a file with a password in its name.
	otherAddress = regexp.MustCompile(
		`(?i)://|^(postgres(ql)?|sqlite3?|file):|:[^\\].*@|\b(host|password|dbname)\s*=|^:memory:$`)

	errNoSuchKind = errors.New("the store must be memory, the path of a SQLite file, or a postgres:// URL")
)

// Open opens "memory", a postgres:// URL, or else a SQLite file. It also returns a name for the store
// that is fit to print: neither that nor an error holds a password.
func Open(ctx context.Context, location string) (s store.Store, name string, err error) {
	location = strings.TrimSpace(location)
	secret := os.Getenv(SecretVariable)
	switch {
	case strings.EqualFold(location, "memory"):
		return store.NewMemory(0), "memory", nil
	case postgresURL.MatchString(location):
		location = postgresURL.ReplaceAllString(location, "postgres://")
		if name, err = postgresName(location); err != nil {
			return nil, "", err
		}
		s, err = postgres.Open(ctx, location, secret)
	case location == "" || otherAddress.MatchString(location):
		return nil, "", errNoSuchKind
	default:
		name = location
		s, err = sqlite.Open(ctx, location, secret)
	}
	if err != nil {
		return nil, "", fmt.Errorf("cannot open the store %s: %w%s", name, err, cure(err))
	}
	return s, name, nil
}

// postgresName leaves out the user and the query, either of which may hold a password.
func postgresName(location string) (string, error) {
	u, err := url.Parse(location)
	// A password with a bare / ? or # would be read, and printed, as part of the host or of the database.
	if err != nil || strings.Contains(u.EscapedPath()+u.RawQuery+u.EscapedFragment(), "@") {
		return "", errors.New("the store's URL is not valid: write postgres://USER:PASSWORD@HOST:PORT/DATABASE, " +
			"and percent-encode any @ / ? # or % within a part")
	}
	return "postgres://" + u.Host + u.EscapedPath(), nil
}

func cure(err error) string {
	switch {
	case errors.Is(err, store.ErrWrongSecret):
		return "; set " + SecretVariable + " to its secret, or name a new store"
	case errors.Is(err, store.ErrWeakSecret):
		return "; set " + SecretVariable + ", alike for every replica (`openssl rand -hex 32` makes one)"
	}
	return ""
}

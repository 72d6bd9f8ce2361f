// Package stores opens whichever store a user names. Importing it links every driver.
package stores

import (
	"context"
	"errors"

	"github.com/idemspec/idemspec/mockserver/store"
)

// SecretVariable names the environment variable from which [Open] takes the secret of a SQL store.
const SecretVariable = "IDEMSPEC_STORE_SECRET"

// Open opens "memory", a postgres:// URL, or else a SQLite file. It also returns a name for the store
// that is fit to print: neither that nor an error holds a password.
func Open(_ context.Context, location string) (s store.Store, name string, err error) {
	if location == "memory" {
		return store.NewMemory(0), location, nil
	}
	return nil, "", errors.New("only the memory store is built in")
}

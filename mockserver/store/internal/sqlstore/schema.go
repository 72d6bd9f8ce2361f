package sqlstore

import (
	"crypto/hmac"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"

	"github.com/idemspec/idemspec/mockserver/store"
)

// version is that of the schema. A later one must come with a migration from each earlier one.
const version = 1

//go:embed schema_v1.sql
var schema string

// A SecretSource gives the secret. It is called with the schema locked, and told whether the store is new.
type SecretSource func(isNew bool) (string, error)

// The reasons for which a database that works is not opened.
var (
	ErrNewerSchema = errors.New("a newer idemspec made this store")
	errForeign     = errors.New("this database belongs to something else")
)

func (s *Store) setUp(tx session, secret SecretSource) error {
	if err := tx.execIfAny(s.dialect.LockSchema); err != nil {
		return err
	}
	var tables, ours int
	if err := tx.row(s.dialect.CountTables).Scan(&tables, &ours); err != nil {
		return err
	}
	switch {
	case ours > 0:
		return s.unlock(tx, secret)
	case tables > 0:
		return fmt.Errorf("%w: it has tables, but no idemspec_store; name a new one", errForeign)
	}
	return s.create(tx, secret)
}

func (s *Store) create(tx session, secret SecretSource) (err error) {
	salt := []byte(rand.Text())
	if s.crypter, err = newCrypter(secret, true, salt); err != nil {
		return err
	}
	if err := tx.exec(schema); err != nil {
		return err
	}
	return tx.exec(`INSERT INTO {store} VALUES ($1, $2, $3, 0)`, version, salt, s.crypter.secretCheck())
}

func (s *Store) unlock(tx session, secret SecretSource) (err error) {
	// The version is read alone, as it is the one column that every later schema must have.
	var found int
	if err := tx.row(`SELECT version FROM {store}`).Scan(&found); err != nil {
		return err
	}
	if found > version {
		return fmt.Errorf("%w: its schema is version %d, and this one reads up to %d; upgrade idemspec",
			ErrNewerSchema, found, version)
	}
	var salt, check []byte
	if err := tx.row(`SELECT salt, secret_check FROM {store}`).Scan(&salt, &check); err != nil {
		return err
	}
	if s.crypter, err = newCrypter(secret, false, salt); err != nil {
		return err
	}
	if !hmac.Equal(check, s.crypter.secretCheck()) {
		return store.ErrWrongSecret
	}
	return nil
}

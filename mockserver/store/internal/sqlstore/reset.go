package sqlstore

import (
	"bytes"
	"context"
	"crypto/sha256"
	"slices"

	"github.com/idemspec/idemspec/mockserver/store"
)

// Keys go first: a commit has then either ended, or will not find its claim.
var dataTables = []string{"{keys}", "{accounts}", "{objects}"}

// Reset implements [store.Store].
func (s *Store) Reset(ctx context.Context) error {
	return s.write(ctx, func(tx session) error {
		for _, table := range dataTables {
			if err := tx.exec(`{empty} ` + table); err != nil {
				return err
			}
		}
		return tx.exec(`UPDATE {store} SET clock_offset = 0`)
	})
}

// Forget implements [store.Store]. The ids of a namespace share a prefix, so they are one range of each primary key.
func (s *Store) Forget(ctx context.Context, namespace string) error {
	if namespace == "" {
		return store.ErrNoNamespace
	}
	first := s.crypter.prefix(namespace)
	last := slices.Concat(first, bytes.Repeat([]byte{0xff}, sha256.Size))
	return s.write(ctx, func(tx session) error {
		// Otherwise a key could be claimed and committed between two of the deletions, and lose its charge.
		if err := tx.execIfAny(s.dialect.LockKeys); err != nil {
			return err
		}
		for _, table := range dataTables {
			if err := tx.exec(`DELETE FROM `+table+` WHERE id BETWEEN $1 AND $2`, first, last); err != nil {
				return err
			}
		}
		return nil
	})
}

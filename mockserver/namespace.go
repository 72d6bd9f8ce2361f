package mockserver

import (
	"context"

	"github.com/idemspec/idemspec/mockserver/store"
)

// owner returns an account's name in the store. It has its own keys, quotas and objects in each API and namespace.
func (c *call) owner(account string) string {
	if api := c.route.settings.API; api != "" {
		account = api + "\x00" + account
	}
	return store.InNamespace(c.Namespace(), account)
}

// forget cancels the pending work of a namespace, and forgets its keys, objects, charges and rate limits.
func (s *Server) forget(ctx context.Context, namespace string) error {
	err := s.steps.Store.Forget(ctx, namespace)
	s.work.cancelIn(namespace)
	s.limiter.Forget(func(owner string) bool { return store.NamespaceOf(owner) == namespace })
	return err
}

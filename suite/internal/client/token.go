package client

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/idemspec/idemspec/internal/redact"
)

// A token is the owner's credential where it comes from a function, and can expire.
type token struct {
	fetch    func(context.Context) (string, error)
	redactor *redact.Redactor

	mu    sync.Mutex
	value string
}

func (k *token) current(ctx context.Context) (string, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.fetch == nil || k.value != "" {
		return k.value, nil
	}
	value, err := k.fetch(ctx)
	k.redactor.Add(value)
	value = strings.TrimSpace(value)
	if err == nil && (value == "" || strings.ContainsAny(value, "\r\n")) {
		err = errors.New("it must be one line of text")
	}
	if err != nil {
		return "", fmt.Errorf("no token was obtained: %w", err)
	}
	k.value = value
	return value, nil
}

// RenewToken fetches a token in place of an old one, unless that has been done, and reports whether it differs.
func (s *Sender) RenewToken(old string) (bool, error) {
	s.token.mu.Lock()
	if s.token.value == old {
		s.token.value = ""
	}
	s.token.mu.Unlock()
	renewed, err := s.token.current(s.Context)
	if err != nil {
		return false, s.GiveUp("%w", err)
	}
	return renewed != old, nil
}

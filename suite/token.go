package suite

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/idemspec/idemspec/internal/redact"
)

const tokenPlaceholder = "{{token}}"

// A token is the owner's credential where it comes from a command, and can expire.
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
		return "", fmt.Errorf("no token: %w", err)
	}
	k.value = value
	return value, nil
}

// expire drops a token that was refused, unless it has been replaced already.
func (k *token) expire(refused string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.value == refused {
		k.value = ""
	}
}

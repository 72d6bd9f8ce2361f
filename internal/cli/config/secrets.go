package config

import (
	"errors"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/internal/declare"
	"github.com/idemspec/idemspec/internal/redact"
)

// Safe returns a text without the run's secrets.
func (r *Run) Safe(text string) string { return r.redactor.Own(text) }

// Redacted returns an error that is safe to show, and that wraps nothing. Nil stays nil.
func (r *Run) Redacted(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(r.Safe(err.Error()))
}

// declareSecrets tells the redactor and the suite what the user gave, as far as it could be read. A new setting
// needs nothing here: its flag is read like a sample.
func (r *Run) declareSecrets() {
	secrets := r.redactor
	secrets.AddURL(r.Settings.Request.URL)
	declare.Secrets(secrets, &r.Suite)
	for _, g := range r.flags.given {
		g.declare(secrets)
	}
	secrets.AddVariables(r.flags.secretVariables())
	r.Suite.Secrets = secrets.Secrets()
}

func (g given) declare(secrets *redact.Redactor) {
	switch g.value.Interface().(type) {
	case Path, Form: // a form is declared as it is sent
	case Headers:
		var one Headers
		if one.Set(g.text) == nil {
			secrets.AddHeader(http.Header(one))
		}
	default:
		if _, isFile := cutFile(g.text); !isFile {
			secrets.AddBody([]byte(g.text))
		}
	}
}

// distinctive is the length from which two equal values are no coincidence.
const distinctive = 8

// secretVariables returns the environment's secrets that a shell has put into the flags.
func (f *Flags) secretVariables() map[string]string {
	found := map[string]string{}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		holdsIt := func(g given) bool { return strings.Contains(g.text, value) }
		if len(value) >= distinctive && redact.SecretField(name) && slices.ContainsFunc(f.given, holdsIt) {
			found[name] = value
		}
	}
	return found
}

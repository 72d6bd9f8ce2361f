package match

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/suite/internal/history"
)

type exchange = history.Exchange

// Satisfy matches an exchange of which a condition holds.
func Satisfy(expected string, holds func(*exchange) bool) Explainer {
	return New(expected, func(x *exchange) *history.Finding {
		if holds(x) {
			return nil
		}
		return history.Unexpected(x)
	})
}

// Show matches an exchange in which a function finds no flaw to name.
func Show(expected string, flaw func(*exchange) string) Explainer {
	return New(expected, func(x *exchange) *history.Finding {
		if got := flaw(x); got != "" {
			return history.Saw(x, history.WrongDetail, "%s", got)
		}
		return nil
	})
}

// Execute matches a success.
func Execute(expected string) Explainer { return Satisfy(expected, (*exchange).Succeeded) }

// BeRefused matches a 4xx.
func BeRefused() Explainer { return Satisfy("a refusal (4xx)", (*exchange).Refused) }

// NotCrash matches any answer but a server error.
func NotCrash(expected string) Explainer {
	return Satisfy(expected, func(x *exchange) bool { return !x.Crashed() })
}

// NotConflict matches any answer but a refusal that names a reused key.
func NotConflict(expected string) Explainer {
	return Satisfy(expected, func(x *exchange) bool { return !x.SaysConflict() })
}

// BeResult matches the answer of a key that has settled.
func BeResult() Explainer {
	return New("a result", func(x *exchange) *history.Finding {
		// Where nobody promised that another answer follows a 202, a second 202 is the result.
		if x.Completed() || x.Accepted() && x.Opener.Accepted() && !x.API.Contract.InFlight.Pending {
			return nil
		}
		finding := history.Unexpected(x)
		if waited := x.KeyAge(x.Done); waited > time.Second {
			finding.Got += fmt.Sprintf(", %s after the key's first use", history.Roughly(waited))
		}
		if x.Resembles(x.API.UsedParent) {
			finding.Got += "; a new key is told the same, so the state is checked before the key"
		} else if x.SaysConflict() && x.API.IsSigned {
			finding.Got += "; the retry differs only in its signature, which the fingerprint must leave out"
		}
		return finding
	})
}

// HaveStatus matches an answer with one of these statuses.
func HaveStatus(statuses ...int) Explainer {
	var words []string
	for _, status := range slices.Compact(slices.Clone(statuses)) {
		words = append(words, strconv.Itoa(status))
	}
	expected := "status " + strings.Join(words, " or ")
	return Satisfy(expected, func(x *exchange) bool { return slices.Contains(statuses, x.SentStatus()) })
}

// HaveHeader matches an answer with a header of that value, or with none if the value is "".
func HaveHeader(name, value string) Explainer {
	return Show(HeaderLine(name, value), func(x *exchange) string {
		if x.Header.Get(name) == value {
			return ""
		}
		return fmt.Sprintf("%s, in a %d", HeaderLine(name, x.Header.Get(name)), x.Status)
	})
}

// HeaderLine words a header, or its absence.
func HeaderLine(name, value string) string {
	if value == "" {
		return "no " + name
	}
	if redact.SecretName(name) {
		value = redact.Mask
	}
	return name + ": " + value
}

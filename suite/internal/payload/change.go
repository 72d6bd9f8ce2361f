package payload

import (
	"slices"

	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/lexicon"
)

// A Change is a request that differs from its sample in one way.
type Change struct {
	// Subject names what differs, and Field is that, where it is one field.
	Subject  string
	Field    Field
	From, To string
	Request  *Request
	// Slight is set for a difference that a server may fairly overlook.
	Slight bool
}

func (r *Request) change(field Field, value string) Change {
	from := field.Value
	if field.Absent {
		from = Omitted
	}
	return Change{Subject: field.Label(), Field: field, From: from, To: value, Request: r.Set(field, value)}
}

// Omitted stands for the value of a field that is left out.
const Omitted = "(omitted)"

// A Policy says what may be done to a sample.
type Policy struct {
	spec.Compare
	// KeyField is the query parameter or body member that holds the key, if one does.
	KeyField string
}

var (
	// pointerName finds fields that name someone or something, whose neighbour is someone else's.
	pointerName = lexicon.LastWord(`ids?|uuid|guid|account|customer|user|username|owner|merchant|recipient|payee|payer|destination|counterparty` +
		`|wallet|card|iban|bic|swift|pan|cvc|cvv|ssn|routing|number|sort_code|payment_method|to|from|channel|handle`)
	// labelName finds fields whose value may look like an id, and is only a label.
	labelName = lexicon.LastWord(`reference|ref|label|title|tags?|notes?|description|memo`)
	// safetyName finds switches that keep a request from being real.
	safetyName = lexicon.AnyWord(`dry_?run|test|testing|sandbox|live|livemode|simulate|simulation|preview|validate_only|draft|environment|env|capture|confirm|force`)
	nonceName  = lexicon.AnyWord(`nonce|salt|signature|request_id|trace_id|correlation_id`)
)

// Varies reports whether the user allowed anything in this field.
func (p Policy) Varies(field Field) bool { return field.Among(p.Vary) }

// Protects reports whether a field must stay as it is.
func (p Policy) Protects(field Field) bool {
	switch words := field.words(); {
	case field.Among(p.Keep) || field.Name == p.KeyField && p.KeyField != "" || hasStandIn(field.Value):
		return true
	case p.Varies(field):
		return false
	case field.Part == Path || redact.SecretName(words) || safetyName.MatchString(words):
		return true
	case field.Volatile() || field.Kind == File || field.Kind == FileName || len(field.Choices()) > 0:
		return false
	default:
		return reserved(field) == nil && (pointerName.MatchString(words) || lexicon.IDValue(field.Value) && !labelName.MatchString(words))
	}
}

// Volatile reports whether a field is a time or a nonce, which a server may leave out on purpose.
func (f Field) Volatile() bool {
	return lexicon.Time(f.words(), f.Value) && (f.Kind == Text || lexicon.Time(f.words(), "0")) || nonceName.MatchString(f.words())
}

// Changes returns the ways to change one field, the most cautious first. Later ones are for a target that
// finds the earlier ones invalid.
func (p Policy) Changes(r *Request, field Field) (changes []Change) {
	if p.Protects(field) {
		return nil
	}
	const mostTried = 3
	tried := []string{p.meaning(field, field.Value)}
	for _, value := range candidates(field) {
		meaning := p.meaning(field, value)
		if len(changes) < mostTried && !slices.Contains(tried, meaning) && field.admits(value) {
			changes, tried = append(changes, r.change(field, value)), append(tried, meaning)
		}
	}
	return changes
}

func (p Policy) meaning(field Field, value string) string {
	if meant, isAlias := p.Aliases[field.Name][value]; isAlias {
		return meant
	}
	return value
}

// Compared returns the fields of a request that a server must compare: its own, and the absent ones
// that the contract lists.
func (p Policy) Compared(r *Request) []Field {
	fields := r.Fields()
	for _, field := range r.AbsentFields() {
		if slices.Contains(p.Fields, field.Name) {
			fields = append(fields, field)
		}
	}
	return slices.DeleteFunc(fields, func(field Field) bool { return !p.compares(field) })
}

func (p Policy) compares(field Field) bool {
	return !field.Among(p.Ignore) && (len(p.Fields) == 0 || field.Among(p.Fields))
}

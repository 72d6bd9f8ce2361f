package payload

import (
	"regexp"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/lexicon"
)

// A Policy says what may be done to a sample. It lists what is allowed: a field that it does not recognise
// stays as it is.
type Policy struct {
	spec.Compare
	// KeyField is the query parameter or body member that holds the key, if one does.
	KeyField string
	// GraphQL keeps all but the variables.
	GraphQL bool

	variesAll bool
}

// WouldFind reports whether a search would find anything in a request, if --vary named the right field.
func WouldFind[T any](search func(Policy, *Request) []T, p Policy, r *Request) bool {
	p.variesAll = true
	return len(search(p, r)) > 0
}

// permitted returns the other values that a field may take: the harmless ones, which a target may execute, and
// the risky ones, which may be sent only under a used key.
func (p Policy) permitted(field Field) (harmless, risky []string) {
	switch {
	case p.keeps(field):
		return nil, nil
	case p.Varies(field):
		return anyValues(field), nil
	case field.looksSensitive():
		return nil, nil
	case len(field.Choices()) > 0:
		return nil, field.Choices()
	case field.isQuantity():
		if slices.Contains(p.Fields, field.Name) {
			return lowered(field.Value), anyValues(field)
		}
		// Servers often take zero for "not given", which can mean "all of it".
		return lowered(field.Value), zeroed(field.Value)
	case field.isFreeText():
		return otherTexts(field.Value), nil
	}
	return nil, otherWords(field)
}

// MayChange reports whether a field may take any other value.
func (p Policy) MayChange(field Field) bool {
	harmless, risky := p.permitted(field)
	return len(harmless)+len(risky) > 0
}

// Varies reports whether the user allowed any value in this field.
func (p Policy) Varies(field Field) bool { return p.variesAll || field.Among(p.Vary) }

// protects reports whether a field stays as it is, whatever else is allowed.
func (p Policy) protects(field Field) bool {
	holdsKey := field.Name == p.KeyField && p.KeyField != ""
	return field.Among(p.Keep) || holdsKey || p.GraphQL && !field.isVariable()
}

// keeps reports whether no value is made up for a field, whatever else is allowed.
func (p Policy) keeps(field Field) bool { return p.protects(field) || hasStandIn(field.Value) }

// PerKey returns the compared fields whose values differ from key to key. It leaves out the only value from the set-up,
// since another parent changes that one alone.
func (p Policy) PerKey(r *Request) []Field {
	takesOneValue := len(slices.Compact(r.FieldReferences())) == 1
	return slices.DeleteFunc(r.Fields(), func(field Field) bool {
		isOnlyOne := takesOneValue && hasReference(field.Value)
		return !hasStandIn(field.Value) || isOnlyOne || p.protects(field) || !p.compares(field)
	})
}

// Compared returns the fields of a request that a server must compare: its own, and the absent ones
// that the contract lists. What the user keeps is left out.
func (p Policy) Compared(r *Request) []Field {
	fields := r.Fields()
	for _, field := range r.AbsentFields() {
		if slices.Contains(p.Fields, field.Name) {
			fields = append(fields, field)
		}
	}
	return slices.DeleteFunc(fields, func(field Field) bool { return !p.compares(field) || p.keeps(field) })
}

func (p Policy) compares(field Field) bool {
	return !field.Among(p.Ignore) && (len(p.Fields) == 0 || field.Among(p.Fields))
}

var (
	quantityName = lexicon.LastWord(`(amount|total|subtotal|price|cost|fee|tax|tip)(_in)?(_(cents|minor|minor_units))?` +
		`|amount_(value|to_capture)|qty|quantity|units|copies|seats|nights|width|height|weight|scale_factor|ms`)
	// deductionName finds amounts that cost more when they are lowered.
	deductionName = lexicon.AnyWord(`discounts?|coupons?|rebate|voucher|credits?|off|min|minimum|received|paid`)
	freeTextName  = lexicon.LastWord(`notes?|description|comments?|memo|message|text|html|markdown|remarks?|summary` +
		`|prompt`)

	// partyName finds fields that name someone, even with a plain word.
	partyName = lexicon.LastWord(`ids?|uuid|guid|account|customer|user|username|owner|merchant|recipient|payee|payer` +
		`|destination|counterparty|wallet|card|iban|bic|swift|number|payment_method|to|from|channel|handle`)
	// safetyName finds switches that keep a request from being real.
	safetyName = lexicon.AnyWord(`dry_?run|test|testing|sandbox|live|livemode|simulate|simulation|preview|validate_only` +
		`|draft|environment|env|capture|confirm|force`)
	nonceName = lexicon.AnyWord(`nonce|salt|signature|request_id|trace_id|correlation_id`)
	plainWord = regexp.MustCompile(`(^|[\s>])\p{L}+($|[\s<.,!?])`)
)

// looksSensitive is a guess from a name. It can only take a permission away.
func (f Field) looksSensitive() bool {
	words := f.words()
	namesParty := partyName.MatchString(words) && len(f.Choices()) == 0 && reserved(f) == nil
	return f.Part == Path || redact.SecretName(words) || redact.SecretField(words) ||
		safetyName.MatchString(words) || namesParty || spec.NamesKey(words)
}

// NamesNothing reports a field whose value cannot lead to something that exists.
func (f Field) NamesNothing() bool {
	return f.isQuantity() || f.Name == unknownName || f.Kind == Text && freeTextName.MatchString(f.words())
}

// isQuantity reports a number of which less is harmless.
func (f Field) isQuantity() bool {
	name, fullName := f.words(), lexicon.Words(strings.Join(f.path, "_"))
	if len(f.path) > 1 && (name == "value" || name == "cents") { // as in {"amount": {"value": "9.99"}}
		name = lexicon.Leaf(f.path[:len(f.path)-1])
	}
	isNumber := decimal.MatchString(f.Value) && f.Kind <= Number || f.Absent && f.Kind == Number
	return isNumber && quantityName.MatchString(name) && !deductionName.MatchString(fullName)
}

// isFreeText reports a text that is written for people to read.
func (f Field) isFreeText() bool {
	isConstrained := f.schema != nil && (f.schema.Pattern != "" || f.schema.Format != "" || len(f.Choices()) > 0)
	return f.Kind == Text && freeTextName.MatchString(f.words()) && !isConstrained && reserved(f) == nil &&
		(f.Value == "" || plainWord.MatchString(f.Value))
}

// Volatile reports whether a field is a time or a nonce, which a server may leave out on purpose.
func (f Field) Volatile() bool { return f.isTime() || nonceName.MatchString(f.words()) }

// isTime takes a number for a time only if its name says so too.
func (f Field) isTime() bool {
	isNamedSo := lexicon.Time(f.words(), "0")
	return lexicon.Time(f.words(), f.Value) && (isNamedSo || !decimal.MatchString(f.Value))
}

package faults

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
)

const hashedPrefix = 4 << 10

var conflictFaults = []Fault{
	{
		Name: "no-fingerprint", Check: "conflict.refused", API: orders,
		Symptom: "A changed request silently gets the first one's result.",
		Cause:   "Only the answer is stored under the key.",
		Cure:    "Store a fingerprint of the request too, and compare it.",
		Seed:    claiming(func(_ *seam.Request, claim *store.Claim) { claim.Fingerprint = store.Fingerprint{} }),
	},
	{
		Name: "body-in-key", Check: "conflict.refused", API: orders,
		Symptom: "A changed request with a used key is executed.",
		Cause:   "Records are looked up by the key and the body together.",
		Cure:    "Look them up by the key, and then compare the body.",
		Seed: claiming(func(_ *seam.Request, claim *store.Claim) {
			claim.Key.Value += hex.EncodeToString(claim.Fingerprint[:])
		}),
	},
	{
		Name: "field-ignored", Check: "conflict.each-field", API: shotly,
		Symptom: "A change to one field (`qty`, `fullPage` or `landscape`) gets the old result.",
		Cause:   "The fingerprint lists its fields, and one was added later.",
		Cure:    "Hash the whole request, less the fields that are exempt.",
		Seed:    omitting("qty", "fullPage", "landscape"),
	},
	{
		Name: "nested-ignored", Check: "conflict.each-field", API: pdfapi,
		Symptom: "A change inside a nested object gets the old result.",
		Cause:   "Members are sorted by a list of the top-level names, which drops all others.",
		Cure:    "Make the canonical form recursively.",
		Seed: misreadingValues(func(name string, value any) any {
			if _, isObject := value.(map[string]any); isObject && name != "" {
				return map[string]any{}
			}
			return value
		}),
	},
	{
		Name: "query-ignored", Check: "conflict.each-field", API: orders,
		Symptom: "A changed query gets the old result.",
		Cause:   "The fingerprint covers only the path and the body.",
		Cure:    "Add the query, with its parameters sorted.",
		Seed:    comparing(func(r *seam.Request) { r.Query = nil }),
	},
	{
		Name: "filename-ignored", Check: "conflict.each-field", API: pdfapi,
		Symptom: "The same file under another name gets the old result.",
		Cause:   "Only the contents of a file are hashed.",
		Cure:    "Hash its name too.",
		Seed:    both(omitting("filename"), comparing(withoutFileNames)),
	},
	{
		Name: "prefix-hashed", Check: "conflict.long-value", API: orders,
		Symptom: "A change past the first 4 KiB of a value or a file gets the old result.",
		Cause:   "Only the first buffer is hashed.",
		Cure:    "Hash all of it.",
		Seed: both(misreadingEach(func(text string) any {
			return text[:min(len(text), hashedPrefix)]
		}), comparing(func(r *seam.Request) {
			for i, file := range r.Files {
				r.Files[i].Data = file.Data[:min(len(file.Data), hashedPrefix)]
			}
		})),
	},
	{
		Name: "undeclared-ignored", Check: "conflict.added-parameter", API: orders,
		Symptom: "A request with one more query parameter gets the old result.",
		Cause:   "The fingerprint is of the parsed parameters, which drops unknown ones.",
		Cure:    "Hash what was sent, or refuse unknown parameters.",
		Seed: comparing(func(r *seam.Request) {
			r.Query = maps.Clone(r.Query)
			maps.DeleteFunc(r.Query, func(name string, _ []string) bool {
				return r.Operation.Parameters.GetByInAndName(openapi3.ParameterInQuery, name) == nil
			})
		}),
	},
	{
		Name: "times-ignored", Check: "conflict.volatile-fields", API: orders,
		Symptom: "An order for another day gets the old result.",
		Cause:   "Times are left out, because some clients renew them on each try.",
		Cure:    "Exempt such fields by name, and document them.",
		Seed: misreadingEach(func(text string) any {
			if _, err := time.Parse(time.RFC3339, text); err == nil {
				return "a time"
			}
			return text
		}),
	},
	{
		Name: "array-sorted", Check: "conflict.array-order", API: orders,
		Symptom: "`[2,1]` gets the result of `[1,2]`.",
		Cause:   "The canonical form sorts arrays as well as members.",
		Cure:    "Sort only the members of objects.",
		Seed: misreadingEach(func(items []any) any {
			byText := func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) }
			return slices.SortedFunc(slices.Values(items), byText)
		}),
	},
	{
		Name: "type-blind", Check: "conflict.types", API: orders,
		Symptom: "`\"1\"` gets the result of `1`.",
		Cause:   "Values are turned into text before they are hashed.",
		Cure:    "Hash their types too.",
		Seed: misreadingEach(func(text string) any {
			if _, err := strconv.ParseInt(text, 10, 64); err == nil {
				return json.Number(text)
			}
			return text
		}),
	},
	{
		Name: "big-int-rounded", Check: "conflict.big-integers", API: orders,
		Symptom: "2^53+1 gets the result of 2^53.",
		Cause:   "Numbers are parsed as floating point.",
		Cure:    "Keep their digits.",
		Seed: misreadingEach(func(number json.Number) any {
			rounded, _ := number.Float64()
			return json.Number(strconv.FormatFloat(rounded, 'f', -1, 64))
		}),
	},
	{
		Name: "conflict-overwrites", Check: "conflict.keeps-record", API: orders,
		Symptom: "After a conflict, the original request is a conflict too.",
		Cause:   "The claim is an upsert, and the comparison comes after it.",
		Cure:    "Insert only if the key is absent.",
		Seed:    conflictOverwrites,
	},
	{
		Name: "conflict-deletes", Check: "conflict.keeps-record", API: orders,
		Symptom: "After a conflict, the original request executes again.",
		Cause:   "The clean-up after any error deletes the key, whoever holds it.",
		Cure:    "Release only a claim that this request made.",
		Seed: func(s *seam.Steps) {
			forget := forgetting(s)
			after(s, seam.Conflict, func(r *seam.Request, _ *seam.Response) { forget(slotOf(s, r)) })
		},
	},
	{
		Name: "conflict-bills", Check: "conflict.no-effect", API: orders,
		Symptom: "A refused request is billed.",
		Cause:   "The quota is taken before the comparison.",
		Cure:    "Take it with the claim.",
		Seed:    billing(seam.Conflict),
	},
	{
		Name: "conflict-code-wrong", Check: "conflict.answer", API: orders,
		Symptom: "A conflict gets another status and code than is documented.",
		Cause:   "A general handler maps the error.",
		Cure:    "Map it by itself.",
		Seed: obeying(func(c *spec.Contract) {
			c.Conflict = spec.Answer{Status: []int{http.StatusBadRequest}, Code: "bad_request"}
		}),
	},
}

func withoutFileNames(r *seam.Request) {
	members, isObject := r.Body.(map[string]any)
	if !isObject {
		return
	}
	members = maps.Clone(members)
	for i, file := range r.Files {
		r.Files[i].Name = ""
		delete(members, file.Field)
	}
	r.Body = members
}

func conflictOverwrites(s *seam.Steps) {
	var latest notes[string, store.Fingerprint]
	onHeldKey(s, func(_ context.Context, claim store.Claim, held store.Record) (store.Record, error) {
		if fingerprint, overwritten := latest.get(held.Execution); overwritten {
			held.Fingerprint = fingerprint
		}
		latest.set(held.Execution, claim.Fingerprint)
		return held, nil
	})
}

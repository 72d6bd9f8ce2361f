package faults

import (
	"bytes"
	"cmp"
	"compress/flate"
	"encoding/hex"
	"net/http"
	"regexp"
	"strings"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
)

var keyFaults = []Fault{
	{
		Name: "dedupes-by-body", Check: "key.distinct", API: orders,
		Symptom: "A second order with a new key and the same body is lost.",
		Cause:   "Records are looked up by a hash of the request.",
		Cure:    "Look them up by the key; use the hash only to compare.",
		Seed: claiming(func(_ *seam.Request, claim *store.Claim) {
			claim.Key.Value = hex.EncodeToString(claim.Fingerprint[:])
		}),
	},
	{
		Name: "truncated", Check: "key.whole", API: orders,
		Symptom: "Keys that agree in their first 64 characters share a result.",
		Cause:   "The database cuts the key to the width of its column.",
		Cure:    "Store a hash of the key, or refuse keys that do not fit.",
		Seed:    storingKeysAs(func(key string) string { return key[:min(len(key), 64)] }),
	},
	{
		Name: "punctuation-stripped", Check: "key.whole", API: shotly,
		Symptom: "`a.b` and `a:b` share a result.",
		Cause:   "The key is made safe for a file name or a cache.",
		Cure:    "Encode or hash the key; never clean it.",
		Seed:    storingKeysAs(func(key string) string { return punctuation.ReplaceAllString(key, "_") }),
	},
	{
		Name: "case-folded", Check: "key.case", API: orders,
		Symptom: "Keys that differ only in letter case share a result.",
		Cause:   "The column has a case-insensitive collation.",
		Cure:    "Compare keys as bytes.",
		Seed:    storingKeysAs(strings.ToLower),
	},
	{
		Name: "empty-shared", Check: "key.empty", API: orders,
		Symptom: "Unrelated requests with an empty key get each other's results.",
		Cause:   "The code asks whether the header is there, and not whether it is empty.",
		Cure:    "Refuse an empty key.",
		Seed:    emptyShared,
	},
	{
		Name: "long-key-5xx", Check: "key.odd", API: orders,
		Symptom: "A random key of some kilobytes gets 500. A repeated character compresses, and does not.",
		Cause:   "The key overflows a row of its index.",
		Cure:    "Bound the key's length, and answer 400 past it.",
		Seed:    both(obeying(func(c *spec.Contract) { c.Key.MaxLength = spec.MaxKeyLength }), indexOverflows),
	},
	{
		Name: "bounds-off", Check: "key.accepted", API: shotly,
		Symptom: "The longest key that is documented is refused.",
		Cause:   "`<` stands where `<=` should.",
		Cure:    "Test each bound, and one past it.",
		Seed:    obeying(func(c *spec.Contract) { c.Key.MaxLength-- }),
	},
	{
		Name: "bounds-loose", Check: "key.refused", API: shotly,
		Symptom: "A key that is one character too long is accepted.",
		Cause:   "The limit in the code is not the documented one.",
		Cure:    "Take both from one constant.",
		Seed:    obeying(func(c *spec.Contract) { c.Key.MaxLength++ }),
	},
	{
		Name: "alphabet-off", Check: "key.accepted", API: shotly,
		Symptom: "A key with a dot is refused, though the documentation allows it.",
		Cause:   "The pattern was copied from another identifier.",
		Cure:    "Test a key with each class of character.",
		Seed: obeying(func(c *spec.Contract) {
			c.Key.Alphabet = cmp.Or(strings.ReplaceAll(c.Key.Alphabet, ".", ""), "A-Za-z0-9_-")
		}),
	},
	{
		Name: "alphabet-loose", Check: "key.refused", API: shotly,
		Symptom: "A key with a forbidden character is accepted.",
		Cause:   "The pattern is not anchored.",
		Cure:    "Anchor it at both ends.",
		Seed:    obeying(func(c *spec.Contract) { c.Key.Alphabet = "" }),
	},
	{
		Name: "missing-unenforced", Check: "key.missing", API: orders,
		Symptom: "A request without the required key is executed.",
		Cause:   "The middleware steps aside when it finds no key.",
		Cure:    "Answer 400 there.",
		Seed:    executingWithoutKey(spec.MissingRejected),
	},
	{
		Name: "not-generated", Check: "key.missing", API: pdfapi,
		Symptom: "A request without a key is not given the promised one.",
		Cause:   "The middleware steps aside when it finds no key.",
		Cure:    "Make the key first, and then go the usual way.",
		Seed:    executingWithoutKey(spec.MissingGenerated),
	},
	{
		Name: "key-from-query", Check: "key.nowhere-else", API: shotly,
		Symptom: "A query parameter with the header's name works as a key.",
		Cause:   "The framework merges headers, query and body into one bag.",
		Cure:    "Read the one documented place.",
		Seed:    keyFromQuery,
	},
	{
		Name: "keyed-everywhere", Check: "key.ignored-by-others", API: shotly,
		Symptom: "An operation that takes no key replays when it is sent one.",
		Cause:   "The middleware is mounted on the whole application.",
		Cure:    "Mount it on the keyed routes.",
		Seed:    keyedEverywhere,
	},
	{
		Name: "cors-forbids-key", Check: "key.cors", API: orders,
		Symptom: "A browser may call the API, but not with a key.",
		Cause:   "The list of allowed headers is older than the key.",
		Cure:    "Add the key's header to `Access-Control-Allow-Headers`.",
		Seed:    func(s *seam.Steps) { s.Outermost = allowingOldHeaders },
	},
}

var punctuation = regexp.MustCompile(`[^A-Za-z0-9-]`)

func storingKeysAs(stored func(string) string) seed {
	return claiming(func(_ *seam.Request, claim *store.Claim) { claim.Key.Value = stored(claim.Key.Value) })
}

func executingWithoutKey(promised spec.Missing) seed {
	return obeying(func(c *spec.Contract) {
		if c.Key.Missing == promised {
			c.Key.Missing = spec.MissingExecutes
		}
	})
}

func emptyShared(s *seam.Steps) {
	around(&s.ReadKey, func(r *seam.Request, readKey seam.Step) *seam.Response {
		if r.Contract == nil || r.HTTP.Header.Values(r.Contract.Key.Name) == nil || headerKey(r) != "" {
			return readKey(r)
		}
		r.Key = " " // the mock takes "" for no key
		return nil
	})
}

var serverError = spec.Answer{Status: []int{http.StatusInternalServerError}, Code: "internal_error"}

func indexOverflows(s *seam.Steps) {
	const indexRow = 1000
	around(&s.Keyed, func(r *seam.Request, keyed seam.Step) *seam.Response {
		if len(r.Key) > indexRow && compressedSize(r.Key) > indexRow {
			return s.Refuse(r, serverError, "The index row is too large.")
		}
		return keyed(r)
	})
}

func compressedSize(text string) int {
	var compressed bytes.Buffer
	compressor, _ := flate.NewWriter(&compressed, flate.BestSpeed) // fails only on a bad level
	_, _ = compressor.Write([]byte(text))
	_ = compressor.Close()
	return compressed.Len()
}

func keyFromQuery(s *seam.Steps) {
	around(&s.ReadKey, func(r *seam.Request, readKey seam.Step) *seam.Response {
		if r.Contract == nil || headerKey(r) != "" || !r.Query.Has(r.Contract.Key.Name) {
			return readKey(r)
		}
		r.Key = r.Query.Get(r.Contract.Key.Name)
		return nil
	})
}

func keyedEverywhere(s *seam.Steps) {
	var answers notes[store.Key, *seam.Response]
	around(&s.Unkeyed, func(r *seam.Request, execute seam.Step) *seam.Response {
		slot := store.Key{Owner: r.Account, Operation: r.Operation.ID, Value: r.HTTP.Header.Get("Idempotency-Key")}
		if answer, found := answers.get(slot); found {
			return clone(answer)
		}
		answer := execute(r)
		if slot.Value != "" {
			answers.add(slot, clone(answer))
		}
		return answer
	})
}

// allowingOldHeaders relies on the mock's allowing just the headers that a preflight asks for.
func allowingOldHeaders(server http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodOptions {
			r.Header.Set("Access-Control-Request-Headers", "authorization, content-type, x-api-key")
		}
		server.ServeHTTP(w, r)
	})
}

package faults

import (
	"encoding/json"
	"mime"
	"strings"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/spec"
)

var normalizationFaults = []Fault{
	{
		Name: "raw-bytes", Check: "normalization.member-order", API: pdfapi,
		Symptom: "A retry whose JSON has another order, other white space or other escapes is a conflict.",
		Cause:   "The bytes of the body are hashed.",
		Cure:    "Parse the body, and hash a canonical form.",
		Seed:    comparing(func(r *seam.Request) { r.Body = r.Raw }),
	},
	{
		Name: "numbers-as-text", Check: "normalization.spelling", API: orders,
		Symptom: "`1.0` conflicts with `1`.",
		Cause:   "The canonical form keeps each number as it was spelt.",
		Cure:    "Spell equal numbers alike, without rounding them.",
		Seed: misreadingEach(func(number json.Number) any {
			if _, err := number.Int64(); err != nil {
				return []any{"the number", number.String()}
			}
			return number
		}),
	},
	{
		Name: "headers-hashed", Check: "normalization.headers", API: orders,
		Symptom: "A retry with a new trace id is a conflict.",
		Cause:   "The request's headers go into the fingerprint.",
		Cure:    "Hash only the headers that change the meaning.",
		Seed: alsoComparing(func(r *seam.Request) any {
			header := r.HTTP.Header.Clone()
			for _, name := range []string{
				r.Contract.Key.Name, "Authorization", "X-Api-Key", "Content-Type", "Content-Length", "Accept-Encoding",
				"Connection",
			} {
				header.Del(name)
			}
			return header
		}),
	},
	{
		Name: "boundary-hashed", Check: "normalization.boundary", API: orders,
		Symptom: "A retry of an upload is a conflict, since the client picked a new boundary.",
		Cause:   "The bytes of a multipart body are hashed.",
		Cure:    "Hash the names, file names and contents of the parts.",
		Seed: alsoComparing(func(r *seam.Request) any {
			_, parameters, _ := mime.ParseMediaType(r.HTTP.Header.Get("Content-Type"))
			return parameters["boundary"]
		}),
	},
	{
		Name: "defaults-unfilled", Check: "normalization.has-defaults", API: shotly,
		Symptom: "An omitted field conflicts with its default.",
		Cause:   "The fingerprint is taken before defaults are filled in.",
		Cure:    "Take it after.",
		Seed:    obeying(func(c *spec.Contract) { c.Compare.Defaults = false }),
	},
	{
		Name: "default-forgotten", Check: "normalization.defaults", API: shotly,
		Symptom: "An omitted `delayMs` conflicts with its default, though the other fields do not.",
		Cause:   "That default is applied deep in the work.",
		Cure:    "Fill in all defaults in one place, from the schema.",
		Seed: obeying(func(c *spec.Contract) {
			c.Compare.DistinctWhenOmitted = append([]string{"delayMs"}, c.Compare.DistinctWhenOmitted...)
		}),
	},
	{
		Name: "alias-unknown", Check: "normalization.aliases", API: shotly,
		Symptom: "`jpg` conflicts with `jpeg`.",
		Cause:   "The fingerprint is taken before aliases are resolved.",
		Cure:    "Take it after.",
		Seed:    obeying(func(c *spec.Contract) { c.Compare.Aliases = nil }),
	},
	{
		Name: "urls-as-text", Check: "normalization.urls", API: shotly,
		Symptom: "`https://example.com` conflicts with `https://example.com:443/`.",
		Cause:   "URLs are compared as text.",
		Cure:    "Fold the case of scheme and host, the default port and the empty path.",
		Seed:    obeying(func(c *spec.Contract) { c.Compare.URLs = nil }),
	},
	{
		Name: "ignored-compared", Check: "normalization.ignored-fields", API: orders,
		Symptom: "A change to a field that the contract exempts is a conflict.",
		Cause:   "The whole body is hashed.",
		Cure:    "Drop the exempt fields first.",
		Seed:    obeying(func(c *spec.Contract) { c.Compare.Ignore = nil }),
	},
	{
		Name: "over-normalized", Check: "normalization.keeps-differences", API: shotly,
		Symptom: "`/Pricing` gets the result of `/pricing`.",
		Cause:   "The whole URL is put into lower case.",
		Cure:    "Fold only the scheme and the host.",
		Seed: misreadingEach(func(text string) any {
			if strings.Contains(text, "://") {
				return strings.ToLower(text)
			}
			return text
		}),
	},
	{
		Name: "omitted-merged", Check: "normalization.keeps-differences", API: shotly,
		Symptom: "A request without `waitUntil` gets the result of one with `networkidle`.",
		Cause:   "A field whose absence has a meaning of its own is given a default.",
		Cure:    "Keep its absence in the fingerprint.",
		Seed: misreadingValues(func(name string, value any) any {
			if name == "waitUntil" && value == "networkidle" {
				return omitted{}
			}
			return value
		}),
	},
}

package schemas

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
)

// maxInventedLength bounds a made-up string, whatever its schema demands.
const maxInventedLength = 1 << 16

// epoch is the day of made-up dates. It is fixed so that samples are the same in every run.
var epoch = time.Date(2030, time.January, 15, 12, 0, 0, 0, time.UTC)

// inventStrings lists candidates, the most natural first.
func inventStrings(schema *openapi3.Schema, name string, variant int) []any {
	if schema.MinLength > maxInventedLength {
		return nil
	}
	var all []any
	for _, meaning := range []string{schema.Format, meaningOf(name)} {
		for _, text := range textsFor(meaning, variant) {
			all = append(all, text)
		}
	}
	plain := "example"
	if variant > 0 {
		plain += strconv.Itoa(variant + 1)
	}
	plain = strings.Repeat("x", max(int(schema.MinLength)-len(plain), 0)) + plain
	if schema.MaxLength != nil && uint64(len(plain)) > *schema.MaxLength {
		plain = plain[len(plain)-int(*schema.MaxLength):]
	}
	all = append(all, plain)
	if schema.Pattern != "" {
		for _, text := range matchingTexts(schema.Pattern, int(schema.MinLength), variant) {
			all = append(all, text)
		}
	}
	return all
}

// meaningOf guesses a format from a field's name.
func meaningOf(name string) string {
	switch {
	case NamesID(name):
		return ""
	case EndsIn(name, "email", "emails", "mail") || Mentions(name, "email") && EndsIn(name, "address", "addresses"):
		return "email"
	case EndsIn(name, "phone", "mobile", "tel", "telephone", "msisdn", "fax"),
		Mentions(name, "phone", "mobile") && EndsIn(name, "number"):
		return "phone"
	case EndsIn(name, "url", "urls", "uri", "href", "link", "website"):
		return "uri"
	case EndsIn(name, "host", "hostname", "domain"):
		return "hostname"
	case EndsIn(name, "ip") || Mentions(name, "ip") && EndsIn(name, "address"):
		return "ipv4"
	case EndsIn(name, "at", "timestamp", "time"):
		return "date-time"
	case EndsIn(name, "date"):
		return "date"
	case EndsIn(name, "amount", "price", "total", "quantity"):
		return "decimal"
	}
	for _, meaning := range []string{"currency", "country", "locale", "language"} {
		if Mentions(name, meaning) && EndsIn(name, meaning, "code") {
			return meaning
		}
	}
	return ""
}

// textsFor gives only addresses and numbers that are reserved for examples, and so reach nobody.
func textsFor(format string, n int) []string {
	suffix := ""
	if n > 0 {
		suffix = strconv.Itoa(n + 1)
	}
	const century = 36_500
	moment := epoch.AddDate(0, 0, n%century)
	switch format {
	case "email", "idn-email":
		return []string{"user" + suffix + "@example.com"}
	case "phone":
		digits := fmt.Sprintf("20255501%02d", n%100)
		return []string{"+1" + digits, digits, "1" + digits}
	case "uri", "url", "iri", "uri-reference", "iri-reference", "uri-template":
		return []string{"https://example.com/" + suffix}
	case "hostname", "idn-hostname":
		return []string{"www" + suffix + ".example.com"}
	case "ipv4":
		return []string{fmt.Sprintf("192.0.2.%d", n%254+1)}
	case "ipv6":
		return []string{fmt.Sprintf("2001:db8::%x", n%math.MaxUint16+1)}
	case "uuid":
		return []string{fmt.Sprintf("00000000-0000-4000-8000-%012x", (uint64(n)+1)%(1<<48))}
	case "date-time":
		return []string{moment.Format(time.RFC3339), moment.Format("2006-01-02T15:04:05.000Z")}
	case "date":
		return []string{moment.Format(time.DateOnly)}
	case "time":
		clock := epoch.Add(time.Duration(n) * time.Second).Format(time.TimeOnly)
		return []string{clock + "Z", clock}
	case "duration":
		return []string{fmt.Sprintf("P%dD", n+1)}
	case "byte", "base64":
		return []string{base64.StdEncoding.EncodeToString([]byte("example" + suffix))}
	case "decimal", "int32", "int64", "uint64", "double":
		return []string{strconv.Itoa(n + 2), strconv.Itoa(n+2) + ".00"}
	case "currency":
		return inBothCases(n, "USD", "EUR", "GBP", "CAD", "AUD", "CHF")
	case "country":
		return append(inBothCases(n, "US", "GB", "DE", "FR", "CA", "AU"),
			inBothCases(n, "USA", "GBR", "DEU", "FRA", "CAN", "AUS")...)
	case "locale", "language":
		return inBothCases(n, "en", "de", "fr", "es", "it", "nl")
	}
	return nil
}

func inBothCases(n int, codes ...string) []string {
	code := codes[n%len(codes)]
	return []string{code, strings.ToLower(code)}
}

// inventNumbers lists candidates. They are small, but leave room to go down by one.
func inventNumbers(schema *openapi3.Schema, name string, variant int) []any {
	start := 2.0
	switch {
	case EndsIn(name, "amount", "cents"):
		start = 100 // APIs that count in cents refuse the smallest amounts
	case EndsIn(name, "created", "updated", "at", "timestamp", "date"):
		start = float64(epoch.Unix())
	}
	steps := []float64{1, 0.1, 0.001}
	if step := schema.MultipleOf; step != nil {
		steps = []float64{*step, *step * 2, *step * 10}
	}
	var all []any
	for _, step := range steps {
		// All of these count steps.
		low, high := -math.MaxFloat64, math.MaxFloat64
		if schema.Min != nil {
			if low = math.Ceil(*schema.Min / step); schema.ExclusiveMin.IsTrue() && low*step <= *schema.Min {
				low++
			}
		}
		if schema.Max != nil {
			if high = math.Floor(*schema.Max / step); schema.ExclusiveMax.IsTrue() && high*step >= *schema.Max {
				high--
			}
		}
		first := min(max(math.Ceil(start/step), low+1), high)
		count := first + float64(variant)
		if count > high {
			count = first - (count - high) // past the top, go on downward
		}
		if count < low {
			count = low + math.Mod(float64(variant), high-low+1)
		}
		if text := decimal(count*step, step); IsNumber(text) {
			all = append(all, json.Number(text))
		}
	}
	return all
}

// decimal writes a number with no more decimals than its step has.
func decimal(number, step float64) string {
	_, fraction, _ := strings.Cut(strconv.FormatFloat(step, 'f', -1, 64), ".")
	return strconv.FormatFloat(number+0, 'f', len(fraction), 64) // adding zero turns -0 into 0
}

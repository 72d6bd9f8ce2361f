package payload

import (
	"encoding/base64"
	"math"
	"math/big"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/suite/internal/lexicon"
)

var (
	decimal     = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)
	withUnit    = regexp.MustCompile(`^(\d+(?:\.\d+)?)( ?[a-zA-Z%]{1,3})$`)
	onlyWords   = regexp.MustCompile(`^\p{L}[\p{L} ,.'!?-]*$`)
	encodedName = lexicon.AnyWord(`base64|b64`)
	fileName    = lexicon.LastWord(`file_?name`)
)

// anyValues returns other values for a field in which all is allowed, as near to its own as can be.
func anyValues(field Field) []string {
	value := field.Value
	near := slices.Concat(field.Choices(), reserved(field), otherPhones(field))
	switch parts := withUnit.FindStringSubmatch(value); {
	case len(near) > 0:
		return near
	case field.Absent && !field.HasDefault():
		return invented(field)
	case field.Kind == Number || field.Kind == Text && decimal.MatchString(value):
		near = otherNumbers(value)
	case parts != nil:
		near = mapped(otherNumbers(parts[1]), func(number string) string { return number + parts[2] })
	default:
		near = append(otherWords(field), nextAtEnd(value), value+"x")
	}
	return append(near, invented(field)...)
}

func invented(field Field) (values []string) {
	for variant := 0; field.schema != nil && field.Kind != File && variant < 3; variant++ {
		value, _ := schemas.Request.Invent(field.schema, field.words(), variant)
		if scalar, ok := scalarOf(value); ok && scalar.text != "" {
			values = append(values, scalar.text)
		}
	}
	return values
}

// longestWords is the length past which a text is taken for a file, and is not searched.
const longestWords = 64 << 10

// otherWords returns other values for a word, a switch, a time or a file. A number or a code gets none: its
// neighbour may belong to someone else.
func otherWords(field Field) []string {
	value := field.Value
	switch known := slices.Concat(reserved(field), otherCodes(field)); {
	case len(known) > 0:
		return known
	case field.Kind == File || len(value) > longestWords:
		return otherBytes(value)
	case field.Kind == FileName || fileName.MatchString(field.words()):
		return []string{strings.TrimSuffix(value, path.Ext(value)) + "x" + path.Ext(value)}
	case field.Kind == Bool || value == "true" || value == "false":
		return []string{"true", "false"}
	case field.isTime():
		return otherTimes(value)
	case isEncoded(field):
		content, _ := base64.StdEncoding.DecodeString(value) // isEncoded has tried it
		encode := func(other string) string { return base64.StdEncoding.EncodeToString([]byte(other)) }
		return mapped(otherBytes(string(content)), encode)
	case field.Absent && !field.HasDefault():
		return slices.DeleteFunc(invented(field), func(other string) bool { return !isWords(other) })
	case isWords(value):
		return otherTexts(value)
	}
	return nil
}

// isWords takes a text in capitals for a code.
func isWords(value string) bool {
	isCapitals := value == strings.ToUpper(value) && value != strings.ToLower(value)
	return onlyWords.MatchString(value) && !isCapitals
}

func isEncoded(field Field) bool {
	declared := field.schema != nil && field.schema.Format == "byte"
	_, err := base64.StdEncoding.DecodeString(field.Value)
	return err == nil && (declared || encodedName.MatchString(field.words()))
}

// otherTexts changes a letter of a plain word, and so leaves the numbers and tags in a text alone.
func otherTexts(text string) (others []string) {
	if words := plainWord.FindAllStringIndex(text, -1); len(words) > 0 {
		end := words[len(words)-1][1]
		others = append(others, nextAtEnd(text[:end])+text[end:])
	}
	return append(others, strings.TrimPrefix(text+" x", " "))
}

// lowered returns numbers that are a little nearer to zero, but not zero.
func lowered(text string) []string {
	if !decimal.MatchString(text) {
		return nil
	}
	size := func(number string) float64 {
		value, _ := strconv.ParseFloat(number, 64) // it is a decimal
		return math.Abs(value)
	}
	return slices.DeleteFunc(otherNumbers(text), func(other string) bool { return size(other) >= size(text) })
}

// zeroed returns zero for a number that cannot be lowered otherwise.
func zeroed(text string) []string {
	if text == "" || len(lowered(text)) > 0 {
		return nil
	}
	return []string{"0"}
}

// otherNumbers goes down by one, in the last digit that counts, where it can.
// It avoids zero, which servers often take for "not given".
func otherNumbers(text string) []string {
	const longest = 400
	if _, exponent, _ := strings.Cut(strings.ToLower(text), "e"); len(text) > longest || len(exponent) > len("+99") {
		return nil
	}
	number, ok := new(big.Rat).SetString(text)
	if !ok {
		return nil
	}
	_, fraction, _ := strings.Cut(text, ".")
	lastDigit, _ := new(big.Rat).SetString("1e-" + strconv.Itoa(len(fraction)))
	one := big.NewRat(1, 1)
	steps := []*big.Rat{new(big.Rat).Neg(lastDigit), new(big.Rat).Neg(one), lastDigit, one}
	if number.IsInt() {
		steps[0], steps[1] = steps[1], steps[0] // a fraction may be invalid here, or rounded away
	}
	var others []string
	for _, step := range steps {
		other := new(big.Rat).Add(number, step)
		if other.Sign() == number.Sign() || number.Sign() == 0 && other.Sign() > 0 {
			others = append(others, other.FloatString(len(fraction)))
		}
	}
	return others
}

// otherBytes changes the end, where a hash of the start does not look. Few file formats mind an added byte.
func otherBytes(content string) []string {
	if content == "" {
		return []string{"x"}
	}
	last := len(content) - 1
	if unicode.IsDigit(rune(content[last])) { // it may end an account number
		return []string{content + "\n"}
	}
	return []string{content[:last] + string([]byte{content[last] ^ 1}), content + "x"}
}

func otherTimes(value string) []string {
	if decimal.MatchString(value) {
		return otherNumbers(value)
	}
	steps := map[string]time.Duration{
		time.RFC3339Nano: time.Second, time.DateTime: time.Second, time.DateOnly: 24 * time.Hour,
	}
	for layout, step := range steps {
		if moment, err := time.Parse(layout, value); err == nil {
			return []string{moment.Add(step).Format(layout), moment.Add(-step).Format(layout)}
		}
	}
	return nil
}

var codes = map[*regexp.Regexp][]string{
	lexicon.LastWord(`currency|currency_code|ccy`): {"eur", "usd"},
	lexicon.LastWord(`country|country_code`):       {"ca", "us"},
	lexicon.LastWord(`language|lang|locale`):       {"fr", "en"},
}

// otherCodes knows a few closed lists that a sample cannot show.
func otherCodes(field Field) []string {
	for name, values := range codes {
		if !name.MatchString(field.words()) || field.Kind != Text {
			continue
		}
		isOwn := func(code string) bool { return strings.EqualFold(code, field.Value) }
		values = slices.DeleteFunc(slices.Clone(values), isOwn)
		if field.Value == strings.ToUpper(field.Value) {
			return mapped(values, strings.ToUpper)
		}
		return values
	}
	return nil
}

// nextAtEnd changes the last letter or digit to a neighbour of its class, so length and pattern hold.
func nextAtEnd(value string) string {
	runes := []rune(value)
	for i, r := range slices.Backward(runes) {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			continue
		}
		if runes[i] = r - 1; strings.ContainsRune("0aA", r) {
			runes[i] = r + 1
		}
		break
	}
	return string(runes)
}

var (
	emailValue  = regexp.MustCompile(`[^\s@<>]+@[^\s@<>]+\.[a-zA-Z]{2,}`)
	phoneValue  = regexp.MustCompile(`^\+\d[\d ().-]{6,18}$`)
	phoneName   = lexicon.AnyWord(`phone|mobile|tel|telephone|msisdn|fax`)
	webValue    = regexp.MustCompile(`(?i)^https?://\S+$`)
	hostName    = lexicon.LastWord(`host|hostname|domain`)
	addressName = lexicon.LastWord(`address|street|(address_)?line_?\d|(street|address)_?\d`)
)

// reserved returns example values for a field through which a request could reach somebody, or else nil.
func reserved(field Field) []string {
	value, words := field.Value, field.words()
	switch {
	case field.Kind != Text || len(value) > longestWords:
		return nil
	case webValue.MatchString(value):
		return []string{"https://example.org/", "https://example.net/"}
	case emailValue.MatchString(value) && strings.Count(value, " ") < 4:
		return []string{"idemspec@example.org", "idemspec@example.net"}
	case hostName.MatchString(words) && strings.Contains(value, "."):
		return []string{"example.org", "example.net"}
	case addressName.MatchString(words) && strings.Contains(value, " "):
		return []string{"1 Example Street", "2 Example Street"}
	}
	return nil
}

// otherPhones returns numbers that are set aside for fiction.
func otherPhones(field Field) []string {
	switch {
	case phoneValue.MatchString(field.Value):
		return []string{"+12025550142", "+447700900142"}
	case phoneName.MatchString(field.words()) && strings.ContainsAny(field.Value, "0123456789"):
		return []string{"12025550142", "2025550143"}
	}
	return nil
}

func mapped(values []string, change func(string) string) []string {
	changed := make([]string, len(values))
	for i, value := range values {
		changed[i] = change(value)
	}
	return changed
}

package redact

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// How many random characters in a row are still taken for an id. A hexadecimal digit counts for less.
const (
	// targetLimit is for what a target says. It admits cus_NffrFeUfNV2Hib and 24 hexadecimal digits.
	targetLimit = 15
	// userLimit is for the user's own path and sample, which are full of ids. It admits a ULID and a KSUID.
	userLimit = 27
)

// A part is a UUID, or else a run of letters and digits.
type part struct {
	text  string
	start int
}

func (p part) end() int { return p.start + len(p.text) }

const uuidLength = 36

var uuidShape = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)

func partsOf(text string) []part {
	var parts []part
	for start := 0; start < len(text); start++ {
		end := start
		for end < len(text) && isAlphanumeric(text[end]) {
			end++
		}
		if whole := start + uuidLength; end-start == 8 && whole <= len(text) && isEdge(text, whole) &&
			uuidShape.MatchString(text[start:whole]) {
			end = whole
		}
		if end > start {
			parts = append(parts, part{text[start:end], start})
		}
		start = end
	}
	return parts
}

var (
	// wordShape is in lower case, or in camel case with acronyms.
	wordShape     = regexp.MustCompile(`^[A-Z]{0,6}[a-z]{2,20}([A-Z]{1,6}[a-z]{1,20})*[A-Z]{0,5}$`)
	consonants    = regexp.MustCompile(`(?i)[b-df-hj-np-tv-xz]{4,}`)
	measuredShape = regexp.MustCompile(`^\d{1,9}[A-Za-z]{1,2}\d{0,4}$`) // 250ms, 1920x1080, and 01T12 in a time
)

// isWord reports whether a part can be read aloud: it has enough vowels, few capitals, and few hard clusters.
func (p part) isWord() bool {
	word := p.text
	if word == strings.ToUpper(word) {
		word = strings.ToLower(word)
	}
	if !wordShape.MatchString(word) {
		return false
	}
	vowels, capitals := 0, 0
	for _, letter := range word {
		if strings.ContainsRune("aeiouyAEIOUY", letter) {
			vowels++
		}
		if unicode.IsUpper(letter) {
			capitals++
		}
	}
	const tooShortToTell = 10
	clustered := len(strings.Join(consonants.FindAllString(word, -1), ""))
	return capitals*3 <= len(word) && (len(word) <= tooShortToTell || vowels*5 >= len(word) && clustered*5 <= len(word)*2)
}

// isPlain reports whether a part is a word or a number, or too short to hold a secret.
func (p part) isPlain() bool {
	const tiny, longestNumber = 3, 20
	return len(p.text) <= tiny || len(p.text) <= longestNumber && isDigits(p.text) ||
		p.isWord() || measuredShape.MatchString(p.text)
}

// isRandom reports whether a part could belong to a secret. A UUID is taken for an id, and "xxxx…" for padding.
func (p part) isRandom() bool {
	isPadding := len(p.text) > targetLimit && len(slices.Compact([]byte(p.text))) <= 3
	return !p.isPlain() && !isPadding && !strings.Contains(p.text, "-")
}

// endsToken reports whether a part is so plainly a word that no token would hold it by chance.
func (p part) endsToken() bool {
	const shortest = 4
	rest := p.text[1:]
	return len(p.text) >= shortest && rest == strings.ToLower(rest) && p.isWord()
}

// weight says how much a part counts toward the limit of its token.
func (p part) weight() float64 {
	const keyDigits, perHexDigit = 32, float64(targetLimit) / 24
	switch {
	case !p.isRandom() && p.text == strings.ToLower(p.text): // a prefix such as "cus", or a number
		return 0
	case len(p.text) < keyDigits && strings.Trim(p.text, "0123456789abcdefABCDEF") == "":
		return perHexDigit * float64(len(p.text))
	}
	return float64(len(p.text))
}

// IsPlain reports whether a text is made of words and numbers alone.
func IsPlain(text string) bool {
	return !slices.ContainsFunc(partsOf(text), func(p part) bool { return !p.isPlain() })
}

var simpleShape = regexp.MustCompile(`^[\w .,:/-]{0,10}$`)

// isSimple reports whether a value is a setting such as "orders", "eu-west-1" or "42". No other value is shown
// from where credentials usually stand.
func isSimple(value string) bool {
	const mostDigits = 5
	return simpleShape.MatchString(value) && IsPlain(value) && (len(value) <= mostDigits || !isDigits(value))
}

// findRandom finds card numbers, and the tokens that hold more random characters than the limit. A token is a run
// of parts, joined by the signs of base64 or a JWT, up to a word or a known id.
func (r *Redactor) findRandom(text string, limit int) []Span {
	spans := r.findCards(text)
	var token []part
	endToken := func() {
		weight := 0.0
		for _, p := range token {
			weight += p.weight()
		}
		if weight > float64(limit) && slices.ContainsFunc(token, part.isRandom) {
			spans = append(spans, Span{Start: token[0].start, End: token[len(token)-1].end()})
		}
		token = nil
	}
	for _, p := range partsOf(text) {
		if len(token) > 0 && strings.Trim(text[token[len(token)-1].end():p.start], "-_+/.~") != "" {
			endToken()
		}
		switch {
		case r.ids[p.text] || p.endsToken():
			endToken()
		case len(token) > 0 || p.weight() > 0:
			token = append(token, p)
		}
	}
	endToken()
	return spans
}

// cardShape starts with the digit of a card network, and so matches no Unix time.
var cardShape = regexp.MustCompile(`\b[2-6](\d{12,18}|\d{3}([ -]\d{4}){3}|\d{3}[ -]\d{6}[ -]\d{4,5})\b`)

func (r *Redactor) findCards(text string) []Span {
	var spans []Span
	for _, at := range cardShape.FindAllStringIndex(text, -1) {
		isFraction := at[0] > 1 && text[at[0]-1] == '.' && isDigits(text[at[0]-2:at[0]-1])
		if number := text[at[0]:at[1]]; passesLuhn(number) && !isFraction && !r.ids[number] {
			spans = append(spans, Span{at[0], at[1], "card"})
		}
	}
	return spans
}

// passesLuhn checks the last digit of a card number.
func passesLuhn(number string) bool {
	sum, position := 0, 0
	for _, character := range slices.Backward([]byte(number)) {
		if character == ' ' || character == '-' {
			continue
		}
		digit := int(character-'0') << (position % 2)
		sum += digit/10 + digit%10
		position++
	}
	return sum%10 == 0
}

func isDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

func isAlphanumeric(b byte) bool {
	return '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}

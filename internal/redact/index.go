package redact

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
)

// The lengths from which a piece of a secret is hidden.
const (
	// randomPiece is for a piece that looks random, and so does not appear by chance.
	randomPiece = 6
	// anyPiece is for words and numbers too.
	anyPiece = 12
)

// An index finds secrets, and pieces of them, with a few look-ups for each byte of a text.
type index struct {
	values set
	// short holds the secrets below anyPiece, which are found whole where they stand alone. Pieces are found
	// anywhere, and are stored folded. Both give the name of the secret.
	short, pieces map[string]string
}

func newIndex() index {
	return index{values: set{}, short: map[string]string{}, pieces: map[string]string{}}
}

func (x index) add(name, secret string) {
	if len(secret) < 2 || x.values[secret] {
		return
	}
	x.values[secret] = true
	for _, v := range viewsOf(secret) {
		x.addSpelling(name, v.text)
		if len(v.text) >= randomPiece {
			x.addPieces(name, hex.EncodeToString([]byte(v.text)), anyPiece)
			for _, encoded := range insideBase64(v.text) {
				x.addPieces(name, encoded, randomPiece)
			}
		}
	}
}

func (x index) addSpelling(name, secret string) {
	if len(secret) < anyPiece {
		x.short[secret] = name
		x.short[strings.ReplaceAll(secret, " ", "+")] = name
	}
	x.addPieces(name, secret, anyPiece)
	for _, p := range partsOf(secret) {
		if !p.isPlain() {
			x.addPieces(name, p.text, randomPiece)
		}
	}
}

func (x index) addPieces(name, text string, length int) {
	text = folded(text)
	for i := 0; i+length <= len(text); i++ {
		// A few digits would match amounts and times.
		if piece := text[i : i+length]; x.pieces[piece] == "" && (length == anyPiece || !isDigits(piece)) {
			x.pieces[piece] = name
		}
	}
}

// insideBase64 returns the three ways in which a secret appears in the base64 of a longer text, each without
// the characters at its ends that also depend on its neighbours.
func insideBase64(secret string) []string {
	var spellings []string
	for before := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, before), secret...))
		spellings = append(spellings, encoded[(before*8+5)/6:(before+len(secret))*8/6])
	}
	return spellings
}

// folded ignores letter case, the two alphabets of base64, and the + that a form writes for a space.
// It keeps every offset.
func folded(text string) string {
	bytes := []byte(text)
	for i, b := range bytes {
		switch {
		case 'A' <= b && b <= 'Z':
			bytes[i] += 'a' - 'A'
		case b == '+' || b == ' ':
			bytes[i] = '-'
		case b == '/':
			bytes[i] = '_'
		}
	}
	return string(bytes)
}

func (x index) find(text string) []Span {
	if len(x.values) == 0 {
		return nil
	}
	var spans []Span
	fold := folded(text)
	for start := range len(text) {
		for _, length := range []int{anyPiece, randomPiece} {
			if name, found := x.pieces[fold[start:min(start+length, len(fold))]]; found {
				spans = append(spans, Span{start, min(start+length, len(fold)), name})
			}
		}
		for end := start + 2; isEdge(text, start) && end < start+anyPiece && end <= len(text); end++ {
			if name, found := x.short[text[start:end]]; found && isEdge(text, end) {
				spans = append(spans, Span{start, end, name})
			}
		}
	}
	return spans
}

// isEdge reports whether an offset is not in the middle of a word.
func isEdge(text string, at int) bool {
	return at == 0 || at == len(text) || !isAlphanumeric(text[at-1]) || !isAlphanumeric(text[at])
}

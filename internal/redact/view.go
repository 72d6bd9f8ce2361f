package redact

import (
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"strings"
)

// A view is a text with some layers of escaping undone.
type view struct {
	text string
	// offsets holds, for each byte and for the end, its place in the original. It is nil in the original.
	offsets []int
}

// maxLayers covers a URL, in an HTML page, in a JSON string.
const maxLayers = 3

var escape = regexp.MustCompile(`(?i)%[0-9a-f]{2}|&#?\w{2,8};|\\(ud[89ab]\w\w\\u\w{4}|u[0-9a-f]{4}|["\\/nrt])`)

// viewsOf returns the original text, and a further view for each layer of URL, HTML or JSON escaping.
func viewsOf(text string) []view {
	views := []view{{text: text}}
	for range maxLayers {
		last := views[len(views)-1]
		if !strings.ContainsAny(last.text, `%&\`) {
			break
		}
		next := last.unescaped()
		if next.text == last.text {
			break
		}
		views = append(views, next)
	}
	return views
}

func unescaped(text string) string {
	views := viewsOf(text)
	return views[len(views)-1].text
}

func (v view) unescaped() view {
	var text strings.Builder
	offsets := make([]int, 0, len(v.text)+1)
	done := 0
	copyUpTo := func(end int) {
		for ; done < end; done++ {
			text.WriteByte(v.text[done])
			offsets = append(offsets, v.offset(done))
		}
	}
	for _, at := range escape.FindAllStringIndex(v.text, -1) {
		copyUpTo(at[0])
		if plain := unescape(v.text[at[0]:at[1]]); plain != v.text[at[0]:at[1]] {
			text.WriteString(plain)
			for range len(plain) {
				offsets = append(offsets, v.offset(at[0]))
			}
			done = at[1]
		}
	}
	copyUpTo(len(v.text))
	return view{text.String(), append(offsets, v.offset(done))}
}

// unescape returns what one escape stands for, or the escape itself if it is not valid.
func unescape(escape string) string {
	plain := escape
	switch escape[0] {
	case '%':
		plain, _ = url.PathUnescape(escape) // the pattern admits only valid ones
	case '&':
		plain = html.UnescapeString(escape)
	default:
		_ = json.Unmarshal([]byte(`"`+escape+`"`), &plain) // a failure leaves it as it is
	}
	return plain
}

func (v view) offset(i int) int {
	if v.offsets == nil {
		return i
	}
	return v.offsets[i]
}

// inOriginal moves spans of the view to their places in the original text.
func (v view) inOriginal(spans []Span) []Span {
	for i, s := range spans {
		spans[i].Start, spans[i].End = v.offset(s.Start), v.offset(s.End)
	}
	return spans
}

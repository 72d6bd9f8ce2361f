package report

import (
	_ "embed"
	"io"
	"regexp"
	"strings"
	"text/template"

	"github.com/dustin/go-humanize/english"

	"github.com/idemspec/idemspec/suite"
)

//go:embed summary.md.tmpl
var markdownSource string

// Markdown writes a summary for a CI job or a pull request.
func Markdown(out io.Writer, report *suite.Report) error {
	summary, err := template.New("summary").Funcs(template.FuncMap{
		"outcome": outcomeOf, "gist": gist, "join": strings.Join,
		"cell": func(text string) string { return strings.ReplaceAll(markdownText(text), "|", `\|`) },
		"text": markdownText, "code": markdownCode, "fenced": markdownBlock, "plural": english.Plural,
	}).Parse(markdownSource)
	if err != nil {
		return err
	}
	return summary.Execute(out, outlineOf(report))
}

var (
	// markup also holds what starts a link or a mention with no brackets around it.
	markup    = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&#$@!]|:/|www\\.")
	backticks = regexp.MustCompile("`+")
)

// markdownText keeps a text as text. A word that could be read as markup becomes code.
func markdownText(text string) string {
	words := strings.Fields(text)
	for i, word := range words {
		if markup.MatchString(word) {
			words[i] = markdownCode(word)
		}
	}
	return strings.Join(words, " ")
}

func markdownCode(text string) string {
	fence := fenceFor(text, 1)
	if text = strings.Join(strings.Fields(text), " "); len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

func markdownBlock(text string) string {
	fence := fenceFor(text, 3)
	return fence + "text\n" + strings.TrimRight(text, "\n") + "\n" + fence
}

// fenceFor returns more backticks than text has in a row.
func fenceFor(text string, length int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		length = max(length, len(run)+1)
	}
	return strings.Repeat("`", length)
}

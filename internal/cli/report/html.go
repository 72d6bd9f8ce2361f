package report

import (
	"embed"
	"html/template"
	"io"

	"github.com/dustin/go-humanize/english"

	"github.com/idemspec/idemspec/suite"
)

//go:embed page.html.tmpl page.css
var pageFiles embed.FS

// HTML writes one page that loads nothing and runs no script.
func HTML(out io.Writer, report *suite.Report) error {
	page, err := template.New("page").Funcs(template.FuncMap{
		"outcome": outcomeOf, "gist": gist, "span": span, "plural": english.Plural, "races": timelinesOf,
		"request": requestText, "response": responseText, "answer": answerOf,
		"mark": func(o outcome) string { return marks[o] },
		"took": func(e suite.Exchange) string { return span(e.DoneMS - e.SentMS) },
	}).ParseFS(pageFiles, "*")
	if err != nil {
		return err
	}
	return page.ExecuteTemplate(out, "page.html.tmpl", outlineOf(report))
}

package report

import (
	"embed"
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/dustin/go-humanize/english"

	"github.com/idemspec/idemspec/suite"
)

//go:embed page*.html.tmpl page.css
var pageFiles embed.FS

// HTML writes one page that loads nothing and runs no script.
func HTML(out io.Writer, report *suite.Report) error {
	o := outlineOf(report)
	page, err := template.New("page").Funcs(template.FuncMap{
		"outcome": outcomeOf, "gist": gist, "span": span, "plural": english.Plural, "join": strings.Join,
		"races": timelinesOf, "sequence": sequenceOf, "request": requestText, "response": responseText,
		"took": func(e suite.Exchange) string { return span(e.DoneMS - e.SentMS) },
		"many": func() bool { return o.Many }, "areaNames": sync.OnceValue(o.AreaNames),
		// The races that many operations passed would be most of the page.
		"opens": func(r suite.Result) bool { return len(r.Findings)+len(r.Exchanges) > 0 && (!o.Many || r.Broken()) },
	}).ParseFS(pageFiles, "*")
	if err != nil {
		return err
	}
	return page.ExecuteTemplate(out, "page.html.tmpl", o)
}

package report

import (
	"encoding/json"
	"io"

	"github.com/idemspec/idemspec/suite"
)

// JSON writes the whole report.
func JSON(out io.Writer, report *suite.Report) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(report)
}

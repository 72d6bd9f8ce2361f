// Package openapi reads and writes parameters and forms in the styles of OpenAPI.
package openapi

import (
	"regexp"

	"github.com/idemspec/idemspec/internal/oasread"
)

var pathVariable = regexp.MustCompile(`\{([^{}/]+)\}`)

// Printable makes a document's text safe for one line of a terminal.
func Printable(text string) string { return oasread.Printable(text) }

package schemas

import (
	"errors"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

// formats are those that kin-openapi does not check by itself, or checks too slowly for a whole file.
var formats = map[string]openapi3.StringFormatValidator{
	"uuid":  openapi3.NewRegexpFormatValidator(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`),
	"email": openapi3.NewRegexpFormatValidator(`^.+@[^@]+$`),
	"uri":   openapi3.NewCallbackValidator(checkURI),
	"ipv4":  openapi3.NewIPValidator(true),
	"ipv6":  openapi3.NewIPValidator(false),
	"byte": openapi3.NewCallbackValidator(func(text string) error {
		if strings.Trim(strings.TrimRight(text, "=\r\n"), alphanumerics+"+/-_\r\n") != "" {
			return errors.New("it is not base64")
		}
		return nil
	}),
}

// checkURI asks for a scheme, more than slashes after it, and no space or control character.
func checkURI(text string) error {
	scheme, rest, _ := strings.Cut(text, ":")
	if scheme == "" || strings.Trim(scheme, alphanumerics+"+.-") != "" || strings.Trim(rest, "/") == "" ||
		strings.ContainsFunc(rest, func(r rune) bool { return r <= ' ' }) {
		return errors.New("it is no absolute URI")
	}
	return nil
}

// formatPrefix keeps these formats from a program that uses kin-openapi itself. They must be global, as a format that
// is given for one check turns kin-openapi's cache off.
const formatPrefix = "idemspec:"

func init() {
	for name, validator := range formats {
		openapi3.DefineStringFormatValidator(formatPrefix+name, validator)
	}
}

func formatName(format string) string {
	if formats[format] != nil {
		return formatPrefix + format
	}
	return format
}

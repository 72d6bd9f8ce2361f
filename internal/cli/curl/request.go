package curl

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/idemspec/idemspec/internal/media"
)

// A request collects what the options say.
type request struct {
	read    func(name string) ([]byte, error)
	mistake error

	urls                                      []string
	method, user                              string
	dataInQuery, globOff, pathAsIs, onlyHTTP1 bool
	// headers are those of -H. Each takes the place of any that another option implies.
	headers, implied []header
	data             []datum
	parts            []Part
	passed           []Flag
}

type header struct {
	name, value string
	// isRemoved is set for "Name:", which tells curl to leave the header out.
	isRemoved bool
}

func (r *request) pass(name, value string) error {
	r.passed = append(r.passed, Flag{name, value})
	return nil
}

func (r *request) setTimeout(text string) error {
	seconds, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || seconds < 0:
		return errors.New("it takes a number of seconds")
	case seconds == 0: // no limit, as Postman writes by default
		return nil
	}
	return r.pass("timeout", text+"s")
}

func (r *request) addHeader(line string) error {
	name, value, hasColon := strings.Cut(line, ":")
	switch value = strings.TrimSpace(value); {
	case strings.HasPrefix(line, "@"):
		return errors.New("a file of headers is not supported; give each with its own -H")
	case hasColon:
		r.headers = append(r.headers, header{name, value, value == ""})
	case strings.HasSuffix(line, ";"):
		r.headers = append(r.headers, header{name: strings.TrimSuffix(line, ";")})
	case line != "":
		return errors.New("write a header as 'Name: value', or as 'Name;' if it is empty")
	}
	return nil
}

func (r *request) imply(name, value string) error {
	r.implied = append(slices.DeleteFunc(r.implied, named(name)), header{name, value, value == ""})
	return nil
}

func (r *request) addCookie(cookie string) error {
	switch earlier := slices.IndexFunc(r.implied, named("Cookie")); {
	case cookie == "":
		return nil
	case !strings.Contains(cookie, "="):
		return errors.New("a file of cookies is not supported; give them as 'name=value; name=value'")
	case earlier >= 0:
		cookie = r.implied[earlier].value + "; " + cookie
	}
	return r.imply("Cookie", cookie)
}

func named(name string) func(header) bool {
	return func(h header) bool { return strings.EqualFold(h.name, name) }
}

// flags returns the request as flags, the URL first.
func (r *request) flags() ([]Flag, error) {
	address, err := r.address()
	if err != nil {
		return nil, err
	}
	if r.method != strings.ToUpper(r.method) {
		return nil, errors.New("--request: write the method in capitals")
	}
	method, body := http.MethodPost, []Flag(nil)
	switch {
	case r.data != nil && r.parts != nil:
		err = errors.New("give the body with -d or with -F, not both")
	case r.parts != nil:
		body, err = r.formFlags()
	case r.data == nil:
		method = http.MethodGet
	case r.dataInQuery:
		method = http.MethodGet
		address, err = r.withDataInQuery(address)
	default:
		body, err = r.dataFlags()
	}
	if err != nil {
		return nil, err
	}
	flags := []Flag{{"url", address}}
	if method = cmp.Or(r.method, method); method != http.MethodPost {
		flags = append(flags, Flag{"request", method})
	}
	headers, err := r.headerFlags()
	return slices.Concat(flags, headers, body, r.passed), err
}

// allHeaders returns those of -H, and those that they leave of the implied ones.
func (r *request) allHeaders() []header {
	isReplaced := func(h header) bool { return slices.ContainsFunc(r.headers, named(h.name)) }
	return slices.Concat(r.headers, slices.DeleteFunc(slices.Clone(r.implied), isReplaced))
}

func (r *request) contentType() string {
	headers := r.allHeaders()
	if i := slices.IndexFunc(headers, named("Content-Type")); i >= 0 {
		return media.Bare(headers[i].value)
	}
	return ""
}

func (r *request) headerFlags() (flags []Flag, err error) {
	headers := r.allHeaders()
	for _, h := range headers {
		switch name := http.CanonicalHeaderKey(h.name); {
		case name == "Content-Length" || name == "Accept-Encoding" || name == "Connection" || name == "Expect":
			// The suite sets these for each request.
		case name == "Content-Type" && r.parts != nil: // it comes with the form, and its boundary
		case h.value != "":
			flags = append(flags, Flag{"header", h.name + ": " + h.value})
		case name == "Host" || name == "Content-Type" && r.data != nil || name == "Accept" && h.isRemoved:
			return nil, fmt.Errorf("--header: the suite always sends %s; give it a value, or remove that -H", name)
		case !h.isRemoved || name == "User-Agent": // an empty one is not sent
			flags = append(flags, Flag{"header", h.name + ";"})
		}
	}
	if r.user != "" && !slices.ContainsFunc(headers, named("Authorization")) {
		flags = append(flags, Flag{"user", r.user})
	}
	return flags, nil
}

var (
	hasScheme = regexp.MustCompile(`^\w+://`)
	// notAGlob matches the brackets that curl sends as they are, and our own placeholders.
	notAGlob    = regexp.MustCompile(`\\[][{}]|\[\]|^\w+://(.*@)?\[[^/]*\]|` + placeholder.String())
	placeholder = regexp.MustCompile(`\{\{(unique|uuid|number)\}\}`)
	escapedGlob = regexp.MustCompile(`\\([][{}])`)
	dotSegment  = regexp.MustCompile(`^[^?]*/\.\.?(/|\?|$)`)
)

func (r *request) address() (string, error) {
	switch {
	case len(r.urls) == 0:
		return "", errors.New("the line has no URL")
	case len(r.urls) > 1:
		return "", errors.New("the line has more than one URL; give one request, with quotes around each value " +
			"that holds a space, and nothing after the \\ that ends a line")
	}
	address, _, _ := strings.Cut(r.urls[0], "#")
	if !hasScheme.MatchString(address) {
		address = "http://" + address
	}
	switch {
	case strings.Contains(address, " "):
		return "", errors.New("the URL holds a space; write it as %20")
	case r.onlyHTTP1 && strings.HasPrefix(address, "https:"):
		return "", errors.New("--http1.1: over TLS the suite lets the server choose the protocol; remove the option")
	case r.globOff:
	case strings.ContainsAny(notAGlob.ReplaceAllString(address, ""), "[]{}"):
		return "", errors.New("curl would expand the brackets in the URL; add --globoff to send them as they are")
	default:
		address = escapedGlob.ReplaceAllString(address, "$1")
	}
	if parsed, err := url.Parse(address); err == nil && !r.pathAsIs && dotSegment.MatchString(address) {
		address = parsed.ResolveReference(parsed).String()
	}
	return address, nil
}

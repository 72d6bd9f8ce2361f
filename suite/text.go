package suite

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/idemspec/idemspec/suite/internal/wire"
)

// String returns the result as a block of text: what was expected, what came, why, and how to see it again.
func (r Result) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s %s   %s", strings.ToUpper(string(r.Status)), r.ID, r.Requirement)
	row := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&text, "\n  %-9s %s", name, value)
		}
	}
	for _, finding := range r.Findings {
		row("for", finding.Subject)
		row("expected", finding.Expected)
		row("got", finding.Got)
	}
	row("note", r.Message)
	row("follows", r.CausedBy)
	row("known", r.Known)
	row("usually", r.Usually)
	row("again", r.Again)
	return text.String()
}

// String sums the target up in a line.
func (r TargetReport) String() string {
	parts := []string{fmt.Sprintf("%s: %d executions", r.Name, r.Executions)}
	if r.Witness != "" {
		parts = append(parts, "told apart by "+r.Witness)
	}
	if len(r.Untested) > 0 {
		parts = append(parts, "untested: "+strings.Join(r.Untested, ", "))
	}
	return strings.Join(append(parts, r.Notes...), "; ")
}

// describe tells an answer in one line.
func (s *session) describe(x *exchange) string {
	status := strings.TrimSpace(fmt.Sprint(x.Status, " ", http.StatusText(x.Status)))
	switch body := s.excerpt(x.Response, 160); {
	case !x.answered():
		return "no answer: " + x.Err.Error() + cureFor(x.Err)
	case x.succeeded() && len(x.marks) > 0:
		return fmt.Sprintf("%s, execution %s", status, x.marks)
	case x.MediaType() == "text/html":
		return status + " with an HTML page"
	case x.Status/100 == 3:
		return fmt.Sprintf("%s to %s (redirects are not followed)", status, x.Header.Get("Location"))
	case body != "":
		return status + ": " + strings.Join(strings.Fields(body), " ")
	}
	return status
}

func cureFor(err error) string {
	switch _, isUntrusted := errors.AsType[x509.UnknownAuthorityError](err); {
	case errors.Is(err, wire.ErrTimeout):
		return "; if the target is only slow, raise --timeout"
	case isUntrusted:
		return "; name its CA with --cacert"
	case strings.Contains(err.Error(), "remote error: tls:") && strings.Contains(err.Error(), "certificate"):
		return "; give a client certificate with --cert and --key"
	}
	return ""
}

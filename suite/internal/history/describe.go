package history

import (
	"crypto/x509"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// String tells the answer in one line.
func (x *Exchange) String() string {
	status := strings.TrimSpace(fmt.Sprint(x.SentStatus(), " ", http.StatusText(x.SentStatus())))
	switch {
	case !x.Answered():
		return "no answer: " + x.Err.Error() + x.cure()
	case x.Succeeded() && len(x.Marks) > 0:
		return fmt.Sprintf("%s, execution %s", status, x.Marks)
	case x.SuccessStatus != 0:
		return status + " with an error: " + x.Excerpt()
	case x.MediaType() == "text/html":
		return status + " with an HTML page"
	case x.Status/100 == 3:
		return fmt.Sprintf("%s to %s (redirects are not followed)", status, x.Header.Get("Location"))
	case len(x.Body) > 0:
		return status + ": " + x.Excerpt()
	}
	return status
}

// Excerpt returns the start of the answer's body on one line, without secrets.
func (x *Exchange) Excerpt() string {
	const length = 160
	return strings.Join(strings.Fields(x.API.Redactor.Excerpt(string(x.Body), length)), " ")
}

func (x *Exchange) cure() string {
	_, isUntrusted := errors.AsType[x509.UnknownAuthorityError](x.Err)
	switch text := x.Err.Error(); {
	case x.TimedOut():
		return "; if the target is only slow, raise --timeout"
	case isUntrusted:
		return "; name its CA with --cacert"
	case strings.Contains(text, "remote error: tls:") && strings.Contains(text, "certificate"):
		return "; give a client certificate with --cert and --key"
	}
	return ""
}

// List joins items as a sentence does, and counts those past the first few.
func List(most int, items []string) string {
	if len(items) > most {
		items = append(items[:most:most], fmt.Sprintf("%d more", len(items)-most))
	}
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// Roughly words a duration in about two figures.
func Roughly(duration time.Duration) string {
	milliseconds := duration.Seconds() * 1000
	switch {
	case duration < time.Millisecond/10:
		return fmt.Sprintf("%.2f ms", milliseconds)
	case duration < time.Second/2:
		return fmt.Sprintf("%.1f ms", milliseconds)
	case duration < time.Minute:
		return duration.Round(time.Second / 10).String()
	}
	return strings.TrimSuffix(strings.Replace(duration.Round(time.Minute).String(), "h0m", "h", 1), "0s")
}

// Number spells a value without floating-point dust, and without the sign of a negative zero.
func Number(value float64) string {
	return strconv.FormatFloat(math.Round(value*1e6)/1e6+0, 'f', -1, 64)
}

package cli

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"al.essio.dev/pkg/shellescape"
	"github.com/google/uuid"

	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/spec"
)

const (
	listedOperations = 8
	longestSample    = 1000
)

// A startNotice says what was found, and what to try first.
type startNotice struct {
	base, store, fault string
	instant            bool
}

func (n startNotice) text(server *mockserver.Server, document *spec.Document) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Store:       %s\n", n.store)
	if n.fault != "" {
		fmt.Fprintf(&text, "Seeded fault %s\n", n.fault)
	}
	fmt.Fprintf(&text, "\n%s", summaryOf(document))

	keyed := document.Keyed()
	if len(keyed) == 0 {
		text.WriteString("No operation declares a key. To give every POST one, add --profile core or another profile.\n")
	}
	slices.SortStableFunc(keyed, func(a, b *spec.Operation) int { return rankAsExample(a) - rankAsExample(b) })
	for _, operation := range keyed[:min(len(keyed), listedOperations)] {
		request, err := server.Sample(operation.ID, uuid.NewString())
		if err == nil && request.ContentLength <= longestSample {
			fmt.Fprintf(&text, "\nSend this twice, and the second is a replay:\n  %s\n", curlOf(request, n.base))
			break
		}
	}
	if n.instant && len(keyed) > 0 {
		text.WriteString("\nExecutions are instant. To catch a duplicate in flight, add --latency 1s.\n")
	}
	return text.String() + "\n"
}

// rankAsExample is lowest for the operation that is easiest to try with curl.
func rankAsExample(operation *spec.Operation) int {
	switch {
	case operation.ID == "createOrder": // the other bundled APIs answer with images and PDFs
		return 0
	case !strings.Contains(operation.Path, "{"):
		return 1
	}
	return 2
}

func summaryOf(document *spec.Document) string {
	var text strings.Builder
	keyed := document.Keyed()
	fmt.Fprintf(&text, "%s: %d of %d operations take a key\n", document.Title, len(keyed), len(document.Operations))
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, operation := range keyed[:min(len(keyed), listedOperations)] {
		contract, need := operation.Contract, "optional"
		if contract.Key.Missing == spec.MissingRejected {
			need = "required"
		}
		fmt.Fprintf(table, "  %s %s\t%s %s, %s\tprofile %s\n",
			operation.Method, visible(operation.Path), contract.Key.In, visible(contract.Key.Name), need, contract.Profile)
	}
	_ = table.Flush() // a builder takes every write
	if more := len(keyed) - listedOperations; more > 0 {
		fmt.Fprintf(&text, "  and %d more\n", more)
	}
	for _, warning := range document.Warnings {
		fmt.Fprintf(&text, "warning: %s\n", warning)
	}
	return text.String()
}

func curlOf(request *http.Request, base string) string {
	lines := []string{"curl -i " + shellescape.Quote(base+request.URL.RequestURI())}
	if request.Method != http.MethodPost || request.ContentLength == 0 {
		lines[0] += " -X " + shellescape.Quote(request.Method)
	}
	for _, name := range slices.Sorted(maps.Keys(request.Header)) {
		lines = append(lines, "-H "+shellescape.Quote(name+": "+request.Header.Get(name)))
	}
	if body, _ := io.ReadAll(request.Body); len(body) > 0 { // it is in memory
		lines = append(lines, "--data-raw "+shellescape.Quote(string(body)))
	}
	return visible(strings.Join(lines, " \\\n    "))
}

// visible keeps a document's text from driving the terminal.
func visible(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\r' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

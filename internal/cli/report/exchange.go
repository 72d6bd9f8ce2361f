package report

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/suite"
)

func requestText(e suite.Exchange) string {
	return message(e.Method+" "+e.URL, e.RequestHeader, e.RequestBody)
}

func responseText(e suite.Exchange) string {
	var parts []string
	if e.Status != 0 {
		status := fmt.Sprint(e.Status, " ", http.StatusText(e.Status))
		parts = append(parts, message(status, e.ResponseHeader, e.ResponseBody))
	}
	if e.Cut != "" {
		parts = append(parts, "(connection cut: "+e.Cut+")")
	}
	if e.Error != "" {
		parts = append(parts, "("+e.Error+")")
	}
	return strings.Join(parts, "\n")
}

func message(firstLine string, header http.Header, body string) string {
	lines := []string{firstLine}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			lines = append(lines, name+": "+value)
		}
	}
	return strings.TrimSpace(strings.Join(append(lines, "", body), "\n"))
}

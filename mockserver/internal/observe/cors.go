package observe

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/mockserver/internal/observe/control"
)

// origins are the sites whose pages may call the API, beside those on loopback.
type origins []string

func parseOrigins(texts []string) (origins, error) {
	var parsed origins
	for _, text := range texts {
		origin := strings.ToLower(strings.TrimSuffix(strings.TrimSpace(text), "/"))
		if origin != "*" && origin != "null" {
			site, err := url.Parse(origin)
			if err != nil || site.Host == "" || origin != site.Scheme+"://"+site.Host || strings.Contains(origin, "*") {
				return nil, fmt.Errorf("%q is no origin: write one such as https://app.example.com, or * for any", text)
			}
			// Browsers leave a default port out.
			origin = strings.TrimSuffix(origin, map[string]string{"http": ":80", "https": ":443"}[site.Scheme])
		}
		parsed = append(parsed, origin)
	}
	return parsed, nil
}

// allowed returns the origin of a request, if it has one that may call.
func (o origins) allowed(r *http.Request) string {
	origin := r.Header.Get("Origin")
	_, host, _ := strings.Cut(origin, "://")
	if origin != "" && (control.IsLoopback(host) || slices.Contains(o, origin) || slices.Contains(o, "*")) {
		return origin
	}
	return ""
}

func isPreflight(r *http.Request) bool {
	return r.Method == http.MethodOptions && r.Header.Get("Origin") != "" &&
		r.Header.Get("Access-Control-Request-Method") != ""
}

// answerPreflight allows whatever an allowed origin asks for.
func answerPreflight(w http.ResponseWriter, r *http.Request, origin string) {
	header := w.Header()
	header.Add("Vary", "Origin, Access-Control-Request-Method, Access-Control-Request-Headers")
	if origin == "" {
		http.Error(w, "This origin is not allowed. Allow it with --allow-origin.", http.StatusForbidden)
		return
	}
	allowOrigin(header, origin)
	header.Set("Access-Control-Allow-Methods", r.Header.Get("Access-Control-Request-Method"))
	header["Access-Control-Allow-Headers"] = r.Header.Values("Access-Control-Request-Headers")
	header.Set("Access-Control-Allow-Private-Network", "true")
	header.Set("Access-Control-Max-Age", "600")
	w.WriteHeader(http.StatusNoContent)
}

func allowOrigin(header http.Header, origin string) {
	header.Set("Access-Control-Allow-Origin", origin)
	header.Set("Access-Control-Allow-Credentials", "true")
}

// share lets the calling page read an answer with all its headers. With credentials "*" is no wildcard, so each
// header is named.
func (o origins) share(header http.Header, r *http.Request) {
	if len(r.Header["Origin"]) == 0 {
		return
	}
	header.Add("Vary", "Origin")
	if origin := o.allowed(r); origin != "" {
		names := append(slices.Sorted(maps.Keys(header)), "Date") // the server adds Date later
		header.Set("Access-Control-Expose-Headers", strings.Join(names, ", "))
		allowOrigin(header, origin)
	}
}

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

// IsPreflight reports whether a browser is asking if it may send a request.
func IsPreflight(r *http.Request) bool {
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

// IsShared reports whether an answer's headers let the calling page read it.
func IsShared(header http.Header, r *http.Request) bool {
	allowed := header.Get("Access-Control-Allow-Origin")
	return allowed == "*" || allowed != "" && allowed == r.Header.Get("Origin")
}

// AllowsOrigin reports whether the calling page is on loopback, or among the configured origins.
func (x *Exchange) AllowsOrigin() bool { return x.observer.origins.allowed(x.Event.Request) != "" }

// AnswerPreflight answers a preflight that the handler has no answer of its own for.
func (x *Exchange) AnswerPreflight() {
	answerPreflight(x, x.Event.Request, x.observer.origins.allowed(x.Event.Request))
}

// share lets the calling page read an answer with all its headers, unless the handler has seen to CORS itself.
// With credentials "*" is no wildcard, so each header is named.
func (o origins) share(header http.Header, r *http.Request) {
	if len(r.Header["Origin"]) == 0 || IsShared(header, r) {
		return
	}
	header.Add("Vary", "Origin")
	if origin := o.allowed(r); origin != "" {
		names := append(slices.Sorted(maps.Keys(header)), "Date") // the server adds Date later
		header.Set("Access-Control-Expose-Headers", strings.Join(names, ", "))
		allowOrigin(header, origin)
	}
}

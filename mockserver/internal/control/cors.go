package control

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// origins are the sites whose pages may call the mocked API, beside those on loopback.
type origins []string

func parseOrigins(texts []string) (origins, error) {
	var parsed origins
	for _, text := range texts {
		origin := strings.ToLower(strings.TrimSuffix(strings.TrimSpace(text), "/"))
		if origin != "*" && origin != "null" {
			site, err := url.Parse(origin)
			if err != nil || site.Host == "" || origin != site.Scheme+"://"+site.Host || strings.Contains(origin, "*") {
				return nil, fmt.Errorf("%q is no origin: write scheme and host, such as https://app.example.com, or * for any", text)
			}
			// Browsers leave a default port out.
			origin = strings.TrimSuffix(origin, map[string]string{"http": ":80", "https": ":443"}[site.Scheme])
		}
		parsed = append(parsed, origin)
	}
	return parsed, nil
}

func (o origins) allow(origin string) bool {
	_, host, _ := strings.Cut(origin, "://")
	return isLoopback(host) || slices.Contains(o, origin) || slices.Contains(o, "*")
}

// open adds CORS to a handler. With credentials "*" is no wildcard, so every header is named.
func (o origins) open(api http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if len(r.Header["Origin"]) == 0 {
			api.ServeHTTP(w, r)
			return
		}
		origin, header := r.Header.Get("Origin"), w.Header()
		method := r.Header.Get("Access-Control-Request-Method")
		isPreflight := r.Method == http.MethodOptions && method != ""
		header.Add("Vary", "Origin")
		if !o.allow(origin) {
			if isPreflight {
				http.Error(w, "This origin may not call the mock. Allow it with --allow-origin.", http.StatusForbidden)
			} else {
				api.ServeHTTP(w, r)
			}
			return
		}
		header.Set("Access-Control-Allow-Origin", origin)
		header.Set("Access-Control-Allow-Credentials", "true")
		if !isPreflight {
			api.ServeHTTP(&exposer{ResponseWriter: w}, r)
			return
		}
		header.Add("Vary", "Access-Control-Request-Method, Access-Control-Request-Headers")
		header.Set("Access-Control-Allow-Methods", method)
		header["Access-Control-Allow-Headers"] = r.Header.Values("Access-Control-Request-Headers")
		header.Set("Access-Control-Allow-Private-Network", "true")
		header.Set("Access-Control-Max-Age", "600")
		w.WriteHeader(http.StatusNoContent)
	})
}

// An exposer lets the calling page read whichever headers the response turns out to have.
type exposer struct {
	http.ResponseWriter
	exposed bool
}

func (e *exposer) WriteHeader(status int) {
	e.expose()
	e.ResponseWriter.WriteHeader(status)
}

func (e *exposer) Write(body []byte) (int, error) {
	e.expose()
	return e.ResponseWriter.Write(body)
}

// Unwrap serves [http.ResponseController].
func (e *exposer) Unwrap() http.ResponseWriter { return e.ResponseWriter }

func (e *exposer) expose() {
	if e.exposed {
		return
	}
	e.exposed = true
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(e.Header())), func(name string) bool {
		return name == "Date" || strings.HasPrefix(name, "Access-Control-")
	})
	// The server adds Date later.
	e.Header().Set("Access-Control-Expose-Headers", strings.Join(append(names, "Date"), ", "))
}

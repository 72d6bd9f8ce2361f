package control

import (
	"embed"
	"net/http"
	"path"

	"github.com/gorilla/mux"
)

//go:embed dashboard/*.html dashboard/*.css dashboard/*.js dashboard/*.svg openapi.yaml
var files embed.FS

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// mediaTypes does not ask the system, which on Windows may call a script text/plain.
var mediaTypes = map[string]string{
	".html": "text/html", ".css": "text/css", ".js": "text/javascript",
	".svg": "image/svg+xml", ".yaml": "application/yaml",
}

// addFiles serves the dashboard and the description of the controls. They hold no data, and need no token.
func addFiles(router *mux.Router) {
	add := func(route, name string) {
		router.HandleFunc(Prefix+route, func(w http.ResponseWriter, _ *http.Request) {
			content, _ := files.ReadFile(name) // it is embedded
			w.Header().Set("Content-Type", mediaTypes[path.Ext(name)]+"; charset=utf-8")
			w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
			w.Header().Set("X-Content-Type-Options", "nosniff")
			w.Header().Set("Cache-Control", "no-cache")
			_, _ = w.Write(content) // fails only if the caller has left
		}).Methods(http.MethodGet, http.MethodHead)
	}
	add("", "dashboard/index.html")
	add("openapi.yaml", "openapi.yaml")
	assets, _ := files.ReadDir("dashboard") // it is embedded
	for _, asset := range assets {
		add(asset.Name(), "dashboard/"+asset.Name())
	}
}

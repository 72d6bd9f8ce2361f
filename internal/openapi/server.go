package openapi

import (
	"slices"
	"strings"
)

// maxServerURLs bounds the URLs that the variables of one server give.
const maxServerURLs = 256

// basePaths returns the paths of the servers of the first holder that has any. The root is not among them.
func (r *reader) basePaths(holders ...place) (paths []string) {
	var urls []string
	if base := r.root.at("basePath").text(); r.swagger && base != "" {
		urls = []string{"/" + strings.TrimPrefix(base, "/")}
	}
	for i := 0; i < len(holders) && urls == nil; i++ {
		for _, server := range holders[i].at("servers").items() {
			urls = append(urls, serverURLs(server)...)
		}
	}
	for _, address := range urls {
		if base := basePath(address); base != "" && !slices.Contains(paths, base) {
			paths = append(paths, base)
		}
	}
	return paths
}

// serverURLs returns a server's URL with its defaults, and then with the other values of its variables. Those at the
// end of the URL change first, as they are in its path.
func serverURLs(server place) []string {
	urls := []string{server.at("url").text()}
	for _, name := range pathVariable.FindAllStringSubmatch(urls[0], -1) {
		variable := server.at("variables").at(name[1])
		if !variable.exists() {
			continue
		}
		var filled []string
		for _, address := range urls {
			for _, value := range append([]string{variable.at("default").text()}, variable.at("enum").texts()...) {
				filled = append(filled, strings.Replace(address, name[0], value, 1))
			}
		}
		urls = filled[:min(len(filled), maxServerURLs)]
	}
	return urls
}

// basePath returns the path of a server's URL, which may lack its scheme or have a variable for its host.
func basePath(server string) string {
	server, _, _ = strings.Cut(server, "?")
	_, afterScheme, hasHost := strings.Cut(server, "//")
	if hasHost {
		server = afterScheme
	}
	if first, rest, _ := strings.Cut(server, "/"); hasHost || strings.ContainsAny(first, ".:{") {
		server = rest
	}
	if server = strings.Trim(server, "/"); server == "" || strings.ContainsAny(server, "{}") {
		return ""
	}
	return "/" + server
}

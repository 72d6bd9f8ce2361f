package proxy

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/mockserver/internal/observe"
)

const (
	requestHeaders = "Access-Control-Request-Headers"
	ourPrefix      = "Idemspec-"
)

// isOurs reports whether a header is for the proxy, and not for the upstream.
func isOurs(name string) bool {
	return len(name) > len(ourPrefix) && strings.EqualFold(name[:len(ourPrefix)], ourPrefix)
}

// askedFor returns the headers that a preflight asks for.
func askedFor(header http.Header) (ours, theirs []string) {
	for name := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(header[requestHeaders], ","), ",", " ")) {
		if isOurs(name) {
			ours = append(ours, name)
		} else {
			theirs = append(theirs, name)
		}
	}
	return ours, theirs
}

// askForTheirsOnly takes our headers out of a preflight, since the upstream will never be sent them.
func askForTheirsOnly(header http.Header) {
	if ours, theirs := askedFor(header); len(theirs) == 0 {
		header.Del(requestHeaders)
	} else if len(ours) > 0 {
		header.Set(requestHeaders, strings.Join(theirs, ","))
	}
}

// allowOurs adds our headers to an answer in which the upstream allows the origin. It reports whether it does.
func allowOurs(answer http.Header, preflight *http.Request) bool {
	if !observe.IsShared(answer, preflight) {
		return false
	}
	if ours, _ := askedFor(preflight.Header); len(ours) > 0 {
		answer.Add("Access-Control-Allow-Headers", strings.Join(ours, ", "))
	}
	return true
}

// localize makes the upstream's redirects and cookies work at the proxy's address.
func localize(header http.Header, upstream *url.URL, r *http.Request) {
	base := strings.TrimSuffix(upstream.EscapedPath(), "/")
	if location := header.Get("Location"); location != "" {
		header.Set("Location", localLocation(location, upstream, base, r))
	}
	for i, cookie := range header["Set-Cookie"] {
		header["Set-Cookie"][i] = localCookie(cookie, base, upstream.Scheme == "https" && r.TLS == nil)
	}
}

func localLocation(location string, upstream *url.URL, base string, r *http.Request) string {
	path, isAbsolute := strings.CutPrefix(location, upstream.Scheme+"://"+upstream.Host)
	rest, isBeneath := strings.CutPrefix(path, base+"/")
	switch {
	case !isBeneath || strings.HasPrefix(rest, "/"):
		return location
	case !isAbsolute:
		return "/" + rest
	case r.TLS != nil:
		return "https://" + r.Host + "/" + rest
	}
	return "http://" + r.Host + "/" + rest
}

// localCookie drops the attributes for which a client would refuse a cookie from the proxy, or not send it there.
func localCookie(cookie, base string, losesTLS bool) string {
	// Browsers take a secure cookie from loopback, and refuse these two kinds unless they are secure.
	lower := strings.ToLower(cookie)
	needsSecure := strings.HasPrefix(lower, "__") || strings.Contains(lower, "samesite=none")
	parts := strings.Split(cookie, ";")
	attributes := slices.DeleteFunc(parts[1:], func(attribute string) bool {
		name, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(attribute)), "=")
		return name == "domain" || name == "secure" && losesTLS && !needsSecure
	})
	for i, attribute := range attributes {
		name, path, _ := strings.Cut(attribute, "=")
		rest, isBeneath := strings.CutPrefix(path+"/", base+"/")
		if base != "" && isBeneath && strings.EqualFold(strings.TrimSpace(name), "path") {
			attributes[i] = name + "=/" + strings.TrimSuffix(rest, "/")
		}
	}
	return strings.Join(parts[:1+len(attributes)], ";")
}

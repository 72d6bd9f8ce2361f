package control

import (
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// guard keeps foreign pages and, without the token, other machines away from an endpoint.
func (c *controls) guard(next endpoint) endpoint {
	return func(r *http.Request) (any, error) {
		switch {
		case fromForeignPage(r):
			return nil, refuse(http.StatusForbidden,
				"only the dashboard may call the controls from a browser; call them from your test runner or with curl")
		case c.token != "" && !hasToken(r, c.token):
			return nil, refuse(http.StatusUnauthorized,
				"send the token that was printed at start-up, as Authorization: Bearer TOKEN")
		case c.token == "" && !IsLocal(r):
			return nil, refuse(http.StatusForbidden,
				"without a token the controls answer only on loopback; call 127.0.0.1 or localhost, or start it with --token")
		}
		return next(r)
	}
}

func fromForeignPage(r *http.Request) bool {
	// A browser that sends Sec-Fetch-Site knows best, also behind a proxy that rewrites Host.
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" {
		return site != "same-origin" && site != "none"
	}
	origin := r.Header.Get("Origin")
	_, host, _ := strings.Cut(origin, "://")
	return origin != "" && !strings.EqualFold(host, r.Host)
}

func hasToken(r *http.Request, token string) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(given), []byte(token)) == 1
}

// IsLocal reports whether a request is from loopback. It looks at Host too, since a foreign site can point its own
// name at 127.0.0.1.
func IsLocal(r *http.Request) bool {
	if _, overNetwork := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr); !overNetwork {
		return true
	}
	return IsLoopback(r.RemoteAddr) && IsLoopback(r.Host)
}

// IsLoopback reports whether an address or a name, with or without a port, is one of loopback.
func IsLoopback(hostAndPort string) bool {
	host := strings.ToLower((&url.URL{Host: hostAndPort}).Hostname())
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || host == "localhost" || strings.HasSuffix(host, ".localhost")
}

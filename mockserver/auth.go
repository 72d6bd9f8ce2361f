package mockserver

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
	"github.com/idemspec/idemspec/spec"
)

// A caller is the account to which a credential belongs.
type caller struct {
	account string
	revoked bool
	plan    Plan
}

// The names of accounts that are more than one credential start with a byte that no header can hold.
const (
	namedAccount = "\x00account "
	jwtSubject   = "\x00sub "
	anonymous    = "\x00anonymous"
)

// callers returns the credentials that are no account of their own.
func callers(accounts map[string]Account) map[string]caller {
	all := map[string]caller{
		"test-alice-1": {account: namedAccount + "alice"},
		"test-alice-2": {account: namedAccount + "alice"},
		"test-revoked": {revoked: true},
	}
	for name, account := range accounts {
		known := caller{namedAccount + name, account.Revoked, account.Plan}
		for credential, builtIn := range all {
			if builtIn.account == known.account {
				all[credential] = known
			}
		}
		for _, credential := range account.Credentials {
			all[credential] = known
		}
	}
	return all
}

func (s *Server) authenticate(r *seam.Request) *seam.Response {
	credential, missing := credentialOf(r)
	if missing != nil {
		return s.unauthorized(r, problem.NoCredential, "Send a credential "+placeOf(missing)+". Any will do, such as test-alice-1.")
	}
	who, known := s.callers[credential]
	if user, _, isPair := strings.Cut(credential, ":"); isPair && !known {
		who, known = s.callers[user]
	}
	if who.revoked {
		return s.unauthorized(r, problem.BadCredential, "The credential is revoked.")
	}
	if !known {
		who.account = accountOf(credential)
	}
	r.Credential, r.Account = credential, who.account

	if c := callOf(r); who.plan != (Plan{}) || s.config.Plan != (Plan{}) {
		c.plan = c.route.settings.resolve(who.plan).or(c.route.settings.resolve(s.config.Plan))
		c.plan.Burst = cmp.Or(c.plan.Burst, int(min(math.Ceil(c.plan.Rate), math.MaxInt32)))
	}
	return nil
}

// credentialOf returns the credential of the first way to authenticate that the request has whole,
// or else a scheme that it lacks.
func credentialOf(r *seam.Request) (credential string, missing *openapi3.SecurityScheme) {
	open := len(r.Operation.Security) == 0
	for _, way := range callOf(r).route.security {
		var lacking *openapi3.SecurityScheme
		credential = ""
		for _, scheme := range way {
			value := presented(scheme, r.HTTP)
			if value == "" {
				lacking = scheme
			}
			if credential != "" {
				credential += ":"
			}
			credential += value
		}
		if open = open || len(way) == 0; len(way) > 0 && lacking == nil {
			return credential, nil
		}
		missing = cmp.Or(missing, lacking)
	}
	if !open {
		return "", missing
	}
	// Many documents leave their security unsaid. Callers who say who they are stay apart all the same.
	_, token, _ := strings.Cut(r.HTTP.Header.Get("Authorization"), " ")
	return cmp.Or(token, r.HTTP.Header.Get("Authorization"), r.HTTP.Header.Get("X-Api-Key"), anonymous), nil
}

// securityOf returns an operation's ways to authenticate, with header names as net/http spells them.
func securityOf(operation *spec.Operation) (ways [][]*openapi3.SecurityScheme) {
	for _, way := range operation.Security {
		way = slices.Clone(way)
		for i, scheme := range way {
			if scheme.In == openapi3.ParameterInHeader {
				way[i] = new(*scheme)
				way[i].Name = http.CanonicalHeaderKey(scheme.Name)
			}
		}
		ways = append(ways, way)
	}
	return ways
}

func presented(scheme *openapi3.SecurityScheme, request *http.Request) string {
	switch {
	case scheme.In == openapi3.ParameterInQuery:
		return request.URL.Query().Get(scheme.Name)
	case scheme.In == openapi3.ParameterInCookie:
		if cookie, err := request.Cookie(scheme.Name); err == nil {
			return cookie.Value
		}
		return ""
	case scheme.Type == "apiKey":
		// Swagger 2 has no other way to declare a bearer token.
		return strings.TrimPrefix(first(request.Header[scheme.Name]), "Bearer ")
	case scheme.Type == "mutualTLS":
		return anonymous
	case scheme.Scheme == "basic":
		user, password, _ := request.BasicAuth()
		return strings.Trim(user+":"+password, ":")
	}
	kind, token, _ := strings.Cut(first(request.Header["Authorization"]), " ")
	if !strings.EqualFold(kind, cmp.Or(scheme.Scheme, "bearer")) {
		return ""
	}
	return strings.TrimSpace(token)
}

// wordOf returns what starts the Authorization header of a scheme.
func wordOf(scheme *openapi3.SecurityScheme) string {
	word := cmp.Or(scheme.Scheme, "bearer")
	return strings.ToUpper(word[:1]) + word[1:]
}

func placeOf(scheme *openapi3.SecurityScheme) string {
	if scheme.Type == "apiKey" {
		return "in the " + strings.Replace(scheme.In, "query", "query parameter", 1) + " " + scheme.Name
	}
	return "in the header Authorization, after the word " + wordOf(scheme)
}

// unauthorized has the challenge that a 401 needs. It never asks for Basic, at which a browser would show a dialog.
func (s *Server) unauthorized(r *seam.Request, kind problem.Kind, message string) *seam.Response {
	response := s.reject(r, kind, message)
	response.Header.Set("Www-Authenticate", `Bearer realm="idemspec"`)
	return response
}

// accountOf returns the subject of a JWT, whose signature is not checked, or else the credential.
func accountOf(credential string) string {
	if strings.Count(credential, ".") != 2 {
		return credential
	}
	var claims struct {
		Sub *json.RawMessage `json:"sub"`
	}
	payload, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(strings.Split(credential, ".")[1], "="))
	if err != nil || json.Unmarshal(payload, &claims) != nil || claims.Sub == nil {
		return credential
	}
	return jwtSubject + string(*claims.Sub)
}

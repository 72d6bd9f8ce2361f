package accounts

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

// Credential returns what a request presents for the first of an operation's ways to authenticate that it has in
// full. Its error says where a credential is missing.
func Credential(request *http.Request, ways [][]*openapi3.SecurityScheme) (string, error) {
	var missing *openapi3.SecurityScheme
	optional := len(ways) == 0
	for _, way := range ways {
		values := make([]string, len(way))
		for i, scheme := range way {
			values[i] = presented(scheme, request)
		}
		switch i := slices.Index(values, ""); {
		case len(way) == 0:
			optional = true
		case i < 0:
			return strings.Join(values, ":"), nil
		default:
			missing = cmp.Or(missing, way[i])
		}
	}
	switch {
	case optional:
		// Many documents declare no security. Callers who say who they are stay apart all the same.
		authorization := request.Header.Get("Authorization")
		_, token, _ := strings.Cut(authorization, " ")
		return cmp.Or(token, authorization, request.Header.Get("X-Api-Key"), anonymous), nil
	case missing.Type == "apiKey":
		return "", fmt.Errorf("in the %s %s", strings.Replace(missing.In, "query", "query parameter", 1), missing.Name)
	}
	return "", fmt.Errorf("in the header Authorization, after the word %s", wordOf(missing))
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
		return strings.TrimPrefix(request.Header.Get(scheme.Name), "Bearer ")
	case scheme.Type == "mutualTLS":
		return anonymous
	case scheme.Scheme == "basic":
		user, password, _ := request.BasicAuth()
		return strings.Trim(user+":"+password, ":")
	}
	kind, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	if !strings.EqualFold(kind, cmp.Or(scheme.Scheme, "bearer")) {
		return ""
	}
	return strings.TrimSpace(token)
}

// Present puts a credential where a scheme wants it.
func Present(request *http.Request, scheme *openapi3.SecurityScheme, credential string) {
	switch {
	case scheme.In == openapi3.ParameterInQuery:
		parameter := url.Values{scheme.Name: {credential}}.Encode()
		request.URL.RawQuery = strings.TrimPrefix(request.URL.RawQuery+"&"+parameter, "&")
	case scheme.In == openapi3.ParameterInCookie:
		request.AddCookie(&http.Cookie{Name: scheme.Name, Value: credential})
	case scheme.Type == "apiKey":
		request.Header.Set(scheme.Name, credential)
	case scheme.Scheme == "basic":
		request.SetBasicAuth(credential, "")
	default:
		request.Header.Set("Authorization", wordOf(scheme)+" "+credential)
	}
}

// wordOf returns what starts the Authorization header of a scheme.
func wordOf(scheme *openapi3.SecurityScheme) string {
	word := cmp.Or(scheme.Scheme, "bearer")
	return strings.ToUpper(word[:1]) + word[1:]
}

package redact

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// Add declares secrets.
func (r *Redactor) Add(secrets ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, secret := range secrets {
		r.addSecret("", secret)
	}
}

func (r *Redactor) addSecret(name, secret string) {
	secret = strings.TrimSpace(secret)
	r.given[secret] = true
	r.secrets.add(name, secret)
}

// Secrets lists the declared secrets, for [New].
func (r *Redactor) Secrets() []string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Sorted(maps.Keys(r.secrets.values))
}

// Allow declares values that may be shown though they look random: the keys that the suite made, and the ids of
// executions. A declared secret stays hidden, also within one of these.
func (r *Redactor) Allow(ids ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, id := range ids {
		r.ids[id] = true
		r.allowParts(id)
	}
}

func (r *Redactor) allowParts(text string) {
	for _, p := range partsOf(unescaped(text)) {
		if !p.isPlain() {
			r.ids[p.text] = true
		}
	}
}

// Reports show only the start of a body. A secret past these limits is still hidden by its name or its shape.
const maxRead, maxSecretBytes = 256 << 10, 16 << 10

// AddBody declares samples, or any other text of the user's, such as a command. What its names and shapes show to
// be secret is then hidden everywhere, and its ids may be shown.
func (r *Redactor) AddBody(bodies ...[]byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, body := range bodies {
		r.addText(string(body[:min(len(body), maxRead)]))
	}
}

func (r *Redactor) addText(text string) {
	spans, room := r.findEvident(viewsOf(text), userLimit), maxSecretBytes
	for _, s := range spans {
		secret := text[s.Start:min(s.End, s.Start+room)]
		r.addSecret(s.Name, secret)
		room -= len(secret)
	}
	r.allowParts(masked(text, spans))
}

var hostAndPath = regexp.MustCompile(`^(?:\w+://(?:[^/?#]*@)?)?([^?#]*)`)

// AddURL declares addresses, which may be relative, and names of operations. A login and a query are where secrets
// are. A host and a path say what is checked, so a header or a variable that only repeats them is no secret, if it
// is declared afterwards.
func (r *Redactor) AddURL(addresses ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, address := range addresses {
		r.addText(address)
		for _, p := range partsOf(hostAndPath.FindStringSubmatch(address)[1]) {
			r.addressParts[p.text] = true
		}
		for _, at := range login.FindAllStringSubmatch(address, -1) {
			user, _, _ := strings.Cut(at[1], ":")
			r.given[user] = true
		}
	}
}

// AddParams declares the parameters of an operation, like the fields of a sample.
func (r *Redactor) AddParams(params map[string]string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, value := range params {
		if placeholder.MatchString(value) {
			continue
		}
		r.addText(value)
		if SecretName(name) && !isSimple(value) || SecretField(name) {
			r.addSecret(name, value)
		}
	}
}

// placeholder matches a value that only stands for one of the suite's: {{unique}}, {{setup/key}}.
var placeholder = regexp.MustCompile(`^\{\{[^{}]+\}\}$`)

func (r *Redactor) inAddress(value string) bool {
	parts := partsOf(hostAndPath.FindStringSubmatch(value)[1])
	return len(parts) > 0 && !slices.ContainsFunc(parts, func(p part) bool { return !r.addressParts[p.text] })
}

// authScheme matches what stands before the credential in a header.
var authScheme = regexp.MustCompile(`(?i)^(bearer|basic|token|apikey|api-key|oauth|dpop)(\s+|$)`)

// CutScheme splits the value of a header into a scheme such as "Bearer ", which may be empty, and the rest.
func CutScheme(value string) (scheme, credential string) {
	scheme = authScheme.FindString(value)
	return scheme, value[len(scheme):]
}

// AddHeader declares headers. Since a credential can have any name, each value is a secret unless the header is a
// standard one, or the value is simple or repeats the address.
func (r *Redactor) AddHeader(headers ...http.Header) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, header := range headers {
		for name, values := range header {
			for _, value := range values {
				r.addHeader(name, strings.TrimSpace(value))
			}
		}
	}
}

func (r *Redactor) addHeader(name, value string) {
	scheme, credential := CutScheme(value)
	r.given[value] = true
	switch {
	case strings.EqualFold(name, "Referer") || strings.Contains(value, "{{"):
		r.addText(value) // a placeholder's value is declared when it is known
		return
	case standardHeader.MatchString(name):
		r.allowParts(value)
		return
	}
	r.addValue(name, credential, scheme != "", isSimple(credential))
	if user, password, isBasic := (&http.Request{Header: http.Header{"Authorization": {value}}}).BasicAuth(); isBasic {
		r.addSecret("password", password)
		r.addValue("api_user", user, isKey(user, password), true)
	}
	if strings.EqualFold(name, "Cookie") {
		for cookie := range strings.SplitSeq(value, ";") {
			cookieName, content, _ := strings.Cut(cookie, "=")
			content = strings.Trim(content, `" `)
			r.addValue(strings.TrimSpace(cookieName), content, false, isSimple(content))
		}
	} else if _, token, hasScheme := strings.Cut(credential, " "); hasScheme {
		r.addValue(name, token, false, IsPlain(token))
	}
}

var settingValue = regexp.MustCompile(`^(true|false|\d{1,5})$`)

// AddVariables declares the variables of the environment that a config file uses. Since that is how users keep a
// value out of the file, each is a secret, unless it is a small number or a switch, or repeats the address.
func (r *Redactor) AddVariables(variables map[string]string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, value := range variables {
		r.addValue(name, value, false, settingValue.MatchString(value))
	}
}

// addValue declares a value that stands where credentials do. It is a secret unless something speaks against it.
func (r *Redactor) addValue(name, value string, isCredential, isHarmless bool) {
	r.given[value] = true
	isAddress := strings.ContainsAny(value, "./") || IsPlain(value) || uuidShape.MatchString(value)
	switch {
	case isCredential || SecretName(name) && !strings.Contains(value, "://") || SecretField(name):
		r.addSecret(name, value)
	case isAddress && r.inAddress(value):
		// The ids of the address do not count here: a key in a path is often put in a variable.
		for _, s := range New().findEvident(viewsOf(value), targetLimit) {
			r.addSecret(name, value[s.Start:s.End])
		}
	case !isHarmless:
		r.addSecret(name, value)
	}
}

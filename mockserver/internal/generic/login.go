package generic

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/tidwall/gjson"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/mockserver/internal/accounts"
	"github.com/idemspec/idemspec/mockserver/internal/generic/template"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
	"github.com/idemspec/idemspec/spec"
)

const (
	// tokenLife is what a login says of its token. The mock takes one for ever. A browser's timer overflows at 25 days.
	tokenLife = 24 * time.Hour
	// maxClaim bounds a member of a user that a token carries, and maxClaims their number.
	maxClaim, maxClaims = 100, 20
)

var (
	isToken = among("token accesstoken refreshtoken idtoken authtoken jwt jwttoken sessiontoken bearertoken " +
		"access refresh sessionid key")
	isLoginWord = among("login signin authenticate authentication auth oauth oauth2 token refresh signup register")
)

func credentialCookies(document *spec.Document) (names []string) {
	for _, scheme := range document.OpenAPI.Components.SecuritySchemes {
		if scheme.Value.In == openapi3.ParameterInCookie {
			names = append(names, scheme.Value.Name)
		}
	}
	slices.Sort(names)
	return names
}

// logsIn reports whether an answer gives its caller a credential.
func (p *Plan) logsIn(a *answer) bool {
	cookie, err := http.ParseSetCookie(a.header.Get("Set-Cookie"))
	if err == nil && slices.Contains(p.api.cookies, cookie.Name) {
		return !isRemoval(cookie) && !p.isDeleter()
	}
	hasCookie := err == nil || len(p.api.cookies) > 0 && !p.Reads()
	if p.isLogin(a) {
		return hasCookie || hasToken(a.body, "", 0)
	}
	return namesSelf(p.operation.Path) && hasToken(a.body, "", 0)
}

// isLogin reports whether the operation is named as a login is, or takes a password where anyone may call.
func (p *Plan) isLogin(a *answer) bool {
	word := lastWord(p.operation.Path)
	if p.isDeleter() || p.address.isItem() || len(p.address.parents) > 0 {
		return false
	}
	request := schemas.PartOf(nil, p.requestShape(a, p.target()).schema, nil)
	if request.Find("password", "passwd", "pass", "granttype", "refreshtoken", "clientsecret") == "" {
		return isLoginWord(word)
	}
	isPublic := len(p.operation.Security) == 0 || len(p.operation.Security[0]) == 0
	return slices.ContainsFunc(append(schemas.Words(word), word), isLoginWord) || nounOf(word) == "session" ||
		isPublic && (!p.collection.isAddressed || nounOf(word) == "user")
}

func hasToken(p schemas.Part, name string, depth int) bool {
	if p.Object() == nil || depth > searchDepth {
		return isToken(name) && p.Type() == openapi3.TypeString
	}
	return slices.ContainsFunc(p.Names(), func(name string) bool { return hasToken(p.At(name), name, depth+1) })
}

// A login is who has logged in.
type login struct {
	*run
	// subject is the name of their account, and user is what is known of them.
	subject string
	user    map[string]any
	// users is the kind of the caller's own user, and may be nil.
	users *kind
}

// logIn puts new tokens into an answer. It returns the body, which is nil if that is the answer's fixed one.
func (r *Responder) logIn(x *run, header http.Header, body []byte) []byte {
	l := r.newLogin(x)
	cookie, err := http.ParseSetCookie(header.Get("Set-Cookie"))
	cookies := r.plan.api.cookies
	if err != nil || len(cookies) > 0 && !slices.Contains(cookies, cookie.Name) {
		cookie = &http.Cookie{Path: "/", HttpOnly: true, Name: cmp.Or(cookies...)}
	}
	if cookie.Value = l.token("cookie"); cookie.Name != "" {
		header.Set("Set-Cookie", cookie.String())
	}
	if r.body.Object() == nil {
		return body
	}
	whole := r.body
	if body != nil {
		whole = schemas.ParsePart(body, r.body.Schema)
	}
	whole.Value = l.fill(whole, 0)
	return whole.JSON()
}

func (r *Responder) newLogin(x *run) login {
	l, fields := login{run: x, users: r.plan.api.users(), user: map[string]any{}}, r.fieldsIn(x)
	given := schemas.Part{Value: fields}
	name, _ := fields[given.Find(loginNames...)].(string)
	// A refresh has no name, but an earlier token.
	for _, value := range append(slices.Collect(maps.Values(fields)), x.Credential) {
		claims := gjson.ParseBytes(accounts.Claims(schemas.Text(value)))
		if subject := claims.Get("sub").String(); subject != "" && (name == "" || namesSelf(r.plan.operation.Path)) {
			l.subject, l.user = subject, objectIn([]byte(claims.Get("user").Raw))
			return l
		}
	}
	if user, _, ok := x.HTTP.BasicAuth(); ok && name == "" {
		name = user
	}
	switch {
	case name != "":
		l.learn(name, fields)
	case accounts.IsAnonymous(x.Credential):
		l.subject = x.Execution
	default:
		l.subject = fmt.Sprintf("%.8x", sha256.Sum256([]byte(x.Credential)))
	}
	return l
}

// learn notes what is known of someone: what they gave when they signed up, or else what they give now.
func (l *login) learn(name string, fields map[string]any) {
	handle, _, isEmail := strings.Cut(name, "@")
	known := map[string]any{"email": name, "username": handle, "login": handle}
	if !isEmail {
		known["email"] = schemas.Folded(name) + "@example.com"
	}
	maps.Copy(known, fields)
	if l.subject = name; l.users != nil {
		s := shelf{run: l.run, kind: l.users, route: l.users.home}
		users := s.stored()
		for _, change := range l.changes {
			if change.Collection == s.name() {
				users = append(users, decodeThing(change.Body, change.Collection, ""))
			}
		}
		if user, found := findUser(users, name); found {
			known = objectIn(user.body)
			l.subject = cmp.Or(keyIn(user.body, "email"), name)
		}
	}
	l.subject = strings.ToLower(problem.Shorten(l.subject, maxClaim))
	for _, member := range slices.Sorted(maps.Keys(known)) {
		isShown := l.users != nil && l.users.members[schemas.Folded(member)] != ""
		isSecret := isToken(member) || schemas.Mentions(member, "password", "secret", "pin", "otp", "code")
		if isShown && !isSecret && len(schemas.Text(known[member])) <= maxClaim && len(l.user) < maxClaims {
			l.user[l.users.members[schemas.Folded(member)]] = known[member]
		}
	}
}

// token returns a JWT, which the mock takes as a credential of the subject's account.
func (l login) token(use string) string {
	claims, _ := json.Marshal(map[string]any{ // the user's members came from JSON
		"sub": l.subject, "jti": l.Execution + "-" + use, "user": l.user,
		"iat": l.Now.Unix(), "exp": l.Now.Add(tokenLife).Unix(),
	})
	encode := base64.RawURLEncoding.EncodeToString
	signed := encode([]byte(`{"alg":"HS256","typ":"JWT"}`)) + "." + encode(claims)
	mac := hmac.New(sha256.New, []byte("idemspec")) // no secret: the mock checks no signature
	mac.Write([]byte(signed))
	return signed + "." + encode(mac.Sum(nil))
}

// fill returns an object of a login's answer with its tokens, their life and its user.
func (l login) fill(p schemas.Part, depth int) map[string]any {
	object := maps.Clone(p.Object())
	if l.users != nil && len(p.Names()) > 1 && alike(p, l.users.views[0].Part) && len(l.changes) == 0 {
		s := shelf{run: l.run, kind: l.users, route: l.users.home}
		user := s.userOf(l.subject, l.user, s.selfThing())
		if current, isStored := s.load(user.Key); isStored {
			user = current
		}
		for name, value := range objectIn(user.body) {
			if slices.Contains(p.Names(), name) && p.At(name).Accepts(value) {
				object[name] = value
			}
		}
	}
	for _, name := range p.Names() {
		member := p.At(name)
		var candidates []any
		switch {
		case member.Object() != nil && depth < searchDepth:
			candidates = []any{l.fill(member, depth+1)}
		case isToken(name) && member.Type() == openapi3.TypeString:
			ids, _ := template.NewIDs(member) // for a schema that no JWT fits
			candidates = []any{l.token(name), l.filling.NextID(ids)}
		case schemas.Folded(name) == "ttl" || strings.HasSuffix(schemas.Folded(name), "expiresin"):
			seconds := fmt.Sprint(tokenLife.Seconds())
			if candidates = []any{json.Number(seconds), seconds}; member.Type() == openapi3.TypeString {
				slices.Reverse(candidates)
			}
		case schemas.Mentions(name, "expires", "expiry", "expiration", "exp"):
			if end, ok := template.Time(member, l.Now.Add(tokenLife)); ok {
				candidates = []any{end}
			}
		}
		if i := slices.IndexFunc(candidates, member.Accepts); i >= 0 {
			object[name] = candidates[i]
		}
	}
	return object
}

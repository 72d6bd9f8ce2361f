package generic

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/mockserver/internal/accounts"
	"github.com/idemspec/idemspec/mockserver/internal/generic/template"
)

var isSelf = among("me self whoami currentuser myself user profile userinfo")

// namesSelf reports whether a path is that of the caller's own user.
func namesSelf(path string) bool {
	word := lastWord(path)
	isCurrentUser := word == "current" && nounOf(lastWord(strings.TrimSuffix(routeOf(path), word))) == "user"
	return !strings.Contains(path, "{") && (isSelf(word) || isCurrentUser)
}

// users returns the collection of which an operation such as GET /users/me reads one thing, or nil.
func (p *Plan) users() *collection {
	if !slices.Contains(p.api.selves, p) || p.getter() != p {
		return nil
	}
	above := addressOf(strings.TrimSuffix(routeOf(p.operation.Path), "/"+lastWord(p.operation.Path)))
	for _, c := range append([]*collection{p.api.collections[above.shape]}, p.api.byNoun["user"]...) {
		if c == nil || len(c.parents) > 0 || c.noun == "" {
			continue
		}
		// The answer to a POST alone says little: /auth may be where one logs in.
		views, isUsers := c.home().views(), c.isAddressed || c.noun == "user"
		if isUsers && len(views) > 0 && alike(views[0].Part, p.usual().thing.Part) {
			return c.home()
		}
	}
	return nil
}

// users returns the kind of the caller's own user, or nil if no operation reads that.
func (api *API) users() *kind {
	for _, p := range api.selves {
		if p.getter() == p {
			return p.singleton()
		}
	}
	return nil
}

// selfThing returns the thing at a path without a variable, as it is at the start. For a caller who has logged in it
// is their user. Otherwise it is the starting data for that path, or else the document's example.
func (s shelf) selfThing() thing {
	k := s.kind
	t, isGiven := s.givenSelf()
	if !isGiven {
		t = s.adopt(k.selfExample())
	}
	if claims := gjson.ParseBytes(accounts.Claims(s.Credential)); namesSelf(k.self.operation.Path) && claims.IsObject() {
		t = s.userOf(claims.Get("sub").String(), objectIn([]byte(claims.Get("user").Raw)), t)
	}
	return t
}

func (k *kind) findSelfExample() thing {
	shown := k.self.usual().thing
	f := template.Filling{ID: keyIn(shown.JSON(), shown.idName)}
	body := k.newMaker(shown, nil).complete(shown.JSON(), nil, &f)
	return thing{notes: notes{Key: k.selfKey(body)}, body: body}
}

// selfKey is empty for a thing that is the only one of its kind.
func (k *kind) selfKey(body []byte) string {
	if k.home.noun == "" {
		return ""
	}
	return cmp.Or(keyIn(body, k.keyName), "me")
}

// userOf returns the user of someone who has logged in: one of the starting data, or else the usual one with an id of
// its own and with what the login has said of them.
func (s shelf) userOf(subject string, facts map[string]any, usual thing) thing {
	k, m := s.kind, s.kind.maker()
	given, _ := s.given()
	if only, isGiven := s.givenSelf(); isGiven {
		given = append(given, only)
	}
	if known, found := findUser(given, subject); found {
		known.Key = k.selfKey(known.body)
		return known
	}
	whole, f := schemas.ParsePart(usual.body, nil), template.Filling{Seed: subject}
	members := whole.Object()
	m.update(members, facts, true, &f)
	if name := m.view.idName; m.hasID {
		if members[name] = facts[name]; facts[name] == nil || !m.view.At(name).Accepts(facts[name]) {
			members[name] = m.ids.Value(m.ids.Next(subject, 0))
		}
	}
	usual.body = whole.JSON()
	usual.Key = k.selfKey(usual.body)
	return usual
}

// loginNames are the members by which people say who they are, the likeliest first.
var loginNames = strings.Fields("email username login userName user identifier phone client_id clientId name")

// findUser returns the latest of some users who goes by a name.
func findUser(users []thing, name string) (thing, bool) {
	for _, user := range slices.Backward(users) {
		goesBy := func(member string) bool { return strings.EqualFold(keyIn(user.body, member), name) }
		if name != "" && !user.Deleted && slices.ContainsFunc(loginNames, goesBy) {
			return user, true
		}
	}
	return thing{}, false
}

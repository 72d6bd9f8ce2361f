package generic_test

import (
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver/internal/accounts"
)

const club = `
security: [{bearer: []}]
components: {securitySchemes: {bearer: {type: http, scheme: bearer}}}
paths:
  /auth/register: {post: {security: [], responses: {201: json<schema: @User>json}}}
  /auth/login:
    post:
      security: []
      responses: &tokens
        200: json<schema: {properties: {accessToken: @Text, refreshToken: @Text, expiresIn: {type: integer, example: 2},
          expiresAt: {type: string, format: date-time}, user: @User}}>json
  /auth/refresh: {post: {security: [], responses: *tokens}}
  /users/me: {get: &user {responses: {200: json<schema: @User>json}}, patch: *user}
  /users/{id}: {get: *user, patch: *user}
  /cards/token: {get: {}}
  /notes: {post: {}, get: {}}
User: {properties: {id: {type: integer}, email: @Text, name: @Text}}
Text: {type: string}
`

var _ = Describe("A login", func() {
	var c client
	BeforeEach(func() { c = serving(club) })
	logIn := func(email string) reply {
		return c.do("POST /auth/login", `{"email":"`+email+`","password":"hunter2"}`)
	}
	as := func(login reply) client { return c.as(login.text("accessToken")) }

	It("gives a token of its own that lasts, for the account of whoever logged in", func() {
		ann, again, bob := logIn("ann@example.org"), logIn("ann@example.org"), logIn("bob@example.org")
		Expect(again.text("accessToken")).NotTo(BeElementOf(ann.text("accessToken"), again.text("refreshToken")))
		Expect(ann.text("expiresIn")).To(Equal("86400"))
		Expect(ann.Get("expiresAt").Time()).To(BeTemporally("~", time.Now().Add(24*time.Hour), time.Minute))

		as(ann).create("/notes", `{}`)
		refreshed := c.do("POST /auth/refresh", `{"refreshToken":"`+ann.text("refreshToken")+`"}`)
		Expect(as(again).do("GET /notes").Array()).To(HaveLen(1))
		Expect(as(refreshed).do("GET /notes").Array()).To(HaveLen(1))
		Expect(as(bob).do("GET /notes").Array()).To(BeEmpty())
	})

	It("has a user who is the same by every route", func() {
		ann, bob := logIn("ann@example.org"), logIn("bob@example.org")
		me := as(ann).do("GET /users/me")
		Expect(me).To(haveJSON(ann.text("user")))
		Expect(me.text("email")).To(Equal("ann@example.org"))
		Expect(as(bob).do("GET /users/me").text("id")).NotTo(Equal(me.text("id")))

		changed := as(ann).do("PATCH /users/me", `{"name":"Annie"}`)
		Expect(changed.text("[id,name]")).To(MatchJSON(`[` + me.text("id") + `,"Annie"]`))
		Expect(as(logIn("ann@example.org")).do("GET /users/me").Body).To(Equal(changed.Body))
		Expect(as(ann).do("GET /users/" + me.text("id")).Body).To(Equal(changed.Body))
	})

	It("is that of the user who signed up, and its token holds no password", func() {
		signedUp := c.do("POST /auth/register", `{"email":"ann@example.org","name":"Ann","password":"hunter2"}`)
		ann := logIn("ANN@example.org")
		Expect(as(ann).do("GET /users/me").Body).To(Equal(signedUp.Body))
		Expect(string(accounts.Claims(ann.text("accessToken")))).
			To(And(ContainSubstring("Ann"), Not(ContainSubstring("hunter2"))))
	})

	DescribeTable("sets the cookie that all else needs", func(headers string) {
		c := serving(`security: [{cookie: []}]
components: {securitySchemes: {cookie: {type: apiKey, in: cookie, name: pass}}}
paths:
  /notes: {post: {}, get: {}}
  /news: {post: {}, get: {security: []}}
  /logout: {post: {responses: {204: {headers: {Set-Cookie: {example: "pass=; Max-Age=0"}}}}}}
  /login: {post: {security: [], responses: {204: {headers: {` + headers + `}}}}}`)
		as := func(name string) client {
			cookie, err := http.ParseSetCookie(c.do("POST /login", `{"username":"`+name+`"}`).Header.Get("Set-Cookie"))
			Expect(err).NotTo(HaveOccurred())
			Expect(cookie).To(And(HaveField("Domain", ""), HaveField("Secure", false), HaveField("Expires", BeZero())))
			return c.with("Cookie", cookie.Name+"="+cookie.Value)
		}
		as("ann").create("/notes", `{}`)
		Expect(as("ann").do("GET /notes").Array()).To(HaveLen(1))
		Expect(as("bob").do("GET /notes").Array()).To(BeEmpty())
		as("ann").create("/news", `{}`)
		Expect(as("ann").do("GET /news").Array()).To(HaveLen(1), "which is public")
		Expect(c.do("GET /news")).To(haveJSON(`[]`))
		Expect(as("ann").do("POST /logout").Header.Get("Set-Cookie")).To(Equal("pass=; Path=/; Max-Age=0"))
	},
		Entry("as it is documented",
			`Set-Cookie: {example: "pass=1; Domain=a.example; Secure; Expires=Wed, 21 Oct 2015 07:28:00 GMT"}`),
		Entry("also if it is not", ``),
	)
})

package mockserver_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/idemspec/idemspec/mockserver"
)

// FuzzRequest sends anything twice: it is refused with a 4xx both times, or else executed and then replayed.
func FuzzRequest(f *testing.F) {
	for _, r := range []request{
		order, take, convert, order.key(`"a\"b\\"`), order.key(`"\`), order.key(""), upload("b", "f", "data"),
		order.to("/orders?priority=high&x"),
		order.saying("item=a&qty=1&tags[]=x&metadata[a][0]=1").with("Content-Type", "application/x-www-form-urlencoded"),
		order.to("/orders/%2F"),
	} {
		f.Add(r.path, r.header.Get("Idempotency-Key"), r.header.Get("Content-Type"), r.body)
	}
	server, err := mockserver.New(mockserver.Config{})
	if err != nil {
		f.Fatal(err)
	}
	defer server.Close()
	f.Fuzz(func(t *testing.T, path, key, contentType, body string) {
		var answers [2]*httptest.ResponseRecorder
		for i := range answers {
			sent, err := http.NewRequest(http.MethodPost, "http://mock/"+strings.TrimPrefix(path, "/"), strings.NewReader(body))
			if err != nil || strings.Contains(sent.URL.Path, "_idemspec") || strings.Contains(sent.URL.Path, "screenshots") {
				return // these take no key
			}
			// The scenario keeps a delay that the body asks for from slowing the search.
			sent.Header, answers[i] = order.key(key).with("Content-Type", contentType).playing("slow=1ns").header,
				httptest.NewRecorder()
			server.ServeHTTP(answers[i], sent)
		}
		first, second := answers[0], answers[1]
		if first.Code == http.StatusInternalServerError || first.Code != second.Code || first.Code < 300 &&
			first.Body.String() != second.Body.String() {
			t.Fatalf("%d %.300s\nand then %d %.300s", first.Code, first.Body, second.Code, second.Body)
		}
	})
}

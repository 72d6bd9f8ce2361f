//go:build unix

package durable_test

import (
	"fmt"
	"net/http"
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/internal/stores"
)

// storedRequests were sent to the release that made testdata/v1.sqlite, with a retention of a century.
var storedRequests = []operation{
	{"/take", jsonType, `{"url":"HTTPS://Example.com:443","format":"jpg","width":320,"height":240}`},
	conversion,
	{"/orders?priority=high", jsonType,
		`{"item":"é","qty":2,"reference":9007199254740993,"metadata":{"a":[1.5,null,true]}}`},
	{"/orders", "application/x-www-form-urlencoded", "item=book&qty=1"},
	{"/orders", "multipart/form-data; boundary=b", "--b\r\n" +
		"Content-Disposition: form-data; name=\"item\"\r\n\r\nbook\r\n--b\r\n" +
		"Content-Disposition: form-data; name=\"qty\"\r\n\r\n1\r\n--b\r\n" +
		"Content-Disposition: form-data; name=\"file\"; filename=\"a.txt\"\r\n\r\ntext\r\n--b--\r\n"},
}

// The schema is not all of the format. Another fingerprint would turn each stored key into a conflict, and
// another name for an account or an operation into a second charge. The file is never made again.
var _ = It("A store that the first release made still replays its keys", func() {
	file := newSQLite()
	Expect(os.WriteFile(file, must(os.ReadFile("testdata/v1.sqlite")), 0o600)).To(Succeed())
	GinkgoT().Setenv(stores.SecretVariable, "a secret for the tests alone")
	mock := start(file)

	expectCharges := func() {
		GinkgoHelper()
		Expect(get(mock, "/v1/usage").field("used").Int()).To(BeEquivalentTo(1))
		Expect(get(mock, "/api/v1/me").field("usage.pages_used").Int()).To(BeEquivalentTo(1))
		Expect(get(mock, "/orders").field("#.item").Raw).To(MatchJSON(`["é","book","book"]`))
	}
	expectCharges()
	for i, request := range storedRequests {
		Expect(post(mock, request, fmt.Sprint("stored-key-", i)).Status).To(BeElementOf(200, 201), "%s", request)
	}
	expectCharges()
})

// The first release stored one key of this file under an operation's id. The other is stored under its route.
var _ = It("A store replays keys of both kinds after the document gains an operationId", func() {
	file, document := newSQLite(), scratch("carts.yaml")
	Expect(os.WriteFile(file, must(os.ReadFile("testdata/v1-routes.sqlite")), 0o600)).To(Succeed())
	text := append(must(os.ReadFile("testdata/carts.yaml")), "      operationId: payCart\n"...)
	Expect(os.WriteFile(document, text, 0o600)).To(Succeed())
	GinkgoT().Setenv(stores.SecretVariable, "a secret for the tests alone")
	mock := start(file, document)

	for key, execution := range map[string]string{"by-id": "18b908f524329466", "by-route": "9f10143b87e58e2a"} {
		Expect(post(mock, operation{path: "/carts/7/pay"}, key).Header.Get("Idemspec-Execution-Id")).To(Equal(execution))
	}
})

// The first release stored the goat Old, under its farm. The others are stored with notes, under /goats.
var _ = It("A store still shows its things, with their parents and their deletions", func() {
	file := newSQLite()
	Expect(os.WriteFile(file, must(os.ReadFile("testdata/v1-things.sqlite")), 0o600)).To(Succeed())
	GinkgoT().Setenv(stores.SecretVariable, "a secret for the tests alone")
	mock := start(file, "testdata/farms.yaml")

	goats := get(mock, "/farms/a/goats")
	Expect(goats.field("#.name").Raw).To(MatchJSON(`["Old","New"]`))
	Expect(get(mock, "/farms/b/goats").field("#").Int()).To(BeZero())
	Expect(get(mock, "/goats/2").field("name").Str).To(Equal("New"))
	change := func(id string) answer {
		header := http.Header{"Content-Type": {jsonType}}
		return must(send(http.MethodPatch, mock.URL+"/farms/a/goats/"+id, `{"name":"Changed"}`, header))
	}
	Expect(change("3").Status).To(Equal(http.StatusNotFound))
	change(goats.field("0.id").Raw)
	Expect(get(mock, "/farms/a/goats").field("#.name").Raw).To(MatchJSON(`["Changed","New"]`))
})

package mockserver_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/spec"
)

// These leave out net/http and the network, to show the mock's own work. tools/bench measures the whole.

func BenchmarkBundled(b *testing.B) {
	const row = `<tr><td class=\"item\">Книга</td><td>12.50</td></tr>\n`
	for _, job := range []struct {
		name string
		request
	}{
		{"order", order},
		{"form", order.saying("item=book&qty=1&shipping[address][city]=Lisbon").
			with("Content-Type", "application/x-www-form-urlencoded")},
		{"multipart", upload("b", "f.bin", strings.Repeat("art", 3e3))},
		{"multipart-5MB", upload("b", "f.bin", strings.Repeat("\x00\x01art\r\nwork", 450_000))},
		{"png", take},
		{"jpeg", take.saying(`{"url":"https://example.com","format":"jpeg"}`)},
		{"pdf", convert},
		{"pdf-5MB", html(strings.Repeat(row, 5e6/len(row)))},
	} {
		b.Run(job.name, func(b *testing.B) {
			measure(b, mockserver.Config{Storage: mockserver.Storage{Account: 1 << 30}}, job.request, uuid.NewString)
		})
	}
}

func BenchmarkSchema(b *testing.B) {
	document, err := spec.LoadDocument("../tools/bench/parcels.yaml", spec.LoadOptions{})
	if err != nil {
		b.Fatal(err)
	}
	samples, err := document.Operations[0].Samples()
	if err != nil {
		b.Fatal(err)
	}
	parcel := post("/parcels", string(samples[0].Body))
	b.Run("new", func(b *testing.B) { measure(b, mockserver.Config{Document: document}, parcel, uuid.NewString) })
	b.Run("replay", func(b *testing.B) {
		key := uuid.NewString()
		measure(b, mockserver.Config{Document: document}, parcel, func() string { return key })
	})
}

func BenchmarkRoutes(b *testing.B) {
	for _, routes := range []int{1, 1000} {
		text := "openapi: 3.0.3\ninfo: {title: Routes, version: '1'}\nx-idempotency: core\npaths:\n"
		for i := range routes {
			text += fmt.Sprintf("  /v1/things%d/{id}/act: {post: {responses: {'204': {description: Done}}}}\n", i)
		}
		document, err := spec.ParseDocument("routes.yaml", []byte(text), spec.LoadOptions{})
		if err != nil {
			b.Fatal(err)
		}
		b.Run(fmt.Sprint(routes), func(b *testing.B) {
			measure(b, mockserver.Config{Document: document}, post(fmt.Sprintf("/v1/things%d/7/act", routes-1), ""),
				uuid.NewString)
		})
	}
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		server, err := mockserver.New(mockserver.Config{})
		if err != nil {
			b.Fatal(err)
		}
		server.Close()
	}
}

func measure(b *testing.B, config mockserver.Config, r request, key func() string) {
	server, err := mockserver.New(config)
	if err != nil {
		b.Fatal(err)
	}
	defer server.Close()
	body := strings.NewReader(r.body)
	sent := httptest.NewRequest(r.method, r.path, body)
	sent.Header, sent.Body = r.key("").header, io.NopCloser(body)
	w := &sink{header: http.Header{}}
	b.ReportAllocs()
	for b.Loop() {
		body.Reset(r.body)
		clear(w.header)
		sent.Header["Idempotency-Key"][0] = key()
		if server.ServeHTTP(w, sent); w.status >= http.StatusMultipleChoices {
			b.Fatal("status ", w.status)
		}
	}
}

type sink struct {
	header http.Header
	status int
}

func (s *sink) Header() http.Header            { return s.header }
func (s *sink) WriteHeader(status int)         { s.status = status }
func (s *sink) Write(body []byte) (int, error) { return len(body), nil }

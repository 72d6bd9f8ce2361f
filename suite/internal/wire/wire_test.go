package wire_test

import (
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/suite/internal/wire"
)

var _ = DescribeTableSubtree("A client", func(secure, http2 bool) {
	var (
		client  *wire.Client
		request wire.Request
	)
	serve := func(handler http.HandlerFunc) {
		server := httptest.NewUnstartedServer(handler)
		server.EnableHTTP2 = http2
		if secure {
			server.StartTLS()
		} else {
			server.Start()
		}
		DeferCleanup(server.Close)
		address, err := url.Parse(server.URL)
		Expect(err).NotTo(HaveOccurred())
		client = wire.NewClient(server.Client().Transport.(*http.Transport).TLSClientConfig, nil, http2)
		request = wire.Request{Method: "POST", URL: address, Header: http.Header{"Idempotency-Key": {"k"}},
			Body: []byte("0123456789"), Timeout: time.Minute}
	}

	It("never sends a request again when its connection dies", func(ctx context.Context) {
		var seen atomic.Int32
		serve(func(http.ResponseWriter, *http.Request) {
			if seen.Add(1) > 1 {
				panic(http.ErrAbortHandler)
			}
		})
		Expect(client.Do(ctx, request).Status).To(Equal(http.StatusOK))
		Expect(client.Do(ctx, request)).To(And(HaveField("Err", HaveOccurred()), HaveField("Connected", true)))
		Expect(seen.Load()).To(BeEquivalentTo(2))
	})

	It("follows no redirect, asks for no gzip, and keeps the header of one that came", func(ctx context.Context) {
		serve(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(http.StatusTemporaryRedirect)
			zipped := gzip.NewWriter(w)
			defer zipped.Close()
			_, _ = io.WriteString(zipped, "asked for: "+r.Header.Get("Accept-Encoding"))
		})
		response := client.Do(ctx, request)
		Expect(response.Status).To(Equal(http.StatusTemporaryRedirect))
		Expect(string(response.Body)).To(Equal("asked for: "))
		Expect(response.Header.Get("Content-Encoding")).To(Equal("gzip"))
	})

	It("holds a request back until the last of its gate is ready", func(ctx context.Context) {
		serve(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) })
		gate := wire.NewGate(2, true)
		early, late := request, request
		early.Start, late.Start = &wire.Start{Gate: gate}, &wire.Start{Gate: gate, OnAnswer: true, Delay: time.Minute}
		var first *wire.Response
		var both sync.WaitGroup
		both.Go(func() { first = client.Do(ctx, early) })
		lateBegan := time.Now()
		second := client.Do(ctx, late)
		both.Wait()
		Expect(first.Sent).To(BeTemporally(">", lateBegan))
		Expect(second.Sent).To(BeTemporally(">=", first.FirstByte))
		Expect([]int{first.Status, second.Status}).To(HaveEach(http.StatusOK))
	})

	It("lets no body be whole before the gate opens", func(ctx context.Context) {
		whole := make(chan time.Time, 1)
		serve(func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			whole <- time.Now()
		})
		request.Start = &wire.Start{Gate: wire.NewGate(2, true)} // the other never comes
		began := time.Now()
		response := client.Do(ctx, request)
		Expect(response.Sent).To(BeTemporally(">=", began.Add(500*time.Millisecond)))
		Expect(whole).To(Receive(BeTemporally(">=", response.Sent)))
	})

	DescribeTable("cuts an upload so that the server sees half a body",
		func(ctx context.Context, reset bool) {
			outcome := make(chan error, 1)
			serve(func(_ http.ResponseWriter, r *http.Request) {
				_, err := io.ReadAll(r.Body)
				outcome <- err
			})
			request.Cut = wire.Cut{During: wire.Upload, After: 200 * time.Millisecond, Reset: reset}
			client.Do(ctx, request)
			Eventually(outcome, time.Minute).Should(Receive(HaveOccurred()))
		},
		Entry("by FIN", false), Entry("by RST", true),
	)

	It("cuts during the work so that the server sees its client go", func(ctx context.Context) {
		gone := make(chan struct{})
		serve(func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
			close(gone)
		})
		request.Cut = wire.Cut{During: wire.Work, After: 200 * time.Millisecond}
		client.Do(ctx, request)
		Eventually(gone, time.Minute).Should(BeClosed())
	})

	It("gives up on an answer that never ends", func(ctx context.Context) {
		serve(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		})
		request.Timeout = 50 * time.Millisecond
		Expect(client.Do(ctx, request).Err).To(MatchError(wire.ErrTimeout))
	})
},
	Entry("over HTTP/1.1", false, false),
	Entry("over TLS", true, false),
	Entry("over HTTP/2", true, true),
)

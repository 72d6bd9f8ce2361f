package store_test

import (
	"errors"
	"io"
	"net"
	"net/url"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/idemspec/idemspec/mockserver/store"
)

var _ = Describe("An outage of PostgreSQL", func() {
	It("gives errors, never a free key, and passes by itself", func() {
		address := must(url.Parse(onPostgres.newLocation()))
		line := newLine(address.Host)
		address.Host = line.Addr().String()
		s := onPostgres.mustOpen(address.String())
		execute(s, "done", answer("x"))
		running := begin(s, "running")

		line.setCut(true)
		for _, err := range []error{
			errorOf(s.Claim(ctx, newClaim("done"))),
			errorOf(s.Claim(ctx, newClaim("fresh"))),
			errorOf(s.Commit(ctx, running, answer("x"))),
			errorOf(s.Used(ctx, "alice")),
			errorOf(s.Object(ctx, "alice", "orders", "1")),
			s.Renew(ctx, running, day),
			s.Wait(ctx, running),
		} {
			Expect(err).To(And(HaveOccurred(), Not(MatchError(store.ErrLost)), Not(MatchError(store.ErrNotFound))))
		}

		line.setCut(false)
		Eventually(func() error { return errors.Join(errorOf(s.Now(ctx)), s.Sweep(ctx)) }).Should(Succeed())
		Expect(stateOf(s, "done")).To(Equal(store.Complete))
		Expect(stateOf(s, "fresh")).To(Equal(store.New))
		Expect(must(s.Commit(ctx, running, answer("x"))).Bill.Used).To(BeEquivalentTo(2))
	})
})

// A line carries connections to a server, unless it is cut.
type line struct {
	net.Listener
	mu    sync.Mutex
	cut   bool
	conns []net.Conn
}

func newLine(server string) *line {
	l := &line{Listener: must(net.Listen("tcp", "127.0.0.1:0"))}
	DeferCleanup(l.Close)
	DeferCleanup(l.setCut, true)
	go func() {
		for {
			client, err := l.Accept()
			if err != nil {
				return
			}
			l.carry(client, server)
		}
	}()
	return l
}

func (l *line) carry(client net.Conn, server string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cut {
		client.Close()
		return
	}
	upstream, err := net.Dial("tcp", server)
	if err != nil {
		client.Close()
		return
	}
	l.conns = append(l.conns, client, upstream)
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		to.Close()
	}
	go pipe(client, upstream)
	go pipe(upstream, client)
}

func (l *line) setCut(cut bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut = cut
	for _, conn := range l.conns {
		conn.Close()
	}
}

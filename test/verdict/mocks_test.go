package verdict_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"

	"github.com/idemspec/idemspec"
	"github.com/idemspec/idemspec/internal/selftest"
	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite"
)

// A setting is what a run needs beyond the flags that `check --mock` gives itself.
type setting struct {
	// needs says so to a reader.
	needs string
	// contract is YAML, and replaces that of the orders.
	contract string
	mock     func(*mockserver.Config)
	target   func(*suite.Target)
	// only stands for the whole suite where that would be too slow.
	only []string
	// instances runs the mock as two processes on one store, of which the first can be restarted.
	instances bool
}

var bundled = sync.OnceValues(func() (*spec.Document, error) { return idemspec.Document(nil) })

func (s setting) document() (*spec.Document, error) {
	if s.contract == "" {
		return bundled()
	}
	contract, err := spec.ParseContract("contract", []byte(s.contract))
	if err != nil {
		return nil, err
	}
	return idemspec.Document(&contract)
}

// check runs the suite on one bundled API. Only the mock hears of what tune does to it.
func (s setting) check(ctx context.Context, api string, config suite.Config,
	tune func(*mockserver.Config)) (*suite.Report, error) {
	document, err := s.document()
	if err != nil {
		return nil, err
	}
	var settled mockserver.Config
	mock, err := selftest.Start(selftest.Options{Document: document, Tune: func(config *mockserver.Config) {
		for _, change := range []func(*mockserver.Config){s.mock, tune} {
			if change != nil {
				change(config)
			}
		}
		settled = *config
	}})
	if err != nil {
		return nil, err
	}
	defer mock.Close()

	target, err := mock.Target(api)
	if err != nil {
		return nil, err
	}
	if s.instances {
		settled.Store = store.NewMemory(0)
		first, second := &instance{config: settled}, &instance{config: settled}
		for process, address := range map[*instance]*string{first: &target.URL, second: &target.Replica} {
			if err := process.restart(ctx); err != nil {
				return nil, err
			}
			server := httptest.NewServer(process)
			defer process.stop()
			defer server.Close()
			*address = server.URL
		}
		target.Restart, target.Advance = first.restart, nil
	}
	if s.target != nil {
		s.target(&target)
	}
	if config.Only == nil {
		config.Only = s.only
	}
	config.Targets = []suite.Target{target}
	return suite.Run(ctx, config)
}

// An instance is a mock that shares nothing but its store with others, or with itself before a restart.
type instance struct {
	config mockserver.Config
	server atomic.Pointer[mockserver.Server]
}

func (i *instance) ServeHTTP(w http.ResponseWriter, r *http.Request) { i.server.Load().ServeHTTP(w, r) }

func (i *instance) restart(context.Context) error {
	server, err := mockserver.New(i.config)
	if err != nil {
		return err
	}
	if old := i.server.Swap(server); old != nil {
		return old.Close()
	}
	return nil
}

func (i *instance) stop() { _ = i.server.Load().Close() }

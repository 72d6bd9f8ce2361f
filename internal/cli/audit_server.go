package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"

	"github.com/idemspec/idemspec/mockserver"
)

// An auditServer is a mock or a proxy.
type auditServer interface {
	Serve(context.Context, net.Listener) error
	Reset(context.Context) error
	Close() error
}

// newServer also returns the operations that should be audited, if a document lists them.
func (o *auditOptions) newServer(log io.Writer) (_ auditServer, keyed []string, err error) {
	if o.Proxy != (upstreamOptions{}) {
		proxy, err := o.newProxy(log)
		return proxy, nil, err
	}
	config := o.Mock.config()
	if config.Document, err = o.Mock.loadDocument(); err != nil {
		return nil, nil, err
	}
	if len(config.Document.Keyed()) == 0 {
		return nil, nil, errors.New("no operation of the document declares a key; to give every POST one, add " +
			"--profile core, and leave out a login with --skip-operation")
	}
	for _, operation := range config.Document.Keyed() {
		skipped := config.Audit.SkipOperations
		if !slices.Contains(skipped, operation.ID) && !slices.Contains(skipped, operation.Method+" "+operation.Path) {
			keyed = append(keyed, operation.ID)
		}
	}
	config.Log, config.Audit.Provoke = log, len(config.Rules) == 0
	mock, err := mockserver.New(config)
	return mock, keyed, err
}

func (o *auditOptions) newProxy(log io.Writer) (auditServer, error) {
	switch {
	case o.Proxy.Upstream == "":
		return nil, errors.New("--key-header and the flags for TLS are about a real API; name it with --upstream")
	case o.Mock.Document != "" || o.Mock.Profile != "" || o.Mock.Server.Latency != 0:
		return nil, errors.New("--upstream takes the place of the mock; leave out the document, --profile and --latency")
	}
	config, err := o.Proxy.config(o.Mock.Serve)
	if err != nil {
		return nil, err
	}
	config.Log, config.Audit.Provoke = log, len(config.Rules) == 0
	return mockserver.NewProxy(config)
}

func readAudit(ctx context.Context, base, token string) (*auditReport, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, base+"/_idemspec/audit?since=start", nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("the mock gave no audit: %w", err)
	}
	defer response.Body.Close()
	report := &auditReport{SchemaVersion: 1}
	return report, json.NewDecoder(response.Body).Decode(report)
}

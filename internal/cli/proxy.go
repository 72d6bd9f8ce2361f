package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/idemspec/idemspec/internal/cli/config"
	"github.com/idemspec/idemspec/mockserver"
)

// upstreamOptions say where a proxy forwards to. The audit has them too.
type upstreamOptions struct {
	Upstream  string `yaml:"upstream"`
	KeyHeader string `yaml:"keyHeader"`
	CACert    string `yaml:"cacert"`
	Cert      string `yaml:"cert"`
	Key       string `yaml:"key"`
	Insecure  bool   `yaml:"insecure"`
}

func (o *upstreamOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.KeyHeader, "key-header", "", "`name` of the header that holds the key (default: the usual names)")
	flags.StringVar(&o.CACert, "cacert", "", "PEM `file` with the certificate authorities to trust for the upstream")
	flags.StringVar(&o.Cert, "cert", "", "PEM `file` with a client certificate for the upstream")
	flags.StringVar(&o.Key, "key", "", "PEM `file` with its private key, unless that is in the same file")
	flags.BoolVarP(&o.Insecure, "insecure", "k", false, "do not verify the upstream's certificate")
}

func (o *upstreamOptions) paths() map[string]*string {
	return map[string]*string{"cacert": &o.CACert, "cert": &o.Cert, "key": &o.Key}
}

func (o *upstreamOptions) config(serve serveOptions) (mockserver.ProxyConfig, error) {
	tls, err := config.Network{
		CACert: config.Path(o.CACert), Cert: config.Path(o.Cert), Key: config.Path(o.Key), Insecure: o.Insecure,
	}.TLSConfig()
	return mockserver.ProxyConfig{
		Upstream: o.Upstream, KeyHeader: o.KeyHeader, TLS: tls,
		Rules: serve.Rules, Origins: serve.Origins, Token: serve.Token,
		Audit: mockserver.Audit{SkipOperations: serve.Skipped},
	}, err
}

// proxyOptions are the flags of the proxy command, and the fields of its config file.
type proxyOptions struct {
	Serve  serveOptions    `yaml:",inline"`
	Target upstreamOptions `yaml:",inline"`
	Sink   bool            `yaml:"sink"`
}

func newProxyCommand() *cobra.Command {
	options := &proxyOptions{}
	cmd := &cobra.Command{
		Use:   "proxy UPSTREAM",
		Short: "Put the mock's scenarios, dashboard and audit in front of a real API",
		Long: `Forward each request to UPSTREAM, once and unchanged, and make it go wrong on demand.

The request header Idemspec-Scenario steers one request, and the dashboard at /_idemspec/ sets rules
and shows what your client did. The work that the upstream does is real, also when its answer is lost.`,
		Example: `  idemspec proxy http://127.0.0.1:8080
  idemspec proxy https://staging.example.com --scenario 'drop-response, once'
  idemspec proxy --sink`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := readSettings(options.Serve.file, cmd.Flags(), options, options.Target.paths()); err != nil {
				return err
			}
			if len(args) > 0 {
				options.Target.Upstream = args[0]
			}
			if options.Target.Upstream == "" && !options.Sink {
				return errors.New("name the API, as in: idemspec proxy http://127.0.0.1:8080; or take webhooks with --sink")
			}
			options.Serve.complete()
			return options.run(cmd)
		},
	}
	options.Serve.addFlags(cmd.Flags(), 4011)
	cmd.Flags().BoolVar(&options.Sink, "sink", false, "answer 200 to everything in place of an upstream, for webhooks")
	options.Target.addFlags(cmd.Flags())
	return cmd
}

func (o *proxyOptions) run(cmd *cobra.Command) error {
	listener, base, notice, err := o.Serve.listen()
	if err != nil {
		return err
	}
	defer listener.Close()
	settings, err := o.Target.config(o.Serve)
	if err != nil {
		return err
	}
	settings.Sink = o.Sink
	if !o.Serve.Quiet {
		settings.Log = cmd.OutOrStdout()
	}
	proxy, err := mockserver.NewProxy(settings)
	if err != nil {
		return err
	}
	if o.Sink {
		notice += fmt.Sprintf("\nSend webhooks to any path of %s. Each gets 200.\n", base)
	} else {
		notice += fmt.Sprintf("Upstream:    %s\n\nPoint your client at %s in place of the upstream.\n",
			visible(o.Target.Upstream), base)
	}
	fmt.Fprintln(cmd.OutOrStdout(), notice)
	return proxy.Serve(cmd.Context(), listener)
}

package cli

import (
	"cmp"
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/idemspec/idemspec"
	"github.com/idemspec/idemspec/internal/cli/config"
	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/spec"
)

// mockOptions are the flags of the mock command, and the fields of its config file.
type mockOptions struct {
	Serve              serveOptions      `yaml:",inline"`
	Document           string            `yaml:"document"`
	Profile            string            `yaml:"profile"`
	AllowExternalFiles bool              `yaml:"allowExternalFiles"`
	AllowURLs          bool              `yaml:"allowUrls"`
	Store              string            `yaml:"store"`
	Fault              string            `yaml:"fault"`
	Server             mockserver.Config `yaml:",inline"`
}

func (o *mockOptions) addFlags(cmd *cobra.Command) {
	flags, server := cmd.Flags(), &o.Server
	server.SyncWait = mockserver.DefaultSyncWait
	o.Serve.addFlags(flags, 4010)
	flags.StringVar(&o.Profile, "profile", "",
		"contract, by `name` or file, for keyed operations that state none; without DOC, for the orders API")
	flags.Var(config.Duration(&server.Latency), "latency", "how long an execution takes")
	flags.Var(config.Duration(&server.TTL), "ttl", "how long keys are kept, in place of the contract's time")
	flags.Var(config.Duration(&server.SyncWait), "sync-wait", "how long a caller waits before 202")
	flags.IntVar(&server.MaxWaiters, "max-waiters", mockserver.DefaultMaxWaiters, "how many callers may wait at once")
	flags.StringVar(&o.Store, "store", "memory", "`where` records live: memory, a SQLite file, or a postgres:// URL")
	flags.StringVar(&o.Fault, "fault", "", "`name` of one seeded fault to run with; \"list\" shows them")
	flags.StringVar(&server.Plan.Name, "plan", "", "`name` of the document's plan that every account is on, such as free")
	flags.Int64Var(&server.Plan.Quota, "quota", 0, "executions, or pages, that an account may be billed")
	flags.Float64Var(&server.Plan.Rate, "rate", 0, "requests a second that an account may send")
	flags.IntVar(&server.Plan.Burst, "burst", 0, "requests that it may send at once")
	flags.Var((*sizeFlag)(&server.Storage.Result), "max-result", "largest result that is stored, such as 1MiB")
	flags.Var((*sizeFlag)(&server.Storage.Account), "max-account-storage", "room for an account's results")
	flags.Var((*sizeFlag)(&server.Storage.Total), "max-storage", "room for all results")
	flags.BoolVar(&o.AllowExternalFiles, "allow-external-files", false,
		"follow references to files outside the document's folder")
	flags.BoolVar(&o.AllowURLs, "allow-urls", false, "follow references to URLs")
	describeFlags(cmd)
}

func (o *mockOptions) paths() map[string]*string {
	return map[string]*string{"document": &o.Document, "profile": &o.Profile, "store": &o.Store}
}

// complete runs once the flags and the config file have been read.
func (o *mockOptions) complete(args []string) error {
	// In a Config, zero means the default. A user who writes it means no waiting.
	if o.Server.MaxWaiters == 0 {
		return errors.New("--max-waiters must be at least 1; to let no one wait, use --sync-wait 0")
	}
	o.Server.SyncWait = cmp.Or(o.Server.SyncWait, time.Nanosecond)
	if len(args) > 0 {
		o.Document = args[0]
	}
	o.Serve.complete()
	return nil
}

// config returns the mock's configuration, without its document and its store.
func (o *mockOptions) config() mockserver.Config {
	c := o.Server
	c.Rules, c.Origins, c.Token = o.Serve.Rules, o.Serve.Origins, o.Serve.Token
	c.Audit.SkipOperations = o.Serve.Skipped
	return c
}

func (o *mockOptions) loadDocument() (*spec.Document, error) {
	var profile *spec.Contract
	if o.Profile != "" {
		contract, err := spec.LoadContract(o.Profile)
		if err != nil {
			return nil, err
		}
		profile = &contract
	}
	if o.Document == "" {
		return idemspec.Document(profile)
	}
	return spec.LoadDocument(o.Document, spec.LoadOptions{
		Contract: profile, AllowExternalFiles: o.AllowExternalFiles, AllowURLs: o.AllowURLs,
	})
}

type sizeFlag mockserver.Size

func (s *sizeFlag) Set(text string) error { return (*mockserver.Size)(s).UnmarshalText([]byte(text)) }

func (s *sizeFlag) Type() string { return "size" }

func (s *sizeFlag) String() string { return strconv.FormatInt(int64(*s), 10) }

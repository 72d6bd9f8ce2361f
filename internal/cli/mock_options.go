package cli

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/idemspec/idemspec"
	"github.com/idemspec/idemspec/internal/cli/config"
	"github.com/idemspec/idemspec/internal/faults"
	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/internal/strictyaml"
	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/spec"
)

const mockTokenVariable = "IDEMSPEC_TOKEN"

// mockOptions are the flags of the mock command, and the fields of its config file.
type mockOptions struct {
	Document           string            `yaml:"document"`
	Profile            string            `yaml:"profile"`
	AllowExternalFiles bool              `yaml:"allowExternalFiles"`
	AllowURLs          bool              `yaml:"allowUrls"`
	Host               string            `yaml:"host"`
	Port               int               `yaml:"port"`
	Store              string            `yaml:"store"`
	Fault              string            `yaml:"fault"`
	Scenario           string            `yaml:"scenario"`
	Quiet              bool              `yaml:"quiet"`
	Server             mockserver.Config `yaml:",inline"`

	file string
}

func (o *mockOptions) addFlags(cmd *cobra.Command) {
	flags, server := cmd.Flags(), &o.Server
	server.SyncWait = mockserver.DefaultSyncWait
	flags.SortFlags = false
	flags.StringVar(&o.Host, "host", "127.0.0.1", "`address` to listen on")
	flags.IntVar(&o.Port, "port", 4010, "port to listen on; 0 picks a free one")
	flags.StringVar(&o.Profile, "profile", "",
		"contract, by `name` or file, for keyed operations that state none; without DOC, for the orders API")
	flags.Var(config.Duration(&server.Latency), "latency", "how long an execution takes")
	flags.Var(config.Duration(&server.TTL), "ttl", "how long keys are kept, in place of the contract's time")
	flags.Var(config.Duration(&server.SyncWait), "sync-wait", "how long a caller waits before 202")
	flags.IntVar(&server.MaxWaiters, "max-waiters", mockserver.DefaultMaxWaiters, "how many callers may wait at once")
	flags.StringVar(&o.Store, "store", "memory", "`where` records live: memory, a SQLite file, or a postgres:// URL")
	flags.StringVar(&o.Scenario, "scenario", "", "`scenario` for every keyed request, such as drop-response or slow=2s")
	flags.StringVar(&o.Fault, "fault", "", "`name` of one seeded fault to run with; \"list\" shows them")
	flags.StringVar(&server.Plan.Name, "plan", "", "`name` of the document's plan that every account is on, such as free")
	flags.Int64Var(&server.Plan.Quota, "quota", 0, "executions, or pages, that an account may be billed")
	flags.Float64Var(&server.Plan.Rate, "rate", 0, "requests a second that an account may send")
	flags.IntVar(&server.Plan.Burst, "burst", 0, "requests that it may send at once")
	flags.Var((*sizeFlag)(&server.Storage.Result), "max-result", "largest result that is stored, such as 1MiB")
	flags.Var((*sizeFlag)(&server.Storage.Account), "max-account-storage", "room for an account's results")
	flags.Var((*sizeFlag)(&server.Storage.Total), "max-storage", "room for all results")
	flags.StringArrayVar(&server.Origins, "allow-origin", nil,
		"`origin` that may call from a browser, beside loopback ones (repeatable)")
	flags.StringVar(&server.Token, "token", "",
		"guards the dashboard and controls (default $"+mockTokenVariable+"; off loopback, a random one)")
	flags.BoolVar(&o.AllowExternalFiles, "allow-external-files", false,
		"follow references to files outside the document's folder")
	flags.BoolVar(&o.AllowURLs, "allow-urls", false, "follow references to URLs")
	flags.StringVar(&o.file, "config", "", "YAML `file` with these settings, and accounts and rules")
	flags.BoolVarP(&o.Quiet, "quiet", "q", false, "print no line for each request")
	var faultNames []string
	for _, fault := range faults.All() {
		faultNames = append(faultNames, cobra.CompletionWithDesc(fault.Name, fault.Symptom))
	}
	offer := cmd.RegisterFlagCompletionFunc
	cobra.CheckErr(offer("profile", cobra.FixedCompletions(spec.Profiles(), cobra.ShellCompDirectiveDefault)))
	cobra.CheckErr(offer("fault", cobra.FixedCompletions(faultNames, cobra.ShellCompDirectiveNoFileComp)))
}

// complete adds what the flags leave open: from the config file, and then the environment.
func (o *mockOptions) complete(flags *pflag.FlagSet, args []string) error {
	if o.file != "" {
		given, origins := map[pflag.Value]string{}, o.Server.Origins
		flags.Visit(func(flag *pflag.Flag) {
			if _, isList := flag.Value.(pflag.SliceValue); !isList {
				given[flag.Value] = flag.Value.String()
			}
		})
		o.Server.Origins = nil
		if err := o.readFile(); err != nil {
			return err
		}
		o.Server.Origins = append(o.Server.Origins, origins...)
		for value, text := range given {
			if err := value.Set(text); err != nil {
				return err
			}
		}
	}
	// In a Config, zero means the default. A user who writes it means no waiting.
	if o.Server.MaxWaiters == 0 {
		return errors.New("--max-waiters must be at least 1; to let no one wait, use --sync-wait 0")
	}
	o.Server.SyncWait = cmp.Or(o.Server.SyncWait, time.Nanosecond)
	if len(args) > 0 {
		o.Document = args[0]
	}
	if o.Scenario != "" {
		o.Server.Rules = append(o.Server.Rules, mockserver.Rule{Scenario: o.Scenario})
	}
	o.Host = cmp.Or(strings.Trim(o.Host, "[]"), "127.0.0.1")
	o.Server.Token = cmp.Or(o.Server.Token, os.Getenv(mockTokenVariable))
	return nil
}

// readFile decodes the config file, whose paths are relative to its folder.
func (o *mockOptions) readFile() error {
	node, err := strictyaml.ReadFile(o.file)
	if err != nil {
		return err
	}
	variables, err := config.Expand(o.file, node)
	if err != nil {
		return err
	}
	places, err := strictyaml.Decode(o.file, node, o)
	if err != nil {
		secrets := redact.New()
		secrets.AddVariables(variables)
		return errors.New(secrets.Own(err.Error()))
	}
	for field, value := range map[string]*string{"document": &o.Document, "profile": &o.Profile, "store": &o.Store} {
		isWord := slices.Contains(append(spec.Profiles(), "memory"), strings.ToLower(*value))
		isName := field != "document" && (isWord || strings.Contains(*value, "://"))
		if places.Has(field) && *value != "" && !isName && !filepath.IsAbs(*value) {
			*value = filepath.Join(filepath.Dir(o.file), *value)
		}
	}
	return nil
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

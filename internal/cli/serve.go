package cli

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/idemspec/idemspec/internal/cli/config"
	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/internal/strictyaml"
	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/spec"
)

const tokenVariable = "IDEMSPEC_TOKEN"

// serveOptions are the flags and settings that the mock and the proxy share.
type serveOptions struct {
	Version  int               `yaml:"version"`
	Host     string            `yaml:"host"`
	Port     int               `yaml:"port"`
	Scenario string            `yaml:"scenario"`
	Rules    []mockserver.Rule `yaml:"rules"`
	Skipped  []string          `yaml:"skipOperation"`
	Origins  []string          `yaml:"allowOrigins"`
	Token    string            `yaml:"token"`
	Quiet    bool              `yaml:"quiet"`

	file string
}

func (o *serveOptions) addFlags(flags *pflag.FlagSet, port int) {
	flags.SortFlags = false
	flags.StringVar(&o.Host, "host", "127.0.0.1", "`address` to listen on")
	flags.IntVar(&o.Port, "port", port, "port to listen on; 0 picks a free one")
	flags.StringVar(&o.Scenario, "scenario", "", "`scenario` for every keyed request, such as drop-response or slow=2s")
	flags.StringSliceVar(&o.Skipped, "skip-operation", nil,
		"`id` or route that is safe to repeat, such as 'POST /login': it is not provoked or audited (repeatable)")
	flags.StringArrayVar(&o.Origins, "allow-origin", nil,
		"`origin` that may call from a browser, beside loopback ones (repeatable)")
	flags.StringVar(&o.Token, "token", "",
		"guards the dashboard and controls (default $"+tokenVariable+"; off loopback, a random one)")
	flags.StringVar(&o.file, "config", "", "YAML `file` with these settings, and more such as rules")
	flags.BoolVarP(&o.Quiet, "quiet", "q", false, "print no line for each request")
}

// complete fills in what follows from other settings, or from the environment.
func (o *serveOptions) complete() {
	if o.Scenario != "" {
		o.Rules = append(o.Rules, mockserver.Rule{Scenario: o.Scenario})
	}
	o.Host = cmp.Or(strings.Trim(o.Host, "[]"), "127.0.0.1")
	o.Token = cmp.Or(o.Token, os.Getenv(tokenVariable))
}

// listen opens the port, and makes a token if it is off loopback and has none. It returns the address for a client on
// this machine, and the lines that announce it.
func (o *serveOptions) listen() (listener net.Listener, base, notice string, err error) {
	listener, err = net.Listen("tcp", net.JoinHostPort(o.Host, strconv.Itoa(o.Port)))
	if errors.Is(err, syscall.EADDRINUSE) {
		err = fmt.Errorf("port %d is in use; choose another with --port, or a free one with --port 0", o.Port)
		return nil, "", "", err
	}
	if err != nil {
		return nil, "", "", fmt.Errorf("%w; check --host and --port", err)
	}
	address := listener.Addr().(*net.TCPAddr)
	base = "http://" + address.String()
	if address.IP.IsUnspecified() {
		base = "http://127.0.0.1:" + strconv.Itoa(address.Port)
	}
	notice = fmt.Sprintf("Listening on %s\nDashboard:   %[1]s/_idemspec/", base)
	// Only a token that is made here is printed, and never the user's own.
	if !address.IP.IsLoopback() && o.Token == "" {
		o.Token = rand.Text()
		notice += "#token=" + o.Token
	}
	return listener, base, notice + "\n", nil
}

// readSettings decodes a config file, if there is one, into options that the flags have set already. The flags win,
// and their lists are added to the file's. The given paths, by field, are relative to the file's folder.
func readSettings[T any](file string, flags *pflag.FlagSet, options *T, paths map[string]*string) error {
	if file == "" {
		return nil
	}
	given := map[pflag.Value][]string{}
	flags.Visit(func(flag *pflag.Flag) {
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			given[flag.Value] = list.GetSlice()
			_ = list.Replace(nil) // a list of strings takes any
		} else {
			given[flag.Value] = []string{flag.Value.String()}
		}
	})
	places, err := decodeFile(file, options)
	if err != nil {
		return err
	}
	for field, value := range paths {
		isWord := slices.Contains(append(spec.Profiles(), "memory"), strings.ToLower(*value))
		isName := field != "document" && isWord || strings.Contains(*value, "://")
		if places.Has(field) && *value != "" && !isName && !filepath.IsAbs(*value) {
			*value = filepath.Join(filepath.Dir(file), *value)
		}
	}
	for value, texts := range given {
		for _, text := range texts {
			err = errors.Join(err, value.Set(text))
		}
	}
	return err
}

func decodeFile[T any](file string, options *T) (places strictyaml.Places, err error) {
	node, err := config.ReadVersioned(file)
	if err != nil {
		return places, err
	}
	variables, err := config.Expand(file, node)
	if err != nil {
		return places, err
	}
	if places, err = strictyaml.Decode(file, node, options); err != nil {
		secrets := redact.New()
		secrets.AddVariables(variables)
		return places, errors.New(secrets.Own(err.Error()))
	}
	return places, nil
}

package config

import (
	"time"

	"github.com/spf13/pflag"

	"github.com/idemspec/idemspec/internal/strictyaml"
)

// Duration returns a flag that reads a duration as files do, days included.
func Duration(target *time.Duration) pflag.Value { return (*duration)(target) }

type duration time.Duration

func (d *duration) Set(text string) error {
	parsed, err := strictyaml.ParseDuration(text)
	*d = duration(parsed)
	return err
}

func (d *duration) Type() string { return "duration" }

func (d *duration) String() string {
	if *d == 0 {
		return "0"
	}
	return time.Duration(*d).String()
}

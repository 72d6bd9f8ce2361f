package config

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/idemspec/idemspec/internal/redact"
)

const (
	// commandTimeout leaves room for a login or a rolling restart.
	commandTimeout = 5 * time.Minute
	// maxCommandOutput is far above the largest token that a server takes in a header.
	maxCommandOutput = 64 << 10
)

// A Command is a line for the shell. One from a config file runs in that file's folder.
type Command struct{ line, dir string }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (c *Command) UnmarshalText(text []byte) error {
	c.line = string(text)
	return nil
}

// Commands are the values of a flag that can be repeated.
type Commands []Command

// Set adds one.
func (c *Commands) Set(line string) error {
	*c = append(*c, Command{line: line})
	return nil
}

// count runs the command and returns the number that it printed.
func (c Command) count(ctx context.Context) (float64, error) {
	printed, err := c.output(ctx, commandInput{})
	if err != nil {
		return 0, err
	}
	number, err := strconv.ParseFloat(printed, 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, errors.New("it must print one number, and nothing else (as psql -tAc does)")
	}
	return number, nil
}

// token runs the command and returns what it printed.
func (c Command) token(ctx context.Context) (string, error) {
	switch token, err := c.output(ctx, commandInput{}); {
	case err != nil:
		return "", fmt.Errorf("--token-cmd: %w", err)
	case token == "" || token == "null":
		return "", errors.New("--token-cmd printed no token")
	case strings.ContainsAny(token, "\r\n") || token[0] == '{':
		return "", errors.New("--token-cmd must print the token alone, on one line")
	default:
		return token, nil
	}
}

func (c Command) restart(ctx context.Context) error {
	if err := c.run(ctx, commandInput{}, nil); err != nil {
		return fmt.Errorf("--restart-cmd: %w", err)
	}
	return nil
}

// setUp runs the command for one of the tenants, and returns the JSON that it printed.
func (c Command) setUp(ctx context.Context, forOtherTenant bool) ([]byte, error) {
	tenant := "own"
	if forOtherTenant {
		tenant = "other"
	}
	printed, err := c.output(ctx, commandInput{env: []string{"IDEMSPEC_TENANT=" + tenant}})
	if err == nil && printed != "" && !json.Valid([]byte(printed)) {
		err = errors.New(`it must print JSON alone, such as {"id":"pay_1"}`)
	}
	return []byte(printed), err
}

// commandInput is what a command gets beside its line, which never holds anything from the target.
type commandInput struct {
	stdin io.Reader
	env   []string
}

// output runs the command and returns what it printed.
func (c Command) output(ctx context.Context, input commandInput) (string, error) {
	var stdout boundedBuffer
	err := c.run(ctx, input, &stdout)
	if err == nil && len(stdout.content) == maxCommandOutput {
		err = fmt.Errorf("it printed more than the limit of %d KiB", maxCommandOutput>>10)
	}
	return string(bytes.TrimSpace(asTyped(stdout.content))), err
}

func (c Command) run(ctx context.Context, input commandInput, stdout io.Writer) error {
	// A server that the command leaves running inherits stderr. It would die of a pipe that we close.
	stderr, err := os.CreateTemp("", "idemspec-stderr-")
	if err != nil {
		return err
	}
	defer os.Remove(stderr.Name())
	defer stderr.Close()

	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	shell := []string{"/bin/sh", "-c"}
	if runtime.GOOS == "windows" {
		shell = []string{"powershell", "-Command"}
	}
	cmd := exec.CommandContext(ctx, shell[0], shell[1], c.line)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = c.dir, stdout, stderr, time.Second
	cmd.Stdin, cmd.Env = input.stdin, append(cmd.Environ(), input.env...)
	if err = cmd.Run(); err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	if ctx.Err() != nil {
		return fmt.Errorf("it did not end in time: %w", ctx.Err())
	}
	said, _ := io.ReadAll(io.NewSectionReader(stderr, 0, maxCommandOutput)) // only a hint
	said = bytes.TrimSpace(said)
	if len(said) == 0 {
		return err
	}
	return fmt.Errorf("%w: %s", err, redact.Prose(string(said[bytes.LastIndexByte(said, '\n')+1:])))
}

// A boundedBuffer keeps the start of what is written to it.
type boundedBuffer struct{ content []byte }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	b.content = append(b.content, p[:min(len(p), maxCommandOutput-len(b.content))]...)
	return len(p), nil
}

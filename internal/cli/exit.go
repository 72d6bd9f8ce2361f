package cli

import (
	"errors"
	"fmt"
)

// The exit codes beside 0.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitUndecided   = 3
	exitInterrupted = 130
)

// An exitError ends the program with its code. Any other error is wrong usage or configuration.
type exitError struct {
	code  int
	cause error
}

// exitWith ends the program with code. If cause is nil, the command has said all there is to say.
func exitWith(code int, cause error) error { return &exitError{code, cause} }

func (e *exitError) Error() string { return fmt.Sprintf("exit %d: %v", e.code, e.cause) }

func exitCodeOf(err error) (code int, cause error) {
	if exit, chosen := errors.AsType[*exitError](err); chosen {
		return exit.code, exit.cause
	}
	if err != nil {
		return exitUsage, err
	}
	return 0, nil
}

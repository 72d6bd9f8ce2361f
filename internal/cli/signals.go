package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

type secondSignalKey struct{}

// UntilSignal returns a context that the first Ctrl-C, SIGTERM or SIGHUP ends. A second signal stops the clean-up,
// and a third finds no handler, and so kills.
func UntilSignal() context.Context {
	signals, second := make(chan os.Signal, 2), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancel(context.WithValue(context.Background(), secondSignalKey{}, second))
	go func() {
		<-signals
		cancel()
		// A terminal that closes may send its SIGHUP twice.
		for received := <-signals; received == syscall.SIGHUP; {
			received = <-signals
		}
		close(second)
		signal.Stop(signals)
	}()
	return ctx
}

// secondSignal returns a channel that the second signal closes, or nil.
func secondSignal(ctx context.Context) <-chan struct{} {
	second, _ := ctx.Value(secondSignalKey{}).(chan struct{})
	return second
}

// surviveClosedOutput keeps a pipe that closes, as after "| head", from killing a run that has things to clean up.
func surviveClosedOutput() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"
)

// startMock runs "idemspec mock" on a free port of loopback, and returns its address.
func startMock(ctx context.Context, binary string, arguments ...string) (address string, stop func(), err error) {
	ctx, cancel := context.WithCancel(ctx)
	command := exec.CommandContext(ctx, binary, append([]string{"mock", "--port", "0", "--quiet"}, arguments...)...)
	var complaints strings.Builder
	command.Stderr = &complaints
	output, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		cancel()
		return "", nil, err
	}
	stop = func() {
		cancel()
		_ = command.Wait() // it reports that it was killed
	}
	line, _ := bufio.NewReader(output).ReadString('\n')
	address, listens := strings.CutPrefix(strings.TrimSpace(line), "Listening on ")
	if !listens {
		stop()
		return "", nil, fmt.Errorf("the mock did not start: %s", strings.TrimSpace(complaints.String()))
	}
	go io.Copy(io.Discard, output) //nolint:errcheck // the rest of its greeting
	return address, stop, nil
}

package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// tick is the unit of the times in /proc.
const tick = 10 * time.Millisecond

// A launcher returns the command line of a server on a port of loopback.
type launcher func(port string) []string

// A process is a server that has given its first answer.
type process struct {
	*exec.Cmd
	pid     int
	address string
	// startUp is the time from its launch to that answer.
	startUp time.Duration
}

func launch(ctx context.Context, server launcher, first job) (*process, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &process{address: listener.Addr().String()}
	listener.Close()
	_, port, _ := strings.Cut(p.address, ":")
	args := server(port)
	p.Cmd = exec.CommandContext(ctx, args[0], args[1:]...)
	p.Stderr = os.Stderr
	began := time.Now()
	if err := p.Start(); err != nil {
		return nil, err
	}
	p.pid = p.Process.Pid
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Minute}
	for ; ctx.Err() == nil && time.Since(began) < time.Minute; time.Sleep(time.Millisecond) {
		response, err := client.Do(first.request(p.address))
		if err != nil {
			continue
		}
		body, err := io.ReadAll(response.Body)
		response.Body.Close()
		if p.startUp = time.Since(began); err == nil && response.StatusCode < http.StatusMultipleChoices {
			return p, nil
		}
		p.stop()
		return nil, fmt.Errorf("%s answers %s: %.300s", args[0], response.Status, body)
	}
	p.stop()
	return nil, fmt.Errorf("%s gave no answer", args[0])
}

func (p *process) stop() {
	_ = p.Process.Kill() // it may have ended already
	_ = p.Wait()
}

func (p *process) cpu() time.Duration {
	const user, system = 11, 12
	return time.Duration(p.stat(user)+p.stat(system)) * tick
}

func (p *process) residentMB() int64 {
	const pages = 21
	return p.stat(pages) * int64(os.Getpagesize()) / 1e6
}

// stat returns a number of /proc/PID/stat, counting from the one after the program's name.
func (p *process) stat(field int) int64 {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.pid))
	if err != nil {
		panic(err) // it stays until the process is waited for
	}
	number, _ := strconv.ParseInt(strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))[field], 10, 64)
	return number
}

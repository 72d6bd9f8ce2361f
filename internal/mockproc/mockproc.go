// Package mockproc runs `idemspec mock` as a real process, for tests that kill it.
package mockproc

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os/exec"
	"strconv"
	"time"
)

const startTimeout = 30 * time.Second

// A Mock keeps its address across restarts. Only URL may be used concurrently with its methods.
type Mock struct {
	URL string

	binary string
	args   []string
	cmd    *exec.Cmd
	exited chan struct{}
}

// Start runs a mock with the given flags, and returns once it is healthy.
func Start(binary string, flags ...string) (*Mock, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	m := &Mock{
		URL:    "http://127.0.0.1:" + port,
		binary: binary,
		args:   append([]string{"mock", "--quiet", "--port", port}, flags...),
	}
	return m, m.start()
}

// freePort looks below the ports that the system hands out, so that none takes this one during a restart.
func freePort() (port string, err error) {
	for range 100 {
		port = strconv.Itoa(10000 + rand.IntN(10000))
		var listener net.Listener
		if listener, err = net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			return port, listener.Close()
		}
	}
	return "", err
}

func (m *Mock) start() error {
	var output bytes.Buffer
	cmd, exited := exec.Command(m.binary, m.args...), make(chan struct{})
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		return err
	}
	m.cmd, m.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // It is meant to be killed.
		close(exited)
	}()

	timeout := time.After(startTimeout)
	for {
		err := m.health()
		if err == nil {
			return nil
		}
		select {
		case <-exited:
			return fmt.Errorf("the mock did not start: %s", &output)
		case <-timeout:
			m.Kill()
			return fmt.Errorf("the mock did not become healthy: %w\n%s", err, &output)
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func (m *Mock) health() error {
	client := http.Client{Timeout: startTimeout}
	response, err := client.Get(m.URL + "/_idemspec/health")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return nil
}

// PID is the id of the current process.
func (m *Mock) PID() int { return m.cmd.Process.Pid }

// Exited is closed when the current process has ended.
func (m *Mock) Exited() <-chan struct{} { return m.exited }

// Kill ends the process as `kill -9` does.
func (m *Mock) Kill() {
	_ = m.cmd.Process.Kill() // It may be dead already.
	<-m.exited
}

// Restart kills the process and starts another.
func (m *Mock) Restart() error {
	m.Kill()
	return m.start()
}

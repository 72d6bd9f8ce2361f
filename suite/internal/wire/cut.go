package wire

import (
	"errors"
	"fmt"
	"time"
)

// A Stage is a part of an exchange.
type Stage string

// The stages in which a connection can be cut.
const (
	Upload Stage = "upload"
	Work   Stage = "work"
	Answer Stage = "answer"
)

// A Cut breaks a request's connection. The zero value breaks nothing.
type Cut struct {
	During Stage
	// After is how far into the upload's stall, or into the work, the cut comes.
	After time.Duration
	// Reset aborts with RST. Otherwise a FIN closes the sending side alone: the server sees the same as
	// if the client had gone, while any answer that it still gives can be read.
	Reset bool
}

func (c Cut) String() string {
	if c.During == "" {
		return ""
	}
	signal := "FIN"
	if c.Reset {
		signal = "RST"
	}
	return fmt.Sprintf("%s during the %s", signal, c.During)
}

var errCut = errors.New("the connection was cut on purpose")

// stalledUpload is the half of a body that never comes.
type stalledUpload struct{ line *line }

func (s stalledUpload) Read([]byte) (int, error) {
	select {
	case <-time.After(s.line.request.Cut.After):
		s.line.cut()
	case <-s.line.ctx.Done():
	}
	return 0, errCut
}

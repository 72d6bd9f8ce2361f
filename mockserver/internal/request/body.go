// Package request reads a request for an operation: its body, its parameters and its key. It also writes samples.
package request

import (
	"errors"
	"io"
	"net/http"
	"os"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
)

const maxDrained = 64 << 20

var errTooLarge = errors.New("the body is too large")

// An Upload is the body of one request, with its share of a [Budget].
type Upload struct {
	Budget *Budget
	// Unread says that some of the body is still to come.
	Unread bool
	held   atomic.Int64
}

// Read sets r.Raw. It takes in the whole body before anything is claimed, so a broken upload leaves its key free.
func (u *Upload) Read(r *seam.Request, limit int64) *problem.Problem {
	if !u.Unread {
		return nil
	}
	err := u.readRaw(r, limit)
	u.Unread = errors.Is(err, errTooLarge) || errors.Is(err, errNoRoom)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errTooLarge):
		return problem.New(problem.TooLarge, "The body is larger than the limit of "+humanize.IBytes(uint64(limit))+".")
	case errors.Is(err, errNoRoom):
		return errNoRoom
	case errors.Is(err, os.ErrDeadlineExceeded):
		return problem.New(problem.TooSlow, "The body did not come in time.")
	}
	return problem.New(problem.Invalid, "The body broke off before its end.")
}

// readRaw makes room for a body only as it comes, so that a length which is merely declared costs little.
func (u *Upload) readRaw(r *seam.Request, limit int64) (err error) {
	size := r.HTTP.ContentLength
	if size > limit {
		return errTooLarge
	}
	if size < 0 {
		size = limit + 1
	}
	for int64(len(r.Raw)) < size && err == nil {
		if len(r.Raw) == cap(r.Raw) {
			room := min(size, max(8*int64(len(r.Raw)), smallBody/8))
			if err := u.hold(room); err != nil {
				return err
			}
			r.Raw = append(make([]byte, 0, room), r.Raw...)
		}
		var n int
		n, err = r.HTTP.Body.Read(r.Raw[len(r.Raw):cap(r.Raw)])
		r.Raw = r.Raw[:len(r.Raw)+n]
	}
	if int64(len(r.Raw)) > limit {
		return errTooLarge
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// Drain lets a client that is still uploading reach the answer, and not a broken pipe.
func (u *Upload) Drain(w http.ResponseWriter, request *http.Request) {
	// net/http drains a small body itself, and a client that sent Expect has sent no body yet.
	if !u.Unread || IsSmall(request) || request.Header.Get("Expect") != "" {
		return
	}
	if http.NewResponseController(w).Flush() == nil {
		_, _ = io.CopyN(io.Discard, request.Body, maxDrained) // it has its answer, whatever comes of this
	}
}

// IsSmall reports whether a request declares a body that is cheap to read.
func IsSmall(request *http.Request) bool {
	return request.ContentLength >= 0 && request.ContentLength < smallBody
}

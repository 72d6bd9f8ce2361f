package mockserver

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
)

const maxDrained = 64 << 20

var errTooLarge = errors.New("the body is too large")

// read takes in the whole body before anything is claimed, so a broken upload leaves its key free.
func (s *Server) read(r *seam.Request) *seam.Response {
	c := callOf(r)
	if !c.unread {
		return nil
	}
	err := s.readRaw(r, int64(c.route.settings.MaxBody))
	c.unread = errors.Is(err, errTooLarge) || errors.Is(err, errNoRoom)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errTooLarge):
		return s.reject(r, problem.TooLarge, fmt.Sprintf("The body is larger than the limit of %s.", c.route.settings.MaxBody))
	case errors.Is(err, errNoRoom):
		return s.reject(r, errNoRoom.Kind, errNoRoom.Message)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return s.reject(r, problem.TooSlow, "The body did not come in time.")
	}
	return s.reject(r, problem.Invalid, "The body broke off before its end.")
}

// readRaw makes room for a body only as it comes, so that a length which is merely declared costs little.
func (s *Server) readRaw(r *seam.Request, limit int64) (err error) {
	c, size := callOf(r), r.HTTP.ContentLength
	if size > limit {
		return errTooLarge
	}
	if size < 0 {
		size = limit + 1
	}
	for int64(len(r.Raw)) < size && err == nil {
		if len(r.Raw) == cap(r.Raw) {
			room := min(size, max(8*int64(len(r.Raw)), smallBody/8))
			if err := s.bodies.hold(c, room); err != nil {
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

// drain lets a client that is still uploading reach the answer, and not a broken pipe.
func drain(w http.ResponseWriter, request *http.Request) {
	if request.ContentLength >= 0 && request.ContentLength < smallBody || request.Header.Get("Expect") != "" {
		return // net/http sees to the first, and the second has sent nothing
	}
	if http.NewResponseController(w).Flush() == nil {
		_, _ = io.CopyN(io.Discard, request.Body, maxDrained) // it has its answer, whatever comes of this
	}
}

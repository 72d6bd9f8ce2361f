package wire

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	// MaxBody is the size past which an answer is taken to stream for ever.
	MaxBody = 256 << 20
	// KeptBody is how much of an answer stays in memory. The rest only goes into its digest.
	KeptBody = 8 << 20
)

// A Response is what came of a request.
type Response struct {
	// Status is 0 if no answer began. With Err set, the body is not whole.
	Status int
	Header http.Header
	// Body, Size and Digest are those of the content, with gzip undone.
	Body   []byte
	Size   int64
	Digest [sha256.Size]byte
	Err    error
	// Connected is false if the request cannot have reached the target.
	Connected             bool
	Sent, FirstByte, Done time.Time
}

func (r *Response) read(incoming *http.Response) error {
	r.Status, r.Header = incoming.StatusCode, incoming.Header
	if err := r.keep(incoming.Body); err != nil {
		return err
	}
	if !strings.EqualFold(r.Header.Get("Content-Encoding"), "gzip") || r.Size == 0 || r.Size > KeptBody {
		return nil
	}
	// A body that only claims to be gzip stays as it came, for the checks to judge.
	if unzipped, notGzip := gzip.NewReader(bytes.NewReader(r.Body)); notGzip == nil {
		return r.keep(unzipped)
	}
	return nil
}

func (r *Response) keep(body io.Reader) error {
	digest := sha256.New()
	body = io.TeeReader(body, digest)
	head, err := io.ReadAll(io.LimitReader(body, KeptBody))
	r.Body, r.Size = head, int64(len(head))
	if err != nil {
		return err
	}
	rest, err := io.Copy(io.Discard, io.LimitReader(body, MaxBody-KeptBody+1))
	if r.Size += rest; r.Size > MaxBody {
		return fmt.Errorf("the answer goes on past %d MiB", MaxBody>>20)
	}
	digest.Sum(r.Digest[:0])
	return err
}

// MediaType returns the Content-Type without its parameters.
func (r *Response) MediaType() string {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // a malformed one is as good as none
	return mediaType
}

// RetryAfter returns the wait that the answer asks for, and whether it asks.
func (r *Response) RetryAfter() (time.Duration, bool) {
	value := r.Header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		const year = 365 * 24 * 3600
		return time.Duration(min(seconds, year) * float64(time.Second)), true
	}
	date, err := http.ParseTime(value)
	if err != nil {
		return 0, false
	}
	return max(date.Sub(r.ServerTime()), 0), true
}

// ServerTime returns the time of the answer on the target's clock, if it tells.
func (r *Response) ServerTime() time.Time {
	if date, err := http.ParseTime(r.Header.Get("Date")); err == nil {
		return date
	}
	return r.Done
}

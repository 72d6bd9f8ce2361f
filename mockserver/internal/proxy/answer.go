package proxy

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"io"
	"net/http"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"github.com/idemspec/idemspec/mockserver/internal/observe/journal"
)

// A watchedBody passes an answer on as it comes, and keeps its start. It concludes the call before the client can
// have the last byte.
type watchedBody struct {
	io.ReadCloser
	call      *call
	answer    *http.Response
	start     []byte
	concluded bool
}

func (b *watchedBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	if b.concluded {
		return n, err
	}
	b.start = append(b.start, buffer[:n]...)
	if err != nil && err != io.EOF {
		b.call.Event.Lost = true
	}
	if err != nil || len(b.start) >= journal.Searched || int64(len(b.start)) == b.answer.ContentLength {
		b.conclude()
	}
	return n, err
}

func (b *watchedBody) Close() error {
	b.conclude()
	return b.ReadCloser.Close()
}

func (b *watchedBody) conclude() {
	if !b.concluded {
		b.concluded = true
		b.call.conclude(b.answer, b.start)
	}
}

// decoded returns the start of a body without its compression, or as much of that as can be read.
func decoded(header http.Header, body []byte) []byte {
	var reader io.Reader
	var err error
	switch strings.ToLower(header.Get("Content-Encoding")) {
	case "gzip":
		reader, err = gzip.NewReader(bytes.NewReader(body))
	case "deflate":
		reader, err = zlib.NewReader(bytes.NewReader(body))
	case "br":
		reader = brotli.NewReader(bytes.NewReader(body))
	case "zstd":
		const maxWindow = 8 << 20 // RFC 9659
		reader, err = zstd.NewReader(bytes.NewReader(body),
			zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	default:
		return body
	}
	if err != nil {
		return nil
	}
	plain, _ := io.ReadAll(io.LimitReader(reader, journal.Searched))
	return plain
}

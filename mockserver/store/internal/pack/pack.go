// Package pack lays values end to end in one slice of bytes, which holds no pointer for the garbage
// collector to follow and can be hashed or encrypted whole. The SQL stores keep this layout on disk.
package pack

import (
	"encoding/binary"
	"net/http"
)

// Int appends a number.
func Int(b []byte, n int64) []byte { return binary.AppendVarint(b, n) }

// Strings appends each string after its length, so that no two lists give the same bytes.
func Strings(b []byte, texts ...string) []byte {
	for _, text := range texts {
		b = append(Int(b, int64(len(text))), text...)
	}
	return b
}

// Header appends the number of a header's lines, and the name and value of each.
func Header(b []byte, header http.Header) []byte {
	lines := 0
	for _, values := range header {
		lines += len(values)
	}
	b = Int(b, int64(lines))
	for name, values := range header {
		for _, value := range values {
			b = Strings(b, name, value)
		}
	}
	return b
}

// A Reader is the bytes that are still to be read. It trusts them to come from this package.
type Reader []byte

// Int reads a number.
func (r *Reader) Int() int64 {
	n, size := binary.Varint(*r)
	*r = (*r)[size:]
	return n
}

// Next reads n bytes, without copying them.
func (r *Reader) Next(n int) []byte {
	next := (*r)[:n:n]
	*r = (*r)[n:]
	return next
}

// Text reads a string.
func (r *Reader) Text() string { return string(r.Next(int(r.Int()))) }

// Header reads a header.
func (r *Reader) Header() http.Header {
	lines := r.Int()
	header := make(http.Header, lines)
	for range lines {
		name := r.Text()
		header[name] = append(header[name], r.Text())
	}
	return header
}

// Rest reads all that is left, without copying it.
func (r *Reader) Rest() []byte { return r.Next(len(*r)) }

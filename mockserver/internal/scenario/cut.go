package scenario

import (
	"io"
	"net/http"
)

// Cut breaks the connection of a request to which nothing has been written.
//
// Browsers and Go's transport silently re-send a request when a reused connection dies before its first
// byte of response, so the application would never learn of the loss. Cut therefore lets the start of a
// status line through: too much to re-send, too little to be an answer.
func Cut(w http.ResponseWriter) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler) // HTTP/2: resets the stream
	}
	defer conn.Close()
	_, _ = io.WriteString(conn, "HTT") // a client that has left already needs nothing more
}

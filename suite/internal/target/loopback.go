package target

import (
	"net"
	"net/http"
)

// serve serves a user's handler on a real socket, since races and cuts need one.
func serve(handler http.Handler) (address string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(listener) }() // it ends with Close
	return "http://" + listener.Addr().String(), func() { _ = server.Close() }, nil
}

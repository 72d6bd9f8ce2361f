// Command restate is an order service for Restate's server to invoke. It knows nothing of keys. It prints its address,
// and serves until it is stopped.
package main

import (
	"fmt"
	"log"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	restate "github.com/restatedev/sdk-go"
	"github.com/restatedev/sdk-go/server"
)

var executions atomic.Int64

type order struct {
	ID   int64  `json:"id"`
	Item string `json:"item"`
	Qty  int    `json:"qty"`
	Note string `json:"note"`
}

func main() {
	orders := restate.NewService("orders").
		Handler("create", restate.NewServiceHandler(create)).
		Handler("refund", restate.NewServiceHandler(create)).
		Handler("count", restate.NewServiceHandler(count))
	handler, err := server.NewRestate().Bind(orders).Handler()
	if err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("http://%s\n", listener.Addr())
	app := http.Server{Handler: handler, Protocols: &http.Protocols{}}
	app.Protocols.SetUnencryptedHTTP2(true)
	log.Fatal(app.Serve(listener))
}

func create(ctx restate.Context, o order) (_ order, err error) {
	o.ID, err = restate.Run(ctx, func(restate.RunContext) (int64, error) {
		time.Sleep(50 * time.Millisecond)
		if o.Item == "broken" {
			return 0, restate.TerminalErrorf("the warehouse refused")
		}
		return executions.Add(1), nil
	})
	return o, err
}

func count(restate.Context, restate.Void) (int64, error) { return executions.Load(), nil }

// A program in somebody else's module.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"

	"github.com/idemspec/idemspec/mockserver"
	"github.com/idemspec/idemspec/suite"
)

func main() {
	mock, err := mockserver.New(mockserver.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer mock.Close()
	report, err := suite.Run(context.Background(), suite.Config{Quick: true, Targets: []suite.Target{{
		Handler: mock,
		URL:     "/orders",
		Header:  http.Header{"Authorization": {"Bearer test"}},
		Body:    []byte(`{"item":"book","qty":1}`),
	}}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Verdict)
}

package spec_test

import (
	"fmt"
	"log"

	"github.com/idemspec/idemspec/spec"
)

func ExampleParseContract() {
	contract, err := spec.ParseContract("contract.yaml", []byte("{profile: ietf, retention: {ttl: 7d}}"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(contract.Conflict.Status, contract.Retention.TTL)
	// Output: [422] 168h0m0s
}

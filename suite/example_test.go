package suite_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"sync/atomic"

	"github.com/idemspec/idemspec/suite"
)

func ExampleRun() {
	var orders atomic.Int64
	forgetful := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"id":%d}`, orders.Add(1))
	})

	report, err := suite.Run(context.Background(), suite.Config{
		Targets: []suite.Target{{Handler: forgetful, URL: "/orders", Body: []byte(`{"qty":2}`)}},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range report.Results {
		if result.Status == suite.Fail && result.CausedBy == "" {
			fmt.Println(result.ID, "got", result.Findings[0].Got)
		}
	}
	fmt.Println(report.Verdict, "after", report.Executions, "executions")
	// Output:
	// replay.executes-once got 4, one for each request: the key in the header Idempotency-Key is ignored
	// fail after 5 executions
}

func ExampleNewPlan() {
	plan, err := suite.NewPlan(suite.Config{
		Only: []string{"conflict.refused"},
		Targets: []suite.Target{{URL: "https://staging.example.com/charges",
			Body: []byte(`{"amount":500,"customer":"cus_42"}`)}},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, change := range plan.Targets[0].Changes {
		fmt.Println(change.Field, change.From, "→", change.To)
	}
	// Output:
	// ?idemspec (omitted) → 1
	// amount 500 → 499
	// idemspec (omitted) → 1
}

// Roundtripper places orders through an [http.RoundTripper] that retries safely. Copy transport.go. Try it with
//
//	idemspec audit -- go run ./examples/roundtripper
package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"time"
)

func main() {
	api := cmp.Or(os.Getenv("IDEMSPEC_URL"), "http://127.0.0.1:4010")
	client := &http.Client{Transport: &Transport{
		// This API reports a failed execution as 502. A gateway's 502 is no problem document.
		Failed: func(response *http.Response) bool {
			return response.StatusCode == http.StatusBadGateway &&
				response.Header.Get("Content-Type") == "application/problem+json"
		},
	}}
	// The same thing twice is two orders: each call gets a key of its own.
	for _, item := range []string{"book", "book", "lamp"} {
		if err := order(client, api, item); err != nil {
			log.Fatal(err)
		}
	}
}

func order(client *http.Client, api, item string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	body, _ := json.Marshal(map[string]any{"item": item, "qty": 1}) // these values always have a JSON form
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, api+"/orders", bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer test-alice-1")
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if unknown, is := errors.AsType[*UnknownOutcome](err); is {
		return fmt.Errorf("the %s may have been ordered; do not order it again under another key: %w", item, unknown)
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusCreated {
		answer, _ := io.ReadAll(response.Body)
		return fmt.Errorf("the order was refused: %s %s", response.Status, answer)
	}
	fmt.Printf("ordered a %s: %s\n", item, response.Header.Get("Location"))
	return nil
}

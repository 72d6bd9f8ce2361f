// Roundtripper places orders through an [http.RoundTripper] that retries safely. Copy transport.go. Try it with
//
//	idemspec audit -- go run ./examples/roundtripper
package main

import (
	"cmp"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"time"
)

func main() {
	api := cmp.Or(os.Getenv("IDEMSPEC_URL"), "http://127.0.0.1:4010")
	client := &http.Client{Timeout: time.Minute, Transport: &Transport{
		// In this API a reused key gets 422, so every 409 is "still running".
		InProgress: func(response *http.Response) bool { return response.StatusCode == http.StatusConflict },
	}}
	// The same thing twice is two orders: each call gets a key of its own.
	for _, item := range []string{"book", "book", "lamp"} {
		if err := order(client, api, item); err != nil {
			log.Fatal(err)
		}
	}
}

func order(client *http.Client, api, item string) error {
	request, err := http.NewRequest(http.MethodPost, api+"/orders", strings.NewReader(`{"item":"`+item+`","qty":1}`))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer test-alice-1")
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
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

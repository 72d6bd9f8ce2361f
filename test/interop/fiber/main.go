// Command fiber is an order API behind Fiber's idempotency middleware, with its default settings.
// It prints its address, and serves until it is stopped.
package main

import (
	"fmt"
	"log"
	"net"
	"sync/atomic"
	"time"

	"github.com/gofiber/fiber/v3"
	"github.com/gofiber/fiber/v3/middleware/idempotency"
)

var executions atomic.Int64

func main() {
	app := fiber.New()
	app.Use(authenticate, idempotency.New())
	app.Post("/orders", create)
	app.Post("/refunds", create)
	app.Get("/count", func(c fiber.Ctx) error { return c.JSON(fiber.Map{"count": executions.Load()}) })

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("http://%s\n", listener.Addr())
	log.Fatal(app.Listener(listener, fiber.ListenConfig{DisableStartupMessage: true}))
}

func authenticate(c fiber.Ctx) error {
	if token := c.Get("Authorization"); token != "Bearer ann-token" && token != "Bearer bob-token" {
		return fiber.ErrUnauthorized
	}
	return c.Next()
}

func create(c fiber.Ctx) error {
	var order struct {
		ID   int64  `json:"id"`
		Item string `json:"item"`
		Qty  int    `json:"qty"`
		Note string `json:"note"`
	}
	if err := c.Bind().JSON(&order); err != nil {
		return fiber.ErrBadRequest
	}
	time.Sleep(50 * time.Millisecond)
	if order.Item == "broken" {
		return fiber.ErrBadGateway
	}
	order.ID = executions.Add(1)
	c.Location(fmt.Sprintf("%s/%d", c.Path(), order.ID))
	return c.Status(fiber.StatusCreated).JSON(order)
}

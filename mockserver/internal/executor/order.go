package executor

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"time"

	"github.com/tidwall/gjson"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
	"github.com/idemspec/idemspec/mockserver/store"
)

var orderLayout = schemas.LayoutOf([]byte(`{"id":"","createdAt":""}`))

func createOrder(c *Call) (store.Outcome, error) {
	request, _ := c.Body.(map[string]any)
	order := make(map[string]any, len(request)+2)
	maps.Copy(order, request)
	for _, file := range c.Files {
		order[file.Field] = map[string]any{"name": file.Name, "size": len(file.Data)}
	}
	order["id"], order["createdAt"] = c.ID, c.Now.UTC().Format(time.RFC3339)

	body := schemas.AppendJSON(make([]byte, 0, 128), order, c.Schema, orderLayout)
	response := answerJSON(http.StatusCreated, body)
	response.Header["Location"] = []string{c.Path + "/" + c.ID}
	created := store.Object{Collection: c.Collection, ID: c.ID, Body: body}
	return store.Outcome{Response: response, Objects: []store.Object{created}}, nil
}

// listOrders leaves out the optional members, which may be large.
func listOrders(c *Call) (store.Outcome, error) {
	orders, err := c.Objects.Objects(c.Context, c.Owner, c.Collection)
	list := make([]json.RawMessage, len(orders))
	for i, order := range orders {
		list[i] = json.RawMessage(gjson.GetBytes(order, "{id,createdAt,item,qty}").Raw)
	}
	return store.Outcome{Response: answerJSON(http.StatusOK, encode(list))}, err
}

func readOrder(c *Call) (store.Outcome, error) {
	order, err := c.Objects.Object(c.Context, c.Owner, c.Collection, c.Variables["id"])
	return store.Outcome{Response: answerJSON(http.StatusOK, order)}, err
}

func deleteOrder(c *Call) (store.Outcome, error) {
	_, err := c.Objects.Object(c.Context, c.Owner, c.Collection, c.Variables["id"])
	return store.Outcome{
		Response: store.Response{Status: http.StatusNoContent, Header: http.Header{}},
		Objects:  []store.Object{{Collection: c.Collection, ID: c.Variables["id"]}},
	}, err
}

// captureOrder works once for each order.
func captureOrder(c *Call) (store.Outcome, error) {
	order, captures := c.Variables["id"], c.Collection+"/captures"
	if _, err := c.Objects.Object(c.Context, c.Owner, c.Collection, order); err != nil {
		return store.Outcome{}, err
	}
	if _, err := c.Objects.Object(c.Context, c.Owner, captures, order); !errors.Is(err, store.ErrNotFound) {
		return store.Outcome{}, cmp.Or[error](err, problem.New(problem.Invalid, "The order is captured already."))
	}
	body := encode(map[string]any{"id": c.ID, "order": order, "amount": c.field("amount")})
	capture := store.Object{Collection: captures, ID: order, Body: body}
	return store.Outcome{Response: answerJSON(http.StatusCreated, body), Objects: []store.Object{capture}}, nil
}

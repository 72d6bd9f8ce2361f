package mockserver

import (
	"context"
	"time"

	"github.com/idemspec/idemspec/mockserver/internal/control"
)

// controlled is the server as its controls see it.
type controlled struct{ *Server }

func (c controlled) Now(ctx context.Context) (time.Time, error) { return c.steps.Store.Now(ctx) }

func (c controlled) Document() control.Document {
	served := c.site.Load().document
	document := control.Document{Title: served.Title}
	for _, o := range served.Operations {
		document.Operations = append(document.Operations, control.Operation{ID: o.ID, Method: o.Method, Path: o.Path, Keyed: o.Contract != nil})
	}
	if problem := c.staleBecause.Load(); problem != nil {
		document.Problem = *problem
	}
	return document
}

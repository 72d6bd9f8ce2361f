package mockserver

import (
	"fmt"

	"github.com/idemspec/idemspec/mockserver/internal/generic"
	"github.com/idemspec/idemspec/mockserver/internal/observe/control"
)

// newData checks starting data against the document that is served.
func (s *Server) newData(things Data) (control.Data, error) {
	data, err := generic.NewData(things)
	if err == nil {
		err = s.api.Load().checkData(data)
	}
	return data, err
}

func (a *api) checkData(data *generic.Data) error {
	for _, rt := range a.routes {
		if !rt.executor.TakesData && data.Names(rt.operation.Path) {
			return fmt.Errorf("%s: the executor %s takes no data", rt.operation.Path, rt.settings.Executor)
		}
	}
	return data.Check(a.plans)
}

// dataOf returns a request's starting data: that of its namespace, of all namespaces, and of the configuration.
func (s *Server) dataOf(c *call) (layers []*generic.Data) {
	for _, given := range c.Data() {
		if data, isGiven := given.(*generic.Data); isGiven {
			layers = append(layers, data)
		}
	}
	if len(s.config.Data) > 0 {
		layers = append(layers, s.data)
	}
	return layers
}

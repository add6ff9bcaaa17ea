package proxy

import (
	"context"
	"errors"
	"maps"
	"net/netip"
	"os"

	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"

	"github.com/seatrial/seatrial/internal/embedded/network"
	"github.com/seatrial/seatrial/internal/embedded/network/catalog"
)

// routeTable is what a Proxy needs of a Table. Tests use a fake.
type routeTable interface {
	Set(Frontend, Route) error
	Delete(Frontend) error
}

// Proxy keeps one host's table in step with the cluster's Services.
type Proxy struct {
	host  Host
	table routeTable
	// frontends remembers what each Service last had, to remove what it loses.
	frontends map[cache.ObjectName]map[Frontend]Route
}

// New prepares a host, whose network namespace is nil for the caller's own.
func New(host Host, namespace *os.File) (*Proxy, error) {
	table, err := NewTable(TableOptions{
		Name: "services", Namespace: namespace, Pods: host.Pods, Refused: netip.MustParsePrefix(network.ServiceRange),
	})
	if err != nil {
		return nil, err
	}
	return &Proxy{host: host, table: table, frontends: map[cache.ObjectName]map[Frontend]Route{}}, nil
}

// Start programs the Services that exist, and then follows them until ctx ends.
func (p *Proxy) Start(ctx context.Context, services *catalog.Catalog) error {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[cache.ObjectName]())
	context.AfterFunc(ctx, queue.ShutDown)
	if err := services.OnChange(queue.Add); err != nil {
		return err
	}
	for _, service := range services.All() {
		if err := p.sync(services, cache.MetaObjectToName(service)); err != nil {
			return err
		}
	}
	go func() {
		for {
			name, stopped := queue.Get()
			if stopped {
				return
			}
			if err := p.sync(services, name); err != nil {
				klog.ErrorS(err, "Programming a Service failed", "service", name, "node", p.host.NodeName)
				queue.AddRateLimited(name)
			} else {
				queue.Forget(name)
			}
			queue.Done(name)
		}
	}()
	return nil
}

func (p *Proxy) sync(services *catalog.Catalog, name cache.ObjectName) error {
	wanted := map[Frontend]Route{}
	if service, endpointSlices := services.Get(name); service != nil {
		wanted = routesFor(p.host, service, endpointSlices)
	}
	return p.apply(name, wanted)
}

// apply replaces a Service's routes. A frontend that fails does not hold up the others.
func (p *Proxy) apply(name cache.ObjectName, wanted map[Frontend]Route) error {
	var errs []error
	for frontend := range p.frontends[name] {
		if _, kept := wanted[frontend]; !kept {
			errs = append(errs, p.release(name, frontend))
		}
	}
	for frontend, route := range wanted {
		errs = append(errs, p.table.Set(frontend, route))
	}
	if err := errors.Join(errs...); err != nil {
		// Remember the old frontends too, so that the retry removes them.
		maps.Insert(wanted, maps.All(p.frontends[name]))
		p.frontends[name] = wanted
		return err
	}
	if len(wanted) == 0 {
		delete(p.frontends, name)
	} else {
		p.frontends[name] = wanted
	}
	return nil
}

// release removes a frontend, unless another Service has taken it over already.
func (p *Proxy) release(owner cache.ObjectName, frontend Frontend) error {
	for name, routes := range p.frontends {
		if route, taken := routes[frontend]; taken && name != owner {
			return p.table.Set(frontend, route)
		}
	}
	return p.table.Delete(frontend)
}

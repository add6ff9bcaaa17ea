// Package injector traces the changes to stored objects, and injects the faults of package
// faults into the operator's requests. It works at the storage, which alone knows whether a
// write changes anything, and when an object is really gone.
package injector

import (
	"encoding/json"
	"net/http"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/api/faults"
)

// maxChanges bounds the memory for changes that nobody reads.
const maxChanges = 20_000

// Injector needs the API server to be wrapped with all of Filter, Admission and Storage.
type Injector struct {
	mu       sync.Mutex
	tracing  bool
	accounts sets.Set[string]
	fenced   sets.Set[string]
	fault    *armedFault

	changes    []faults.Change
	overflowed bool
	// underWay counts the operator's requests, and lastEnded is when one last ended.
	underWay  int
	lastEnded time.Time
}

// armedFault's fields are guarded by the Injector's lock.
type armedFault struct {
	faults.Fault
	fired bool
	// listed has the pods that have been shown an old view.
	listed   sets.Set[string]
	disarmed chan struct{}
}

// New returns an Injector that does nothing until a trace is started.
func New() *Injector { return &Injector{fenced: sets.New[string]()} }

func (i *Injector) routes() *http.ServeMux {
	routes := http.NewServeMux()
	routes.Handle(faults.StartTrace, decoding(i, i.start))
	routes.Handle(faults.Arm, decoding(i, i.arm))
	routes.Handle(faults.Fence, decoding(i, func(pods []string) { i.fenced.Insert(pods...) }))
	routes.HandleFunc(faults.Disarm, func(http.ResponseWriter, *http.Request) {
		i.mu.Lock()
		defer i.mu.Unlock()
		i.disarm()
	})
	routes.HandleFunc(faults.ReadTrace, func(out http.ResponseWriter, _ *http.Request) {
		out.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(out).Encode(i.takePage())
	})
	return routes
}

// decoding returns a handler that passes a request's body to handle, with the lock held.
func decoding[T any](i *Injector, handle func(T)) http.HandlerFunc {
	return func(out http.ResponseWriter, in *http.Request) {
		var body T
		if err := json.NewDecoder(in.Body).Decode(&body); err != nil {
			http.Error(out, err.Error(), http.StatusBadRequest)
			return
		}
		i.mu.Lock()
		defer i.mu.Unlock()
		handle(body)
	}
}

func (i *Injector) start(session faults.Session) {
	i.disarm()
	i.tracing, i.accounts = true, sets.New(session.Accounts...)
	i.changes, i.overflowed = nil, false
}

func (i *Injector) arm(fault faults.Fault) {
	i.disarm()
	i.fault = &armedFault{Fault: fault, listed: sets.New[string](), disarmed: make(chan struct{})}
}

func (i *Injector) disarm() {
	if i.fault != nil {
		close(i.fault.disarmed)
		i.fault = nil
	}
}

func (i *Injector) takePage() faults.Page {
	i.mu.Lock()
	defer i.mu.Unlock()
	page := faults.Page{Changes: i.changes, Overflowed: i.overflowed, Fired: i.fault != nil && i.fault.fired}
	if i.underWay == 0 {
		page.Idle = time.Since(i.lastEnded)
	}
	i.changes = nil
	return page
}

func (i *Injector) record(change faults.Change) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if len(i.changes) >= maxChanges {
		i.overflowed = true
		return
	}
	change.Time = time.Now()
	i.changes = append(i.changes, change)
}

// faultFor is asked about a write that is about to change an object. It decides once for
// each request and object, since the storage tries a write again if its cache was behind.
func (i *Injector) faultFor(r *request, resource, name string) *armedFault {
	if r.actor != faults.Operator || r.resource != resource {
		return nil
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	if r.judged.Has(name) {
		return r.fault
	}
	r.judged.Insert(name)
	fault := i.fault
	if fault == nil || fault.fired || fault.Resource != resource || fault.Verb != r.verb || fault.Subresource != r.subresource {
		return nil
	}
	if fault.Name != "" && fault.Name != name {
		return nil
	}
	if fault.Skip > 0 {
		fault.Skip--
		return nil
	}
	r.fault = fault
	return fault
}

// fire marks the request's fault as having acted, and returns its type. It is empty if there is none, or it has acted before.
func (i *Injector) fire(r *request) faults.Type {
	i.mu.Lock()
	defer i.mu.Unlock()
	if r.fault == nil || r.fault.fired {
		return ""
	}
	r.fault.fired, r.fired = true, r.fault
	if r.fault.Type == faults.Kill {
		i.fenced.Insert(r.pod)
	}
	return r.fault.Type
}

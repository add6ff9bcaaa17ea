// Package simulator imitates the NSX Manager calls that the operator makes, and
// can be told to misbehave. It keeps its state in memory. It shares no type with
// the client, so that a misspelled key on one side fails a test.
package simulator

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"sync"
)

// Login is what the simulator accepts. An empty password or token accepts nothing.
type Login struct{ Username, Password, Token string }

// Settings apply to every call.
type Settings struct {
	// Version is the product version to report; by default 4.2.0.
	Version string `json:"version"`
	// PageSize caps the results on one page of a search, or of the list of certificates.
	PageSize int `json:"pageSize"`
	// Down drops every connection without an answer.
	Down bool `json:"down"`
}

// Simulator is one simulated NSX cluster.
type Simulator struct {
	login Login

	mutex    sync.Mutex
	changed  chan struct{} // closed and replaced by every update
	settings Settings
	objects  map[string]*Object // by ID
	index    index
	sessions map[string]string         // XSRF tokens by cookie
	calls    map[string]map[string]int // by account, then by name of call
	faults   []*activeFault
}

// New returns an empty simulator.
func New(login Login) *Simulator {
	return &Simulator{
		login:    login,
		changed:  make(chan struct{}),
		objects:  map[string]*Object{},
		index:    index{objects: map[string]*Object{}, frozen: map[string]bool{}},
		sessions: map[string]string{},
		calls:    map[string]map[string]int{},
	}
}

// Configure replaces the settings.
func (s *Simulator) Configure(settings Settings) {
	s.update(func() { s.settings = settings })
}

// update runs change under the lock, and wakes those that await something.
func (s *Simulator) update(change func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

// await blocks until the condition, which runs under the lock, holds.
func (s *Simulator) await(ctx context.Context, condition func() bool) error {
	for {
		s.mutex.Lock()
		done, changed := condition(), s.changed
		s.mutex.Unlock()
		if done {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// reply is an answer that is not sent yet. Its body shares nothing mutable with the store.
type reply struct {
	status int
	header http.Header
	body   any
}

// refuse makes an error in NSX's form, with a code that is the simulator's own.
func refuse(status int, message string) reply { return refuseWithCode(status, 0, message) }

func refuseWithCode(status, code int, message string) reply {
	return reply{status: status, body: map[string]any{"error_code": cmp.Or(code, 90000+status), "error_message": message}}
}

func (r reply) send(w http.ResponseWriter) {
	for key, values := range r.header {
		w.Header()[key] = values
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.status)
	if r.body != nil {
		_ = json.NewEncoder(w).Encode(r.body) // It fails only if the client has left.
	}
}

package simulator

import (
	"context"
	"net/http"
	"slices"
	"strings"
)

// Fault picks calls and says what happens to them. One with no effect only counts its hits.
type Fault struct {
	// Each of these that is set must match. Call is a name as in State.Calls; Path is any part of the path.
	Account string `json:"account"`
	Call    string `json:"call"`
	Method  string `json:"method"`
	Path    string `json:"path"`
	// Count limits the hits; 0 does not.
	Count int `json:"count"`

	// Hold keeps the call open until the fault is cleared or the client leaves.
	Hold bool `json:"hold"`
	// Drop closes the connection without an answer.
	Drop bool `json:"drop"`
	// Status answers with that error. Code sets its error_code, and RetryAfter adds that header.
	Status     int    `json:"status"`
	Code       int    `json:"code"`
	RetryAfter string `json:"retryAfter"`
	// After lets the call take effect first, so that only its answer suffers.
	After bool `json:"after"`
}

type activeFault struct {
	Fault
	hits    int
	cleared chan struct{}
}

// Inject adds a fault. Of several that match a call, the oldest that is not used up strikes.
func (s *Simulator) Inject(fault Fault) {
	s.update(func() { s.faults = append(s.faults, &activeFault{Fault: fault, cleared: make(chan struct{})}) })
}

// ClearFaults removes the faults that were injected with this Account, and releases their calls.
func (s *Simulator) ClearFaults(account string) {
	s.update(func() {
		s.faults = slices.DeleteFunc(s.faults, func(fault *activeFault) bool {
			if fault.Account == account {
				close(fault.cleared)
			}
			return fault.Account == account
		})
	})
}

// AwaitHits blocks until the faults with this Account have struck that many calls in all.
func (s *Simulator) AwaitHits(ctx context.Context, account string, want int) error {
	return s.await(ctx, func() bool {
		hits := 0
		for _, fault := range s.faults {
			if fault.Account == account {
				hits += fault.hits
			}
		}
		return hits >= want
	})
}

func (s *Simulator) faultFor(c *call) *activeFault {
	if s.settings.Down {
		return &activeFault{Fault: Fault{Drop: true}}
	}
	for _, fault := range s.faults {
		if fault.picks(c) && (fault.Count == 0 || fault.hits < fault.Count) {
			fault.hits++
			return fault
		}
	}
	return nil
}

func (f *Fault) picks(c *call) bool {
	return (f.Account == "" || f.Account == c.account) && (f.Call == "" || f.Call == c.name) &&
		(f.Method == "" || f.Method == c.Method) && strings.Contains(c.URL.Path, f.Path)
}

// strike applies the fault, and returns the answer to give instead, if any.
func (f *activeFault) strike(ctx context.Context) (failure reply, failed bool) {
	if f.Hold {
		select {
		case <-f.cleared:
		case <-ctx.Done():
		}
	}
	if f.Drop || ctx.Err() != nil {
		panic(http.ErrAbortHandler) // This is how a handler hangs up.
	}
	if f.Status == 0 {
		return reply{}, false
	}
	failure = refuseWithCode(f.Status, f.Code, "Simulated failure")
	if f.RetryAfter != "" {
		failure.header = http.Header{"Retry-After": {f.RetryAfter}}
	}
	return failure, true
}

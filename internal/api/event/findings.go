package event

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Findings are what a run found besides the verdicts of its tests.
type Findings struct {
	// Timeline returns what happened, in order and with secrets masked.
	Timeline    func() []TimelineEntry
	Coverage    *Coverage
	Permissions []Permissions
	// Stubs are the images whose containers ran nothing.
	Stubs []string
	// Kubernetes lists the versions that the run was on.
	Kubernetes []string
	Shard      Shard
}

// Shard says which part of a larger run one is. It is zero for a whole run.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
	// Division is the same for the shards that have divided the same tests in the same way.
	Division string `json:"division,omitempty"`
	// Code is the same for the shards that have tested the same source code.
	Code string `json:"code,omitempty"`
}

// JoinTimelines returns the entries of all, in order.
func JoinTimelines(all ...[]TimelineEntry) []TimelineEntry {
	joined := slices.Concat(all...)
	slices.SortStableFunc(joined, func(a, b TimelineEntry) int { return a.Time.Compare(b.Time) })
	return joined
}

// The kinds of a TimelineEntry.
const (
	WriteEntry = "write"
	EventEntry = "event"
	LogEntry   = "log"
	GapEntry   = "gap"
)

// TimelineEntry is a write to the API server, a Kubernetes Event, an entry of a pod's log, or a gap in the record of those.
type TimelineEntry struct {
	Time time.Time
	// Until is the end of a gap.
	Until     time.Time
	Kind      string
	Namespace string
	// Object is what a write or an Event is about. Its Owners are known only for a write.
	Object ObjectRef
	Owners []ObjectRef
	// Source is the client that wrote, the component that reported or the pod that logged.
	Source  string
	Message string
	Changes []Change
	// Warning marks an Event of type Warning.
	Warning bool
	// System marks a write by one of Kubernetes' own components.
	System bool
}

// ObjectRef names an object. An owner's has no namespace, as in Kubernetes.
type ObjectRef struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// Change is a field that a write changed. The values are JSON; an absent one is empty.
type Change struct {
	Path   string `json:"path"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

func (c Change) String() string {
	return fmt.Sprintf("%s: %s → %s", c.Path, cmp.Or(c.Before, "none"), cmp.Or(c.After, "none"))
}

// Statements counts the statements of some code, and those of them that ran.
type Statements struct{ Covered, All int }

// Percent is the share that ran. It is 100 if there are no statements.
func (s Statements) Percent() float64 {
	if s.All == 0 {
		return 100
	}
	return 100 * float64(s.Covered) / float64(s.All)
}

func (s Statements) String() string {
	if s.All == 0 {
		return "no statements"
	}
	return fmt.Sprintf("%.1f%% (%d of %d statements)", s.Percent(), s.Covered, s.All)
}

// Coverage says how much of the Go images' code the tests ran.
type Coverage struct {
	Total    Statements
	Packages map[string]Statements
	// Since is a Git revision, or empty. Patch and Uncovered describe the lines that changed after it.
	Since string
	Patch Statements
	// Uncovered has entries such as file.go:12-14.
	Uncovered []string
	// Profile is the text of cover.out.
	Profile string
}

// Permissions compares what RBAC grants a service account or user with what it asked for.
type Permissions struct {
	// Name is NAMESPACE/NAME for a service account.
	Name           string
	IsUser         bool
	Denied, Unused []string
	// Minimal is the YAML of roles that grant only what was used.
	Minimal string
	// Basis is what Unused and Minimal were worked out from, so that those of several runs can be joined.
	Basis string
	// OnlyDenials says that the run was cut short, so that it is not known what is unused.
	OnlyDenials bool
}

// Subject names the account or user in a sentence.
func (p Permissions) Subject() string {
	if p.IsUser {
		return "the user " + p.Name
	}
	return "the service account " + p.Name
}

// OnlyDenials keeps what holds although some tests did not run.
func OnlyDenials(all []Permissions) []Permissions {
	var denials []Permissions
	for _, p := range all {
		if len(p.Denied) > 0 {
			denials = append(denials, Permissions{Name: p.Name, IsUser: p.IsUser, Denied: p.Denied, OnlyDenials: true})
		}
	}
	return denials
}

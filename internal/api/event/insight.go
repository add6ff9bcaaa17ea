package event

import (
	"cmp"
	"fmt"
	"time"
)

// Operation is one that a test ran.
type Operation struct {
	Step, Verb string
	// Subject is the object, if it has one.
	Subject string
	File    string
	Line    int
	Started time.Time
	Elapsed time.Duration
	Failed  bool
	// Reaction is, for a wait that followed a write, the time from that write until it came true.
	Reaction time.Duration
}

// Change is a field's, with values as JSON. An absent one is empty.
type Change struct {
	Path   string `json:"path"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

func (c Change) String() string {
	return fmt.Sprintf("%s: %s → %s", c.Path, cmp.Or(c.Before, "none"), cmp.Or(c.After, "none"))
}

// The kinds of a Happening.
const (
	Wrote    = "write"
	Reported = "event"
	Logged   = "log"
)

// Happening is a write, an event or a line of a log.
type Happening struct {
	Time      time.Time
	Kind      string
	Namespace string
	Who, What string
	Changes   []Change
	// Alarming marks a warning event, and Routine a write of Kubernetes' own.
	Alarming, Routine bool
}

// Share is a number of statements, and how many of them ran.
type Share struct{ Covered, All int }

// Percent is 100 for no statement.
func (s Share) Percent() float64 {
	if s.All == 0 {
		return 100
	}
	return 100 * float64(s.Covered) / float64(s.All)
}

func (s Share) String() string {
	return fmt.Sprintf("%.1f%% (%d of %d statements)", s.Percent(), s.Covered, s.All)
}

// Coverage is what the tests ran of the Go images.
type Coverage struct {
	Total    Share
	Packages map[string]Share
	// Since is the revision, if any, whose later changes Patch and Uncovered are of.
	Since string
	Patch Share
	// Uncovered has entries such as file.go:12-14.
	Uncovered []string
	// Profile is the text of cover.out.
	Profile string
}

// Rights is what one service account or user needs.
type Rights struct {
	// Name is NAMESPACE/NAME for a service account.
	Name           string
	IsUser         bool
	Denied, Unused []string
	// Minimal is YAML.
	Minimal string
}

// Who names the account or user in a sentence.
func (r Rights) Who() string {
	return map[bool]string{true: "the user ", false: "the service account "}[r.IsUser] + r.Name
}

// Insight is what a run found besides its verdicts.
type Insight struct {
	// Timeline returns what happened, in order and masked.
	Timeline func() []Happening
	Coverage *Coverage
	Rights   []Rights
	// Stubs are the images whose containers ran nothing.
	Stubs []string
}

// Package spec loads Chainsaw's tests and configuration into a model that
// remembers where each part was written. It needs no cluster.
package spec

import (
	"cmp"
	"time"

	"github.com/kyverno/chainsaw/pkg/apis/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/match"
)

// Test is one Test document.
type Test struct {
	Settings
	Name string
	At   input.Position
	// Dir is the folder that the test's paths are relative to.
	Dir        string
	Metadata   map[string]any
	Labels     map[string]string
	Skip       bool
	Concurrent bool
	Namespace  Namespace
	Scenarios  []Scenario
	Steps      []Step
	// Catch runs before the catch of the step that failed.
	Catch []Operation
	// Annotations apply to each of the test's assertions.
	Annotations Annotations
	// LoadErrors are the mistakes, other than unknown keys and wrong types, for which Chainsaw
	// would refuse the test. They and the Diagnostics matter only if the test is selected.
	LoadErrors []error
	Diagnostics
	// Invalid, if set, fails the test before its first step.
	Invalid error
	// KUTTL, if set, says why these numbered files work only under KUTTL.
	KUTTL error
	// numbered is set for a test that is made of numbered files.
	numbered bool
}

// Namespace says where tests run. Nil and empty fields are inherited.
type Namespace struct {
	// Name is empty when each test gets a fresh one.
	Name       string
	Template   map[string]any
	Compiler   v1alpha1.Compiler
	FastDelete *bool
}

// Over returns n with its unset fields taken from outer.
func (n Namespace) Over(outer Namespace) Namespace {
	n.Name, n.FastDelete = cmp.Or(n.Name, outer.Name), cmp.Or(n.FastDelete, outer.FastDelete)
	if n.Template == nil {
		n.Template, n.Compiler = outer.Template, outer.Compiler
	}
	return n
}

// Scenario is a run of a test with bindings of its own.
type Scenario struct {
	Name     string
	Bindings []Binding
}

// Step is one step of a test, with its template filled in.
type Step struct {
	Settings
	Name                         string
	At                           input.Position
	Try, Catch, Finally, Cleanup []Operation
}

// Verb is the kind of an operation, as spelt in a file.
type Verb string

// The verbs.
const (
	Apply    Verb = "apply"
	Assert   Verb = "assert"
	Command  Verb = "command"
	Create   Verb = "create"
	Delete   Verb = "delete"
	Describe Verb = "describe"
	Error    Verb = "error"
	Events   Verb = "events"
	Get      Verb = "get"
	Patch    Verb = "patch"
	PodLogs  Verb = "podLogs"
	Proxy    Verb = "proxy"
	Script   Verb = "script"
	Sleep    Verb = "sleep"
	Update   Verb = "update"
	Wait     Verb = "wait"
)

// Checks reports whether the verb's documents are assertions.
func (v Verb) Checks() bool { return v == Assert || v == Error }

// TimeoutIn returns the field of timeouts that limits the verb.
func (v Verb) TimeoutIn(timeouts *v1alpha1.Timeouts) **metav1.Duration {
	switch v {
	case Apply, Create, Patch, Update:
		return &timeouts.Apply
	case Assert:
		return &timeouts.Assert
	case Error:
		return &timeouts.Error
	case Delete:
		return &timeouts.Delete
	}
	return &timeouts.Exec
}

// Operation is an item of try, catch, finally or cleanup. Fields that its verb
// does not have are zero.
type Operation struct {
	Settings
	Verb            Verb
	At              input.Position
	ContinueOnError bool
	// Invalid, if set, fails the operation in place of running it.
	Invalid error
	// Timeout is the operation's own. It is in Timeouts too, where $timeouts finds it.
	Timeout *metav1.Duration
	Outputs []Output

	// Source is nil for an operation that does not act on documents.
	Source      *Source
	DryRun      bool
	Subresource string
	Expect      []Expectation

	Exec     Exec
	Kubectl  *Kubectl
	Duration time.Duration
}

// Exec is the program that a script or command runs.
type Exec struct {
	Program    string
	Args       []string
	WorkDir    string
	Env        []Binding
	Check      match.Tree
	HideOutput bool
}

// Kubectl is an operation that kubectl carries out. Its texts may be expressions.
type Kubectl struct {
	APIVersion, Kind          string
	Namespace, Name, Selector string
	Format, Container         string
	Port, Path                string
	Tail                      *int
	ShowEvents                *bool
	// For holds the parts of kubectl wait's --for.
	For []string
}

// Expectation checks the outcome of a write to the objects that Match selects.
type Expectation struct {
	Match, Check match.Tree
	At           input.Position
}

// Binding names a value for expressions or for a script's environment.
type Binding struct {
	v1alpha1.Binding
	At input.Position
}

// Output is a binding made from an operation's result.
type Output struct {
	Binding
	// When is the output's "match".
	When match.Tree
}

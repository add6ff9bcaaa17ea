// Package spec loads Chainsaw test files into a model that remembers where
// each part was written. It needs no cluster.
package spec

import (
	"time"

	"github.com/kyverno/chainsaw/pkg/apis/v1alpha1"
	"github.com/kyverno/kyverno-json/pkg/core/compilers"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/input"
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
	Skip       bool
	Concurrent bool
	// Namespace is empty when the test wants a fresh one.
	Namespace             string
	FastNamespaceDeletion bool
	Steps                 []Step
	// Catch runs before the catch of the step that failed.
	Catch []Operation
}

// Step is one step of a test.
type Step struct {
	Settings
	Name                         string
	Try, Catch, Finally, Cleanup []Operation
}

// Settings are what a test, step or operation changes for everything in it.
// Nil and empty fields are inherited.
type Settings struct {
	Compiler    v1alpha1.Compiler
	Template    *bool
	SkipDelete  *bool
	Propagation metav1.DeletionPropagation
	Timeouts    v1alpha1.Timeouts
	Bindings    []Binding
}

// Compilers returns outer with the default language that s chooses, if any.
func (s Settings) Compilers(outer compilers.Compilers) compilers.Compilers {
	return outer.WithDefaultCompiler(string(s.Compiler))
}

// Verb is the kind of an operation, as spelt in a file.
type Verb string

// The verbs that can be run.
const (
	Apply   Verb = "apply"
	Assert  Verb = "assert"
	Command Verb = "command"
	Create  Verb = "create"
	Delete  Verb = "delete"
	Error   Verb = "error"
	Patch   Verb = "patch"
	Script  Verb = "script"
	Sleep   Verb = "sleep"
	Update  Verb = "update"
)

// Operation is an item of try, catch, finally or cleanup. Fields that its verb
// does not have are zero.
type Operation struct {
	Settings
	Verb            Verb
	At              input.Position
	ContinueOnError bool
	// Timeout overrides the one of Timeouts that applies to the verb.
	Timeout *metav1.Duration
	Outputs []Output

	// Source is nil for an operation that does not act on documents.
	Source      *Source
	DryRun      bool
	Subresource string
	Expect      []Expectation

	Exec     Exec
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

// Expectation checks the outcome of a write to the objects that Match selects.
type Expectation struct{ Match, Check match.Tree }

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

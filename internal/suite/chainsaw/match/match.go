// Package match compares values with Chainsaw's assertion trees. Chainsaw's
// matcher gives the verdict; this package says which fields differ and why.
package match

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/kyverno/chainsaw/pkg/apis"
	"github.com/kyverno/chainsaw/pkg/apis/v1alpha1"
	"github.com/kyverno/chainsaw/pkg/engine/checks"
	"github.com/kyverno/kyverno-json/pkg/core/compilers"

	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/secret"
)

// maxDifferences is how many differences a message lists.
const maxDifferences = 12

var (
	volatileFunction = regexp.MustCompile(`\b(x_k8s_\w+|time_now\w*|time_since|random)\s*\(`)
	terminalMessage  = regexp.MustCompile(`variable not defined: \$|unknown function: |invalid arity, the function `)
)

// Tree is an assertion tree and the place where it was written. Value may have
// fields that Node lacks, such as the test's namespace.
type Tree struct {
	Value any
	Node  input.Node
}

// Absent reports whether there is no assertion.
func (t Tree) Absent() bool { return t.Value == nil }

// Volatile reports whether the verdict can change while the value stays the
// same, because an expression asks the cluster or the clock.
func (t Tree) Volatile() bool { return volatileFunction.MatchString(fmt.Sprint(t.Value)) }

// Matcher holds what expressions are evaluated with.
type Matcher struct {
	Compilers compilers.Compilers
	Bindings  apis.Bindings
	Secrets   *secret.Set
}

// Matches gives Chainsaw's verdict. An error means that there is no verdict, because
// part of the tree could not be evaluated; its text may hold secret values.
func (m Matcher) Matches(ctx context.Context, tree Tree, value any) (bool, error) {
	return GuardValue(func() (bool, error) {
		mismatches, err := checks.Check(ctx, m.Compilers, value, m.Bindings, new(v1alpha1.NewCheck(tree.Value)))
		if err != nil {
			return false, err
		}
		return len(mismatches) == 0, nil
	})
}

// IsTerminal reports whether an error from Matches will recur whatever the cluster
// does. The JMESPath library has no error types, so this reads its messages.
func IsTerminal(err error) bool {
	if err == nil {
		return false
	}
	return terminalMessage.MatchString(err.Error())
}

// Difference is one field that is not as asserted.
type Difference struct {
	Path string
	At   input.Position
	// Problem reads "want X, got Y" where it can.
	Problem string
	// Hint is the likely fix, or empty.
	Hint string
}

// Differences are in the order in which the assertion names the fields.
type Differences []Difference

// Explain returns what differs between a tree and a value that does not match
// it. A Secret's values are masked.
func (m Matcher) Explain(tree Tree, value any) Differences {
	return m.walk(tree, value).found
}

// EmptyLoops returns the loops of a tree that have nothing to loop over in
// value. Such a loop passes without checking anything.
func (m Matcher) EmptyLoops(tree Tree, value any) Differences {
	if !strings.Contains(fmt.Sprint(tree.Value), "~") {
		return nil
	}
	return m.walk(tree, value).emptyLoops
}

func (m Matcher) walk(tree Tree, value any) explainer {
	e := explainer{languages: m.Compilers}
	root := cursor{node: tree.Node, at: tree.Node.Position(), bindings: m.Bindings, secrets: m.Secrets}
	e.compare(root, tree.Value, value)
	return e
}

// Lines returns the differences as lines of a message.
func (d Differences) Lines() []string {
	var lines []string
	for _, difference := range d[:min(len(d), maxDifferences)] {
		line := difference.Problem
		if difference.Path != "" {
			line = difference.Path + ": " + line
		}
		lines = append(lines, line)
		if difference.Hint != "" {
			lines = append(lines, "  "+difference.Hint)
		}
	}
	if more := len(d) - maxDifferences; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return lines
}

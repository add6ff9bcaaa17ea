// Package trial plans the perturbations of a workload from what its reference run has
// done, and judges the states that they lead to.
package trial

import (
	"slices"

	"github.com/seatrial/seatrial/internal/explore/workload"
)

// Kind is the way in which a trial perturbs its workload.
type Kind string

// Plain is the workload as it is, and the rest are described in docs/guides/explore.md.
const (
	Plain    Kind = "plain"
	Kill     Kind = "kill"
	Error    Kind = "error"
	Missed   Kind = "missed"
	OldView  Kind = "old-view"
	Drift    Kind = "drift"
	Update   Kind = "update"
	Vary     Kind = "vary"
	BadValue Kind = "bad-value"
	Delete   Kind = "delete"
)

// Kinds returns those that can be planned.
func Kinds() []Kind {
	return []Kind{Kill, Error, Missed, OldView, Drift, Update, Vary, BadValue, Delete}
}

// Trial is one perturbed run.
type Trial struct {
	Kind  Kind
	Steps workload.Steps
	// Rank is 0 for those that are likeliest to show a bug. Order is what decides within a rank, before the seed does.
	Rank, Order int
	// Point is the same for trials that do the same to like objects, also in other workloads.
	Point string
	// Varied says how a resource differs from the workload's, if it does.
	Varied string
	// Retains says that the variation may ask the operator to keep something.
	Retains bool
	// Parts makes it a sweep, whose last steps are the perturbations of these trials.
	Parts []Trial

	// hasStalled says that the sweep before this one has stopped at its first part.
	hasStalled bool
}

// first returns the index of the first step that is perturbed, or the number of steps if none is.
func (t Trial) first() int {
	if first := slices.IndexFunc(t.Steps, workload.Step.IsPerturbed); first >= 0 {
		return first
	}
	return len(t.Steps)
}

// Focus returns the index of the step at which the perturbation is over, or -1 if there is none.
func (t Trial) Focus() int {
	for i, step := range slices.Backward(t.Steps) {
		if step.Rushed {
			return min(i+1, len(t.Steps)-1)
		}
		if step.IsPerturbed() {
			return i
		}
	}
	return -1
}

// LeadsUpTo reports whether a step comes before any perturbation, so that its state has to be the reference's.
func (t Trial) LeadsUpTo(step int) bool { return step < t.first() }

// UpTo returns the trial without the steps after one.
func (t Trial) UpTo(step int) Trial {
	t.Steps = slices.Clone(t.Steps[:min(step+1, len(t.Steps))])
	return t
}

// Control returns the trial without its perturbation.
func (t Trial) Control() Trial {
	t.Steps = t.Steps.Control()
	return t
}

// Describe says what the perturbation is. It is empty if there is none.
func (t Trial) Describe() string {
	focus := t.Focus()
	switch {
	case focus < 0:
		return ""
	case focus > 0 && t.Steps[focus-1].Rushed:
		return t.Steps.Describe(focus-1) + "; " + t.Steps.Describe(focus)
	}
	return t.Steps.Describe(focus)
}

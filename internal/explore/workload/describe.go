package workload

import (
	"fmt"
	"strings"

	"github.com/seatrial/seatrial/internal/api/faults"
	"github.com/seatrial/seatrial/internal/journal/diff"
)

// shownChanges is how many of an update's fields its description names.
const shownChanges = 3

// Describe says in a sentence what the step at an index does.
func (s Steps) Describe(index int) string {
	step := s[index]
	text := string(step.Action) + " " + step.String()
	if step.Drift {
		text = string(step.Action) + " the operator's " + step.String()
	}
	switch step.Action {
	case Restart:
		text = "restart the operator"
	case Update:
		text += ": " + s.describeUpdate(index)
	}
	if index > 0 && s[index-1].Rushed {
		text = "meanwhile, " + text
	}
	if step.Fault != nil {
		text += ", and " + s.describeFault(*step.Fault)
	}
	return text
}

func (s Steps) describeUpdate(index int) string {
	step := s[index]
	before := s[:index].FieldsOf(step.Ref)
	changes := diff.Objects(before, Patched(before, step.Fields), step.Kind == "Secret")
	var parts []string
	for _, change := range changes {
		if before == nil {
			parts = append(parts, change.Path+" to "+change.After)
		} else {
			parts = append(parts, change.String())
		}
	}
	// The patch has a whole list, and does not show which part of it is new.
	if list, _, isList := strings.Cut(strings.Join(parts, ""), "["); before == nil && isList && step.Drift {
		return "change an item of " + list
	}
	if len(parts) == 0 {
		return "none of its own fields changes"
	}
	if len(parts) > shownChanges {
		parts = append(parts[:shownChanges], fmt.Sprintf("%d more", len(parts)-shownChanges))
	}
	return strings.Join(parts, ", ")
}

func (s Steps) describeFault(fault faults.Fault) string {
	write := fault.Verb + " of " + strings.TrimSuffix(fault.Resource+"/"+fault.Name, "/")
	if fault.Subresource != "" {
		write = fault.Subresource + " " + write
	}
	if fault.Skip > 0 {
		write += fmt.Sprintf(" (number %d)", fault.Skip+1)
	}
	switch fault.Type {
	case faults.Kill:
		return "kill the operator right after its " + write
	case faults.Pause:
		return "hold the operator up right after its " + write
	case faults.Conflict:
		return "let somebody else get in before the operator's " + write
	case faults.ServerError:
		return "fail the operator's " + write + " once, with the status 500"
	case faults.Timeout:
		return "let the operator's " + write + " time out after it has taken effect"
	case faults.MissedStates:
		return "let the operator's watch of " + fault.Resource + " see only the last state"
	}
	for i, step := range s {
		if step.View != "" {
			return fmt.Sprintf("show it %s as they were just %s step %d, until it has settled", fault.Resource, step.View, i+1)
		}
	}
	return "show it an old view of " + fault.Resource
}

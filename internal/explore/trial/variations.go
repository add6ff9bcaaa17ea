package trial

import (
	"regexp"
	"slices"

	"github.com/seatrial/seatrial/internal/explore/vary"
	"github.com/seatrial/seatrial/internal/explore/workload"
)

var (
	// pausing fields tell an operator to leave things as they are, so that a resource created with one has no objects.
	pausing = regexp.MustCompile(`(?i)pause|suspend|managedBy|management|dry-?run|reconcil|hibernat`)
	// retaining fields may tell an operator to keep objects, or the resource itself.
	retaining = regexp.MustCompile(`(?i)retain|retention|keep|orphan|preserve|protect|prune|cleanup|(deletion|delete|reclaim)Policy|pause`)
)

// variations varies each resource that the workload starts with.
func (r Reference) variations(seed int64) []Trial {
	start := slices.IndexFunc(r.Steps, func(step workload.Step) bool { return step.Action != workload.Create })
	var trials []Trial
	for index, step := range r.Steps[:max(start, 0)] {
		schema := r.Schemas[step.Ref]
		if schema == nil || !r.Reads(r.resourceOf(index)) {
			continue
		}
		for order, variation := range vary.All(schema, step.Object().Object, seed) {
			for _, t := range trialsOf(r.Steps[:start], index, variation) {
				t.Order = order
				trials = append(trials, t)
			}
		}
	}
	return trials
}

// trialsOf creates the resource of a step varied and updates it to the original, and does the reverse.
func trialsOf(steps workload.Steps, index int, variation vary.Variation) []Trial {
	original, varied := steps[index], slices.Clone(steps)
	varied[index].Fields = workload.Content(variation.Object)
	update := func(from, to map[string]any) workload.Step {
		return workload.Step{Action: workload.Update, Ref: original.Ref, Fields: workload.PatchBetween(from, to), Fold: true}
	}
	to, back := update(original.Fields, variation.Object), update(variation.Object, original.Fields)
	kind, there := Vary, steps.With(to)
	if variation.Bad {
		kind, there = BadValue, steps.With(to, back)
	}
	with := func(steps workload.Steps, penalty int, point string) Trial {
		return Trial{
			Kind: kind, Steps: steps.Completed(), Rank: variation.Rank + penalty, Varied: variation.Description,
			Point: point + original.Kind + " " + variation.Description, Retains: retaining.MatchString(variation.Description),
		}
	}
	from := with(varied.With(back), 0, "from ")
	if !variation.Bad && pausing.MatchString(variation.Description) {
		from.Retains = true
		return []Trial{from}
	}
	// Operators forget to take away more often than to add, so the update that takes away comes first.
	if variation.Removes && !variation.Bad {
		from.Rank++
		return []Trial{from, with(there, 0, "to ")}
	}
	return []Trial{from, with(there, 1, "to ")}
}

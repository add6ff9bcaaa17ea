package chainsaw

import (
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

// record notes an action for the timeline. A wait that follows a change gets the
// time from the end of that change until it came true.
func (a *action) record(started time.Time, err error) {
	now := time.Now()
	operation := event.Operation{
		Step: a.step, Verb: string(a.op.Verb), File: input.Display(a.op.At.File), Line: a.op.At.Line, Started: started, Elapsed: now.Sub(started), Failed: err != nil,
	}
	if a.object != nil {
		operation.Subject = kube.Describe(a.object)
	}
	switch a.op.Verb {
	case spec.Assert, spec.Error, spec.Wait:
		held := *a.demands().HoldFor
		if a.op.Verb == spec.Wait {
			held = 0
		}
		if err == nil && !a.changed.IsZero() {
			operation.Reaction = max(now.Sub(a.changed)-held, time.Microsecond)
		}
		if held > 0 || err != nil {
			a.changed = time.Time{}
		}
	case spec.Sleep:
		a.changed = time.Time{}
	case spec.Delete:
		a.changed = started // It ends only when finalizers have reacted.
	case spec.Apply, spec.Create, spec.Patch, spec.Update, spec.Script, spec.Command:
		a.changed = now
	}
	a.result.Operations = append(a.result.Operations, operation)
}

package chainsaw

import (
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

// record adds the action to the test's result. A wait that follows a change also gets
// a reaction time, from the end of that change until the wait succeeded.
func (a *action) record(started time.Time, err error) {
	now := time.Now()
	operation := event.Operation{
		Step:    a.step,
		Verb:    string(a.op.Verb),
		File:    input.Display(a.op.At.File),
		Line:    a.op.At.Line,
		Started: started,
		Elapsed: now.Sub(started),
		Failed:  err != nil,
	}
	if a.object != nil {
		operation.Subject = kube.Describe(a.object)
	}
	switch a.op.Verb {
	case spec.Assert, spec.Error, spec.Wait:
		held := *a.annotations().HoldFor
		if a.op.Verb == spec.Wait {
			held = 0
		}
		if err == nil && !a.lastChange.IsZero() {
			operation.Reaction = max(now.Sub(a.lastChange)-held, time.Microsecond)
		}
		if held > 0 || err != nil {
			a.lastChange = time.Time{}
		}
	case spec.Sleep:
		a.lastChange = time.Time{}
	case spec.Delete:
		a.lastChange = started // A delete waits for finalizers, so the reaction begins at its start.
	case spec.Apply, spec.Create, spec.Patch, spec.Update, spec.Script, spec.Command:
		a.lastChange = now
	}
	a.result.Operations = append(a.result.Operations, operation)
}

package world

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/api/faults"
	"github.com/seatrial/seatrial/internal/explore/workload"
)

// Startup is what an operator writes each time that it starts, such as a new certificate for its webhooks.
// That is no part of any workload's state, and must not be undone.
type Startup struct {
	// fields has the paths that it writes in each object.
	fields map[string]sets.Set[string]
	// replaced has the kinds and namespaces in which it creates or deletes objects, whose names may be its pod's.
	replaced sets.Set[workload.Ref]
}

// Startup takes this world for that of a restart with no workload.
func (w *World) Startup() Startup {
	startup := Startup{fields: map[string]sets.Set[string]{}, replaced: sets.New[workload.Ref]()}
	for key, object := range w.objects {
		startup.fields[key] = sets.KeySet(object.written)
		if object.Maker == faults.Operator || object.deletions > 0 {
			startup.replaced.Insert(workload.Ref{Kind: object.Kind, Namespace: object.Namespace})
		}
	}
	return startup
}

func (s Startup) replaces(change faults.Change) bool {
	object := change.After
	if object == nil {
		object = change.Before
	}
	ref := workload.RefOf(object)
	return change.Actor == faults.Operator && s.replaced.Has(workload.Ref{Kind: ref.Kind, Namespace: ref.Namespace})
}

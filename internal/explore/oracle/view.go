package oracle

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/seatrial/seatrial/internal/api/faults"
	"github.com/seatrial/seatrial/internal/explore/workload"
	"github.com/seatrial/seatrial/internal/explore/world"
)

// wildcard stands for the part of a name that differs in each run.
const wildcard = "*"

// Outside stands for the state outside the cluster, where an object is expected.
var Outside = workload.Ref{Kind: "outside state"}

// view is a state whose objects have names that are the same in each run.
type view struct {
	// objects has those that exist.
	objects map[string]viewed
	// deletions are counted together for the objects that share a wildcard.
	deletions map[string]viewed
}

type viewed struct {
	world.ObjectState
	// actual is the name on the cluster.
	actual string
}

// IsGenerated reports whether a name from a Noise has a wildcard.
func IsGenerated(name string) bool { return strings.Contains(name, wildcard) }

// patterns returns what stands for each name that differs between runs.
func (n Noise) patterns(state *world.State) map[string]string {
	patterns := map[string]string{}
	for _, object := range state.Objects {
		if prefix, isGenerated := state.Generated[object.Name]; isGenerated && object.Maker != faults.User {
			patterns[object.Name] = prefix + wildcard
		} else if object.Maker == faults.Operator && n.renamedKinds.Has(object.Kind) && !n.stableNames.Has(object.String()) {
			patterns[object.Name] = wildcard
		}
	}
	for name, prefix := range state.Generated {
		patterns[name] = cmp.Or(patterns[name], prefix+wildcard)
	}
	return patterns
}

func (n Noise) view(state *world.State) view {
	patterns := n.patterns(state)
	var pairs []string
	// One name may start with another.
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(patterns))) {
		pairs = append(pairs, name, patterns[name])
	}
	replace := strings.NewReplacer(pairs...).Replace
	v := view{objects: map[string]viewed{}, deletions: map[string]viewed{}}
	siblings := map[string]int{}
	for _, object := range state.Objects {
		entry := viewed{ObjectState: object, actual: object.Name}
		entry.Name, entry.Fields = replace(object.Name), replaceIn(object.Fields, replace)
		if object.Deletions > 0 {
			counted := entry
			counted.Deletions += v.deletions[entry.String()].Deletions
			v.deletions[entry.String()] = counted
		}
		if !object.Exists || object.Maker == faults.Cluster && len(object.Fields) == 0 {
			continue
		}
		siblings[entry.String()]++
		if number := siblings[entry.String()]; number > 1 {
			entry.Name += strconv.Itoa(number)
		}
		v.objects[entry.String()] = entry
	}
	if state.Outside != nil {
		fields := replaceIn(state.Outside, replace)
		v.objects[Outside.String()] = viewed{ObjectState: world.ObjectState{Ref: Outside, Exists: true, Fields: fields}}
	}
	return v
}

func replaceIn(fields world.Fields, replace func(string) string) world.Fields {
	replaced := make(world.Fields, len(fields))
	for path, value := range fields {
		replaced[replace(path)] = replace(value)
	}
	return replaced
}

// isMade is false for an object of which only some fields are the user's or the operator's.
func (v viewed) isMade() bool { return v.Maker == faults.User || v.Maker == faults.Operator }

// Objects returns those that exist in a state, with a wildcard in each name that differs between runs.
func (n Noise) Objects(state *world.State) []world.ObjectState {
	v := n.view(state)
	var objects []world.ObjectState
	for _, key := range slices.Sorted(maps.Keys(v.objects)) {
		objects = append(objects, v.objects[key].ObjectState)
	}
	return objects
}

// ActualName returns the name that one of Objects has on the cluster.
func (n Noise) ActualName(state *world.State, object workload.Ref) string {
	return cmp.Or(n.view(state).objects[object.String()].actual, object.Name)
}

// Varies reports whether an object of a state has another name in each run.
func (n Noise) Varies(state *world.State, name string) bool {
	for varying := range n.patterns(state) {
		if strings.Contains(name, varying) {
			return true
		}
	}
	return false
}

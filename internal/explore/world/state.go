package world

import (
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/api/faults"
	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/explore/workload"
)

// identifiers matches UIDs and IPv4 addresses.
var identifiers = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b\d+\.\d+\.\d+\.\d+\b`)

// State is what the user and the operator have brought about at one moment. What Kubernetes'
// controllers make of that is left out, as are the times, UIDs and addresses that differ in each run.
type State struct {
	// Objects are in the order of their creation.
	Objects []ObjectState
	// Outside is nil unless the state outside the cluster was read.
	Outside Fields
	// Generated has the prefix of each name that the server has generated.
	Generated map[string]string
	// Others has each object that is not the user's or the operator's and has changed, by its Ref as a string. One that is gone is nil.
	Others map[string]map[string]any
	// Warnings has the reasons of the operator's events of that type during this step.
	Warnings sets.Set[string]
	// Refused says that one of its writes during this step was invalid.
	Refused bool
}

// ObjectState is an Object at one moment.
type ObjectState struct {
	workload.Ref
	Resource            string
	Maker               faults.Actor
	Exists, Terminating bool
	Deletions           int
	// Fields has only those that the user or the operator has written.
	Fields Fields
	// Content is the whole object.
	Content map[string]any
}

// FieldsOf returns nil for an object that is not in the state.
func (s *State) FieldsOf(ref workload.Ref) Fields {
	for _, object := range s.Objects {
		if object.Ref == ref {
			return object.Fields
		}
	}
	return nil
}

// State takes the decoded output of the command that prints the state outside the cluster, or nil.
func (w *World) State(outside any) *State {
	state := &State{
		Generated: map[string]string{}, Others: map[string]map[string]any{}, Warnings: w.step.warnings.Clone(), Refused: w.step.refused,
	}
	for _, object := range w.Objects() {
		if !object.IsOurs() {
			state.Others[object.String()] = object.content()
		}
		if prefix := object.Last.GetGenerateName(); prefix != "" && len(object.Name) > len(prefix) && !isOrdinal(object.Name, prefix) {
			state.Generated[object.Name] = prefix
		}
		if object.IsOurs() || object.IsChanged() && object.Current != nil || object.deletions > 0 {
			state.Objects = append(state.Objects, w.stateOf(object))
		}
	}
	if outside != nil {
		fields := Fields{}
		fields.Add("", outside)
		state.Outside = w.scrub(fields, 0)
	}
	return state
}

// isOrdinal reports whether a name is that of a StatefulSet's pod, which has a prefix although it is not generated.
func isOrdinal(name, prefix string) bool {
	const generatedLength = 5
	suffix := strings.TrimPrefix(name, prefix)
	_, err := strconv.Atoi(suffix)
	return err == nil && len(suffix) < generatedLength
}

func (o *Object) content() map[string]any {
	if o.Current == nil {
		return nil
	}
	return o.Current.Object
}

func (w *World) stateOf(object *Object) ObjectState {
	state := ObjectState{Ref: object.Ref, Resource: object.Resource, Maker: object.Maker, Deletions: object.deletions}
	if object.Current != nil {
		state.Exists, state.Terminating = true, object.Current.GetDeletionTimestamp() != nil
		state.Fields, state.Content = w.scrub(object.written, object.Current.GetGeneration()), object.Current.Object
	}
	return state
}

func (w *World) scrub(fields Fields, generation int64) Fields {
	scrubbed := Fields{}
	for path, value := range fields {
		if strings.HasSuffix(path, ".observedGeneration") && IsStatus(path) {
			scrubbed[path] = "(an earlier generation)"
			if value == strconv.FormatInt(generation, 10) {
				scrubbed[path] = "(the current generation)"
			}
			continue
		}
		scrubbed[w.scrubText(path)] = w.scrubText(value)
	}
	return scrubbed
}

func (w *World) scrubText(text string) string {
	if !strings.ContainsAny(text, "0123456789") {
		return text
	}
	return journal.WithoutTimes(identifiers.ReplaceAllStringFunc(text, func(identifier string) string {
		switch {
		case w.deleted.Has(identifier):
			return "(the UID of a deleted object)"
		case w.known.Has(identifier):
			return "(UID)"
		case w.addresses.Has(identifier):
			return "(address)"
		}
		return identifier
	}))
}

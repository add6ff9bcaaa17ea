// Package exploretest is a fake cluster for unit tests. It makes the trace that an API server would give for a series of writes.
package exploretest

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/api/faults"
	"github.com/seatrial/seatrial/internal/explore/workload"
)

// Fields parses YAML, and panics if it cannot.
func Fields(text string) map[string]any {
	encoded, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		panic(err)
	}
	var fields map[string]any
	if err := json.Unmarshal(encoded, &fields); err != nil {
		panic(err)
	}
	return fields
}

// Ref takes a name such as "Secret ns/a" or "Namespace ns". A Widget is a custom resource, and all else is in the core group.
func Ref(object string) workload.Ref {
	kind, name, _ := strings.Cut(object, " ")
	ref := workload.Ref{APIVersion: "v1", Kind: kind, Name: name}
	if namespace, name, isNamespaced := strings.Cut(name, "/"); isNamespaced {
		ref.Namespace, ref.Name = namespace, name
	}
	if kind == "Widget" {
		ref.APIVersion = "example.com/v1"
	}
	return ref
}

// Trace is the changes so far. The zero value is an empty cluster.
type Trace struct {
	Changes []faults.Change
	// Run makes the UIDs differ from another Trace's.
	Run     int
	objects map[workload.Ref]map[string]any
}

// Exists adds an object that was there before the trace began.
func (t *Trace) Exists(object, fields string) *Trace {
	t.Create(faults.Cluster, object, fields)
	t.Changes = t.Changes[:len(t.Changes)-1]
	return t
}

// Create takes the fields as YAML.
func (t *Trace) Create(actor faults.Actor, object, fields string) *Trace {
	created := workload.Step{Ref: Ref(object), Fields: Fields(fields)}.Object()
	_ = unstructured.SetNestedField(created.Object, fmt.Sprintf("%08d-0000-0000-0000-%012d", t.Run, len(t.Changes)), "metadata", "uid")
	return t.add(actor, faults.Create, Ref(object), created.Object)
}

// Update takes a merge patch as YAML.
func (t *Trace) Update(actor faults.Actor, object, patch string) *Trace {
	return t.add(actor, faults.Update, Ref(object), workload.Patched(t.objects[Ref(object)], Fields(patch)))
}

// Delete leaves an object that has finalizers.
func (t *Trace) Delete(actor faults.Actor, object string) *Trace {
	stored := &unstructured.Unstructured{Object: t.objects[Ref(object)]}
	if len(stored.GetFinalizers()) == 0 {
		return t.add(actor, faults.Delete, Ref(object), nil)
	}
	terminating := workload.Patched(stored.Object, Fields(`metadata: {deletionTimestamp: "2027-01-01T00:00:00Z"}`))
	return t.add(actor, faults.Delete, Ref(object), terminating)
}

// UID returns that of an object which exists.
func (t *Trace) UID(object string) string {
	return string((&unstructured.Unstructured{Object: t.objects[Ref(object)]}).GetUID())
}

func (t *Trace) add(actor faults.Actor, verb string, object workload.Ref, after map[string]any) *Trace {
	if t.objects == nil {
		t.objects = map[workload.Ref]map[string]any{}
	}
	t.Changes = append(t.Changes, faults.Change{
		Time: time.Now(), Actor: actor, Verb: verb, Resource: strings.ToLower(object.Kind) + "s",
		Before: t.objects[object], After: after, ResourceVersion: uint64(len(t.Changes) + 1),
	})
	t.objects[object] = after
	return t
}

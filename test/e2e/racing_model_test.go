package e2e

import (
	"fmt"
	"maps"
	"slices"
)

// This file is the model that gives each generated test its verdict, without a cluster.

const racingFinalizer = "example.com/hold"

// modelObject is a ConfigMap with the key "value" and the label "group".
type modelObject struct {
	Value, Group string
	// Held is whether it has a finalizer.
	Held, Deleting bool
}

// modelState is the ConfigMaps of a test's namespace, by name.
type modelState map[string]modelObject

// modelWrite is one request. Its verb is create, patch, delete, or release, which removes the finalizer.
type modelWrite struct {
	Verb, Name string
	Object     modelObject
}

func (s modelState) after(w modelWrite) modelState {
	next := maps.Clone(s)
	object := s[w.Name]
	switch w.Verb {
	case "create", "patch":
		object = w.Object
	case "delete":
		object.Deleting = true
	case "release":
		object.Held = false
	}
	next[w.Name] = object
	if object.Deleting && !object.Held {
		delete(next, w.Name)
	}
	return next
}

// manifest is the object that a create or patch sends.
func (w modelWrite) manifest() map[string]any {
	metadata := map[string]any{"name": w.Name, "labels": map[string]any{"group": w.Object.Group}}
	if w.Object.Held {
		metadata["finalizers"] = []any{racingFinalizer}
	}
	return map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": map[string]any{"value": w.Object.Value}}
}

// modelCheck is one document of an assert or an error. An empty field matches anything.
type modelCheck struct {
	verb, name, group, value string
	deleting                 bool
	// byFunction asks with x_k8s_exists, in a document that names no object.
	byFunction bool
}

func (c modelCheck) selects(name string, object modelObject) bool {
	return (c.name == "" || c.name == name) && (c.group == "" || c.group == object.Group) &&
		(c.value == "" || c.value == object.Value) && (!c.deleting || object.Deleting)
}

func (c modelCheck) holds(s modelState) bool {
	for name, object := range s {
		if c.selects(name, object) {
			return c.verb != "error"
		}
	}
	return c.verb == "error"
}

func (c modelCheck) document() map[string]any {
	if c.byFunction {
		return map[string]any{fmt.Sprintf("(x_k8s_exists($client, 'v1', 'ConfigMap', $namespace, '%s'))", c.name): true}
	}
	metadata := map[string]any{}
	document := map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}
	if c.name != "" {
		metadata["name"] = c.name
	}
	if c.group != "" {
		metadata["labels"] = map[string]any{"group": c.group}
	}
	if c.deleting {
		metadata["(deletionTimestamp != null)"] = true
	}
	if c.value != "" {
		document["data"] = map[string]any{"value": c.value}
	}
	return document
}

// history is every state that a test's namespace goes through, in order. At most one
// writer is at work, so the order is fixed, and only its progress is unknown.
type history struct {
	states []modelState
	// reached is the index of the last state that the test knows to have begun.
	reached int
}

// possible returns the states that the namespace may be in now.
func (h *history) possible() []modelState { return h.states[h.reached:] }

func (h *history) final() modelState { return h.states[len(h.states)-1] }

// schedule adds a write that the test does not wait for.
func (h *history) schedule(w modelWrite) { h.states = append(h.states, h.final().after(w)) }

// catchUp records that every write so far has been answered.
func (h *history) catchUp() { h.reached = len(h.states) - 1 }

// mustPass reports whether a check comes to hold and stays so.
func (h *history) mustPass(c modelCheck) bool { return c.holds(h.final()) }

// mustFail reports whether a check holds at no time from now on. A check that
// neither must pass nor must fail depends on timing, and is never generated.
func (h *history) mustFail(c modelCheck) bool { return !slices.ContainsFunc(h.possible(), c.holds) }

// passed records what a check that has passed proves: the first state in which it holds has begun.
func (h *history) passed(c modelCheck) { h.reached += slices.IndexFunc(h.possible(), c.holds) }

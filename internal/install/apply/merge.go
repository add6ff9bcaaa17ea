package apply

import (
	"bytes"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/seatrial/seatrial/internal/install/manifest"
)

// fieldsOf returns the fields of an object that some of its managers own.
func fieldsOf(object *unstructured.Unstructured, include func(metav1.ManagedFieldsEntry) bool) *fieldpath.Set {
	all := fieldpath.NewSet()
	for _, entry := range object.GetManagedFields() {
		if entry.FieldsV1 == nil || !include(entry) {
			continue
		}
		own := fieldpath.NewSet()
		if encoded, err := entry.FieldsV1.MarshalJSON(); err == nil && own.FromJSON(bytes.NewReader(encoded)) == nil {
			all = all.Union(own)
		}
	}
	return all
}

// ownership is what one manager and all the others own beneath some value.
type ownership struct{ ours, theirs *fieldpath.Set }

func (o ownership) beneath(element fieldpath.PathElement) ownership {
	return ownership{o.ours.WithPrefix(element), o.theirs.WithPrefix(element)}
}

func (o ownership) isEmpty() bool { return o.ours.Empty() && o.theirs.Empty() }

func owns(set *fieldpath.Set, element fieldpath.PathElement) bool {
	return set.Members.Has(element) || !set.WithPrefix(element).Empty()
}

// merge returns the live object as the manager wants it. What the manager set before and no longer
// wants is removed, and what others set is kept. The managed fields say which lists merge, and by
// which keys, so no schema is needed.
func merge(live, wanted *unstructured.Unstructured, options Options) *unstructured.Unstructured {
	owners := ownership{
		ours:   fieldsOf(live, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == options.FieldManager }),
		theirs: fieldsOf(live, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager != options.FieldManager }),
	}
	merged := &unstructured.Unstructured{Object: mergeMap(live.DeepCopy().Object, wanted.DeepCopy().Object, owners)}
	dropOtherChoices(merged.Object, wanted.Object, manifest.Of(wanted).Is(manifest.Deployment))
	return options.toSend(merged)
}

// mergeMap changes live, and returns it.
func mergeMap(live, wanted map[string]any, owners ownership) map[string]any {
	for key := range live {
		if _, isWanted := wanted[key]; !isWanted {
			removeOurs(live, key, owners)
		}
	}
	for key, next := range wanted {
		setField(live, key, next, owners)
	}
	return live
}

// removeOurs removes from a field what only our manager owns in it.
func removeOurs(live map[string]any, key string, owners ownership) {
	field := fieldpath.FieldNameElement(key)
	if !owns(owners.ours, field) {
		return
	}
	if !owns(owners.theirs, field) {
		delete(live, key)
		return
	}
	inner := owners.beneath(field)
	switch present := live[key].(type) {
	case map[string]any:
		live[key] = mergeMap(present, nil, inner)
	case []any:
		if !inner.theirs.Empty() {
			live[key] = mergeList(present, nil, inner)
		}
	}
}

// setField merges the wanted value of one field into live.
func setField(live map[string]any, key string, next any, owners ownership) {
	field := fieldpath.FieldNameElement(key)
	inner := owners.beneath(field)
	// A value that is owned as a whole, such as a selector, is replaced as a whole.
	isAtomic := (owners.ours.Members.Has(field) || owners.theirs.Members.Has(field)) && inner.isEmpty()
	presentMap, isMap := live[key].(map[string]any)
	nextMap, wantsMap := next.(map[string]any)
	presentList, isList := live[key].([]any)
	nextList, wantsList := next.([]any)
	switch {
	case next == nil && !inner.theirs.Empty() && isMap:
		// An empty "annotations:" in a template is not meant to remove those of others.
		live[key] = mergeMap(presentMap, nil, inner)
	case next == nil && owns(owners.theirs, field):
		// A null does not remove another manager's value.
	case isMap && wantsMap && !isAtomic:
		live[key] = mergeMap(presentMap, nextMap, inner)
	case isList && wantsList:
		live[key] = mergeList(presentList, nextList, inner)
	default:
		live[key] = next
	}
}

// mergeList returns the wanted items in their order, and then those that others added.
// Items whose key is repeated cannot be told apart, so they are taken as they are written.
func mergeList(live, wanted []any, owners ownership) []any {
	merged := slices.Clone(wanted)
	var added []any
	elements := elementsOf(owners.ours.Union(owners.theirs))
	for _, present := range live {
		at := slices.IndexFunc(elements, func(element fieldpath.PathElement) bool { return identifies(element, present) })
		if at < 0 {
			continue
		}
		element := elements[at]
		inWanted := indexesOf(wanted, element)
		if len(inWanted) == 0 && owns(owners.theirs, element) && (owners.theirs.Members.Has(element) || !owns(owners.ours, element)) {
			added = append(added, present)
		}
		if len(inWanted) != 1 || len(indexesOf(live, element)) != 1 {
			continue
		}
		presentMap, isMap := present.(map[string]any)
		nextMap, wantsMap := wanted[inWanted[0]].(map[string]any)
		inner := owners.beneath(element)
		if isMap && wantsMap && !inner.isEmpty() {
			merged[inWanted[0]] = mergeMap(presentMap, nextMap, inner)
		}
	}
	return append(merged, added...)
}

func elementsOf(set *fieldpath.Set) []fieldpath.PathElement {
	var elements []fieldpath.PathElement
	add := func(element fieldpath.PathElement) { elements = append(elements, element) }
	set.Members.Iterate(add)
	set.Children.Iterate(add)
	return elements
}

func indexesOf(list []any, element fieldpath.PathElement) []int {
	var indexes []int
	for i, item := range list {
		if identifies(element, item) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// identifies reports whether an item of a list has an element's key. It may leave a part of the key
// to its default, as a port does with its protocol.
func identifies(element fieldpath.PathElement, item any) bool {
	if element.Value != nil {
		return value.Equals(*element.Value, value.NewValueInterface(item))
	}
	fields, isMap := item.(map[string]any)
	if element.Key == nil || !isMap {
		return false
	}
	matches := 0
	for _, part := range *element.Key {
		stated := fields[part.Name]
		if stated == nil && part.Name == "protocol" {
			stated = "TCP"
		}
		if stated == nil {
			continue
		}
		if !value.Equals(part.Value, value.NewValueInterface(stated)) {
			return false
		}
		matches++
	}
	return matches > 0
}

// dropOtherChoices removes defaults that exclude what is now wanted, in the places where
// Kubernetes' types ask for that with the patch strategy retainKeys.
func dropOtherChoices(merged, wanted map[string]any, isDeployment bool) {
	if strategy, found, _ := unstructured.NestedMap(wanted, "spec", "strategy"); found && isDeployment && strategy["type"] == "Recreate" {
		if strategy["rollingUpdate"] == nil {
			unstructured.RemoveNestedField(merged, "spec", "strategy", "rollingUpdate")
		}
	}
	var volumes []any
	walkMaps(wanted, func(fields map[string]any) {
		list, _ := fields["volumes"].([]any)
		volumes = append(volumes, list...)
	})
	walkMaps(merged, func(fields map[string]any) {
		list, _ := fields["volumes"].([]any)
		for _, item := range list {
			volume, _ := item.(map[string]any)
			if slices.ContainsFunc(volumes, func(stated any) bool { return hasOtherSource(stated, volume["name"]) }) {
				delete(volume, "emptyDir")
			}
		}
	})
}

// hasOtherSource is true of a volume of the name that states a source other than the default, emptyDir.
func hasOtherSource(volume, name any) bool {
	fields, _ := volume.(map[string]any)
	return len(fields) > 1 && fields["emptyDir"] == nil && reflect.DeepEqual(fields["name"], name)
}

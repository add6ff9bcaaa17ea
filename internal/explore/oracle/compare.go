package oracle

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/api/faults"
	"github.com/seatrial/seatrial/internal/explore/world"
)

var (
	// bookkeeping is how a library remembers what it has applied. It differs whenever another field does, or did.
	bookkeeping = regexp.MustCompile(`(?i)^metadata\.annotations\..*last-?applied`)
	// prose is for people, and often tells how a state came about.
	prose = regexp.MustCompile(`(?i)^status\..*\.(reason|message)$|^status\.(reason|message)$`)
	// failures counts what went wrong, which after a fault is rightly more.
	failures = regexp.MustCompile(`(?i)^status\..*(retr|attempt|failure|errorcount|reconcil|synccount)`)
	// history counts or lists what has happened, which rightly depends on the way to a state.
	history = regexp.MustCompile(`(?i)(generation|revision|history|previous|restart|rollout|rotat|updates|[.a-z]last[A-Z]|\.last)`)
	// condition matches the start of a path within one of a status' conditions.
	condition = regexp.MustCompile(`^status\.conditions\[[^\]]*\]`)
	// keptKinds hold data, or others' objects, so a careful operator leaves them.
	keptKinds = []string{"PersistentVolumeClaim", "PersistentVolume", "VolumeSnapshot", "CustomResourceDefinition", "Namespace"}
)

// Compare returns how a state differs from the reference's.
func (n Noise) Compare(reference, state *world.State) Symptoms {
	want, got := n.view(reference), n.view(state)
	var symptoms Symptoms
	for key, object := range union(want.objects, got.objects) {
		wanted, inReference := want.objects[key]
		found, inState := got.objects[key]
		switch {
		case key == Outside.String() && inReference != inState:
		case !inState && wanted.isMade():
			missing := Symptom{Type: Missing, Object: object.Ref, Text: key + " is missing", Deliberate: wanted.Terminating}
			symptoms = append(symptoms, missing)
		case !inReference && found.isMade():
			symptoms = append(symptoms, surplus(found))
		case !object.isMade() && key != Outside.String():
			symptoms = append(symptoms, withoutAgreed(n.compareFields(wanted, found, object), reference, state)...)
		default:
			symptoms = append(symptoms, n.compareFields(wanted, found, object)...)
		}
	}
	return slices.Concat(symptoms, n.compareDeletions(want, got), n.compareCopies(got)).Sorted()
}

// withoutAgreed takes the differences in what was written to somebody else's object. One is none if
// the object has the same value in both states anyway, or if it is gone in one of them.
func withoutAgreed(symptoms Symptoms, a, b *world.State) Symptoms {
	return slices.DeleteFunc(symptoms, func(s Symptom) bool {
		one, inFirst := a.Others[s.Object.String()]
		other, inSecond := b.Others[s.Object.String()]
		return inFirst && inSecond && (one == nil || other == nil || world.Flatten(one)[s.Path] == world.Flatten(other)[s.Path])
	})
}

func surplus(object viewed) Symptom {
	if object.Terminating {
		return stuck(object)
	}
	return Symptom{
		Type: Extra, Object: object.Ref, Text: object.String() + " exists, which the reference does not have",
		Deliberate: slices.Contains(keptKinds, object.Kind),
	}
}

func (n Noise) compareFields(want, got, object viewed) Symptoms {
	var symptoms Symptoms
	if got.Terminating && !want.Terminating && want.Exists {
		symptoms = append(symptoms, stuck(got))
	}
	for _, path := range world.Paths(want.Fields, got.Fields) {
		a, b, at := want.Fields[path], got.Fields[path], field{object.String(), path}
		inBoth := a != "" && b != ""
		if a == b || isZeroed(object, path, a+b) || n.optional.Has(at) || n.values.Has(at) && inBoth || bookkeeping.MatchString(path) {
			continue
		}
		wanted, found := show(object, path, a), show(object, path, b)
		if wanted == found {
			wanted = "another"
		}
		symptom := Symptom{Type: Differs, Object: object.Ref, Path: path, isStamp: a == "" && b == `"(time)"`}
		symptom.Text = fmt.Sprintf("%s: %s is %s, but %s in the reference", object, cmp.Or(path, "it"), found, wanted)
		symptom.Deliberate = prose.MatchString(path) && inBoth || failures.MatchString(path) || isClearedCondition(path, want, got)
		symptoms = append(symptoms, symptom)
	}
	return symptoms
}

// isZeroed reports whether a field of the user's is absent in one state and zero in the other, as after a write through a Go type.
func isZeroed(object viewed, path, values string) bool {
	return object.Maker == faults.User && !world.IsStatus(path) && slices.Contains([]string{"false", "0", `""`}, values)
}

// isClearedCondition reports whether a path is in a condition that one run has set to False again, and the other has never set.
func isClearedCondition(path string, a, b viewed) bool {
	status := condition.FindString(path) + ".status"
	return a.Fields[status]+b.Fields[status] == `"False"`
}

// show replaces a long value as a whole, since a secret that was cut in two could not be masked.
func show(object viewed, path, value string) string {
	const longest = 200
	switch {
	case value == "" && !object.isMade() && object.Ref != Outside:
		return "as it was before"
	case value == "":
		return "absent"
	case object.Kind == "Secret" && strings.HasPrefix(path, "data."):
		return "a secret value"
	case len(value) > longest:
		return fmt.Sprintf("(%d bytes, %.4x)", len(value), sha256.Sum256([]byte(value)))
	}
	return value
}

func (n Noise) compareDeletions(want, got view) Symptoms {
	var symptoms Symptoms
	for key, object := range got.deletions {
		_, isKept := want.objects[key]
		_, isBack := got.objects[key]
		earlier, isAlsoDeleted := want.deletions[key]
		if !object.isMade() {
			isKept, isBack = !isAlsoDeleted || earlier.Exists, true
		}
		if object.Deletions <= earlier.Deletions || n.deletions.Has(key) || !isKept || !isBack {
			continue
		}
		symptom := Symptom{Type: Remade, Object: object.Ref, Text: key + " was deleted and made again, but the reference keeps it"}
		if !object.isMade() {
			symptom.Text = "the operator deleted " + key + ", but the reference keeps it"
		}
		// Of several with generated names, one may have been a duplicate.
		symptom.Deliberate = IsGenerated(object.Name)
		symptoms = append(symptoms, symptom)
	}
	return symptoms
}

func (n Noise) compareCopies(got view) Symptoms {
	var symptoms Symptoms
	for duplicate, original := range n.copies {
		if got.disagrees(duplicate, original) {
			symptoms = append(symptoms, Symptom{
				Type: Differs, Object: got.objects[duplicate.object].Ref, Path: duplicate.path,
				Text: fmt.Sprintf("%s: %s differs from %s of %s, but the two are equal in the reference",
					duplicate.object, duplicate.path, original.path, original.object),
			})
		}
	}
	return symptoms
}

// IsHistory reports whether a symptom is about how a state was reached, which is no fault if it was reached in another way.
func (s Symptom) IsHistory() bool {
	isRecord := world.IsStatus(s.Path) || strings.Contains(s.Path, "metadata.")
	isOutdated := strings.HasSuffix(s.Path, ".observedGeneration") && !condition.MatchString(s.Path)
	return s.Type == Differs && isRecord && (s.isStamp || history.MatchString(s.Path)) && !isOutdated ||
		strings.HasSuffix(s.Object.Kind, "Revision")
}

// IsIncidental reports whether a symptom that may be deliberate is not even worth a note.
func (s Symptom) IsIncidental() bool {
	return s.Type == Stuck || s.IsHistory() || world.IsStatus(s.Path)
}

func stuck(object viewed) Symptom {
	var finalizers []string
	metadata, _ := object.Content["metadata"].(map[string]any)
	list, _ := metadata["finalizers"].([]any)
	for _, finalizer := range list {
		finalizers = append(finalizers, fmt.Sprint(finalizer))
	}
	return Symptom{
		Type: Stuck, Object: object.Ref,
		Text: object.String() + " is deleted, but still has the finalizer " + strings.Join(finalizers, ", "),
		// Without one, it is a pod that takes its time, or a namespace that waits for one.
		Deliberate: len(finalizers) == 0,
	}
}

// Leftovers returns what is wrong with a state in which the user has deleted all that they made.
func (n Noise) Leftovers(state *world.State) Symptoms {
	v := n.view(state)
	var resources []string
	for _, object := range state.Objects {
		if object.Maker == faults.User && !object.IsNamespace() {
			resources = append(resources, object.Name)
		}
	}
	var blocked, orphans Symptoms
	for _, key := range slices.Sorted(maps.Keys(v.objects)) {
		switch object := v.objects[key]; {
		case object.Terminating && object.isMade():
			blocked = append(blocked, stuck(object))
		case object.Maker == faults.Operator:
			orphan := AsOrphan(surplus(object))
			orphan.Deliberate = orphan.Deliberate || !slices.ContainsFunc(resources, object.mentions)
			orphans = append(orphans, orphan)
		}
	}
	// While an owner stays, so do its dependents.
	if wrong, _ := blocked.Split(); len(wrong) > 0 {
		return blocked
	}
	return append(blocked, orphans...)
}

// mentions reports whether an object's name or metadata has a resource's name, so that it was made for that one alone.
func (v viewed) mentions(name string) bool {
	word := regexp.MustCompile(`(^|[^a-z0-9])` + regexp.QuoteMeta(name) + `($|[^a-z0-9])`)
	for path, value := range v.Fields {
		if strings.HasPrefix(path, "metadata.") && word.MatchString(value) {
			return true
		}
	}
	return word.MatchString(v.Name)
}

// AsOrphan words a symptom for a state in which the user has deleted all that they made.
func AsOrphan(symptom Symptom) Symptom {
	if symptom.Type == Extra {
		symptom.Type, symptom.Text = Orphan, symptom.Object.String()+" is left after the resources are deleted"
	}
	return symptom
}

package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/seatrial/seatrial/internal/api/faults"
)

const (
	// maxSteps bounds a trial's time. The rest of a longer test is left out.
	maxSteps = 30
	// OwnNamespace takes the place of a test's generated namespace, so that equal workloads are seen to be equal.
	OwnNamespace   = "explore"
	chainsawPrefix = "chainsaw-"
)

// Recording turns the writes of one suite's tests into their steps.
type Recording struct {
	// earlier has the steps of earlier tests on objects that still exist.
	earlier   Steps
	generated []string
}

// Test takes the user's changes during a test. Its steps start with those that made what
// earlier tests have left for it, and leave out the clean-up at its end.
func (r *Recording) Test(changes []faults.Change) Steps {
	var own Steps
	for _, change := range changes {
		step, isStep := stepOf(change)
		if !isStep {
			continue
		}
		own = append(own, step)
		created := unstructured.Unstructured{Object: change.After}
		isGenerated := created.GetGenerateName() != "" || strings.HasPrefix(step.Name, chainsawPrefix)
		if step.Action == Create && step.IsNamespace() && isGenerated {
			r.generated = append(r.generated, step.Name)
		}
	}
	steps := r.neededBy(own).With(withoutCleanUp(own)...)
	all := r.earlier.With(own...)
	r.earlier = nil
	for i, step := range all {
		if created := all.CreationOf(step.Ref); created >= 0 && created <= i {
			r.earlier = append(r.earlier, step)
		}
	}
	if len(withoutCleanUp(own)) == 0 {
		return nil
	}
	return r.renameNamespaces(steps[:min(len(steps), maxSteps)])
}

func (r *Recording) neededBy(own Steps) Steps {
	return slices.DeleteFunc(slices.Clone(r.earlier), func(step Step) bool {
		namespace := step.Namespace
		if step.IsNamespace() {
			namespace = step.Name
		}
		return namespace != "" && !slices.ContainsFunc(own, func(s Step) bool { return s.Namespace == namespace })
	})
}

// withoutCleanUp keeps a last deletion of what the test has not created, since that is one of the operator's objects.
func withoutCleanUp(steps Steps) Steps {
	for len(steps) > 0 {
		last, rest := steps[len(steps)-1], steps[:len(steps)-1]
		wasCreated := slices.ContainsFunc(rest, func(s Step) bool { return s.Action == Create && s.String() == last.String() })
		if last.Action != Delete || !wasCreated && !last.IsNamespace() && !last.IsCustom() {
			break
		}
		steps = rest
	}
	return steps
}

func stepOf(change faults.Change) (Step, bool) {
	if change.Actor != faults.User || change.Continues || change.Before == nil && change.After == nil {
		return Step{}, false
	}
	if change.Before == nil {
		submitted := change.Submitted
		if submitted == nil {
			submitted = change.After
		}
		return creation(RefOf(change.After), submitted), true
	}
	step := Step{Action: Delete, Ref: RefOf(change.Before)}
	// An eviction is created, and deletes.
	if change.Verb != faults.Update {
		return step, true
	}
	if change.After == nil {
		step.Action, step.Fields = Update, map[string]any{"metadata": map[string]any{"finalizers": nil}}
		return step, true
	}
	step.Action, step.Fields = Update, PatchBetween(change.Before, change.After)
	if change.Subresource == "status" {
		step.Subresource = change.Subresource
	}
	return step, len(step.Fields) > 0
}

func creation(ref Ref, object map[string]any) Step {
	ref.APIVersion = cmp.Or(RefOf(object).APIVersion, ref.APIVersion)
	fields := without(Content(object), "status")
	if ref.IsNamespace() {
		// The server has set this label already, and it would differ for each generated name.
		fields = Patched(fields, map[string]any{"metadata": map[string]any{"labels": map[string]any{"kubernetes.io/metadata.name": nil}}})
	}
	return Step{Action: Create, Ref: ref, Fields: fields}
}

// renameNamespaces goes by text, since fields and other objects' names may quote a namespace.
func (r *Recording) renameNamespaces(steps Steps) Steps {
	encoded, _ := json.Marshal(steps) // The fields were decoded from JSON.
	text, name, count := string(encoded), OwnNamespace, 1
	for _, namespace := range r.generated {
		if strings.Contains(text, namespace) {
			text = strings.ReplaceAll(text, namespace, name)
			count++
			name = fmt.Sprintf("%s-%d", OwnNamespace, count)
		}
	}
	var renamed Steps
	_ = json.Unmarshal([]byte(text), &renamed)
	return renamed
}

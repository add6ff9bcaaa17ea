package chainsaw

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/match"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

// explain says why an assert or an error does not pass on what it saw.
func (a *action) explain(ctx context.Context, seen []*unstructured.Unstructured) error {
	switch {
	case a.namesNoObject():
		if matched, _ := a.Matches(ctx, a.tree(), nil); matched && a.op.Verb == spec.Error {
			return errors.New("the expressions hold, and must not")
		}
		return mismatch("the expressions do not hold", a.Explain(a.tree(), nil))
	case len(seen) == 0 && a.object.GetName() != "":
		return problem(kube.Describe(a.object), "does not exist")
	case len(seen) == 0:
		return problem(kube.Describe(a.object), "there is none"+a.selection())
	case a.op.Verb == spec.Error:
		for _, candidate := range seen {
			matched, err := a.Matches(ctx, a.tree(), candidate.Object)
			switch stale := a.staleness(candidate.Object); {
			case matched:
				return problem(kube.Describe(candidate), "matches, and must not")
			case err != nil:
				return mismatch(kube.Describe(candidate), a.Explain(a.tree(), candidate.Object))
			case stale != "":
				return problem(kube.Describe(candidate), stale)
			}
		}
	}
	return a.explainClosest(seen)
}

func (a *action) explainClosest(seen []*unstructured.Unstructured) error {
	differences := make([]match.Differences, len(seen))
	closest := 0
	for i, candidate := range seen {
		differences[i] = a.Explain(a.tree(), candidate.Object)
		if stale := a.staleness(candidate.Object); stale != "" {
			differences[i] = append(differences[i], match.Difference{Problem: stale})
		}
		if len(differences[i]) < len(differences[closest]) {
			closest = i
		}
	}
	subject := kube.Describe(seen[closest])
	if len(seen) > 1 {
		subject += fmt.Sprintf(", the closest of %d", len(seen))
	}
	return mismatch(subject, differences[closest])
}

func (a *action) selection() (text string) {
	if namespace := a.object.GetNamespace(); namespace != "" {
		text = " in the namespace " + namespace
	}
	if selected := a.object.GetLabels(); len(selected) > 0 {
		text += " with the labels " + match.Show(selected)
	}
	return text
}

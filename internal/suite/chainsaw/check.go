package chainsaw

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/match"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

// recheckEvery is for assertions that can come true with no change to watch.
const recheckEvery = 250 * time.Millisecond

// check runs an assert or an error.
func (a *action) check(ctx context.Context) error {
	if a.object.GetKind() == "" {
		return a.checkExpressions(ctx)
	}
	var seen []*unstructured.Unstructured
	unread := errors.New("the cluster did not answer")
	judge := func(found []*unstructured.Unstructured) (bool, error) {
		seen, unread = found, nil
		return a.holds(ctx, found)
	}
	err := kube.Poll(ctx, func() (bool, error) {
		query, err := a.locate(ctx)
		if err == nil {
			err = a.watch(ctx, query, judge)
		}
		switch {
		case errors.Is(err, context.DeadlineExceeded):
			return false, nil
		case apierrors.IsNotFound(err):
			return judge(nil) // The kind has been removed.
		case meta.IsNoMatchError(err) && a.op.Verb == spec.Assert:
			unread = err
			return false, nil
		}
		return true, err
	})
	switch {
	case err == nil:
		return nil
	case !errors.Is(err, errTimedOut) && !match.Hopeless(err):
		unread = err
	}
	if unread != nil {
		return problem(kube.Describe(a.object), a.inPlainWords(unread))
	}
	return a.explain(context.WithoutCancel(ctx), seen)
}

func (a *action) tree() match.Tree { return match.Tree{Value: a.object.Object, Node: a.document.Node} }

func (a *action) watch(ctx context.Context, query kube.Query, judge func([]*unstructured.Unstructured) (bool, error)) error {
	if a.tree().Volatile() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, recheckEvery)
		defer cancel()
	}
	return a.target.Client.Until(ctx, query, judge)
}

// holds reports whether the operation passes on what was found. An object that
// cannot be judged, as when an expression reads a field that is not there yet,
// passes neither an assert nor an error.
func (a *action) holds(ctx context.Context, found []*unstructured.Unstructured) (bool, error) {
	noneMatches := true
	for _, candidate := range found {
		matched, err := a.Matches(ctx, a.tree(), candidate.Object)
		if match.Hopeless(err) {
			return false, err
		}
		if matched && a.op.Verb == spec.Assert {
			return true, nil
		}
		noneMatches = noneMatches && !matched && err == nil
	}
	return noneMatches && a.op.Verb == spec.Error, nil
}

func (a *action) checkExpressions(ctx context.Context) error {
	var matched bool
	err := kube.Poll(ctx, func() (done bool, err error) {
		matched, err = a.Matches(ctx, a.tree(), nil)
		if err == nil && matched == (a.op.Verb == spec.Assert) {
			return true, nil
		}
		if !a.tree().Volatile() || match.Hopeless(err) {
			return false, errTimedOut // Waiting would change nothing.
		}
		return false, nil
	})
	switch {
	case err == nil:
		return nil
	case matched:
		return errors.New("the expressions hold, and must not")
	}
	return a.mismatch("the expressions do not hold", a.Explain(a.tree(), nil))
}

func (a *action) explain(ctx context.Context, seen []*unstructured.Unstructured) error {
	if a.op.Verb == spec.Error {
		for _, candidate := range seen {
			if matched, err := a.Matches(ctx, a.tree(), candidate.Object); matched {
				return problem(kube.Describe(candidate), "matches, and must not")
			} else if err != nil {
				return a.mismatch(kube.Describe(candidate), a.Explain(a.tree(), candidate.Object))
			}
		}
	}
	if len(seen) == 0 {
		if a.object.GetName() != "" {
			return problem(kube.Describe(a.object), "does not exist")
		}
		return problem(kube.Describe(a.object), "there is none"+a.selection())
	}
	differences := make([]match.Differences, len(seen))
	for i, candidate := range seen {
		differences[i] = a.Explain(a.tree(), candidate.Object)
	}
	fewest := len(slices.MinFunc(differences, func(a, b match.Differences) int { return len(a) - len(b) }))
	closest := slices.IndexFunc(differences, func(d match.Differences) bool { return len(d) == fewest })
	subject := kube.Describe(seen[closest])
	if len(seen) > 1 {
		subject += fmt.Sprintf(", the closest of %d", len(seen))
	}
	return a.mismatch(subject, differences[closest])
}

func (a *action) selection() (text string) {
	if namespace := a.object.GetNamespace(); namespace != "" {
		text = " in the namespace " + namespace
	}
	if labels, found, _ := unstructured.NestedFieldNoCopy(a.object.Object, "metadata", "labels"); found && len(a.object.GetLabels()) > 0 {
		text += " with the labels " + match.Show(labels)
	}
	return text
}

// mismatch points at the first field that differs.
func (a *action) mismatch(subject string, differences match.Differences) error {
	if len(differences) > 0 && differences[0].At.Line > 0 {
		at := differences[0].At
		at.Column = 0
		subject += "   " + at.String()
	}
	return problem(subject, differences.Lines()...)
}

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

// judgement is called with the objects that an assertion selects, or with none
// for one that has only expressions. It reports whether to stop.
type judgement func(found []*unstructured.Unstructured) (bool, error)

// check waits until an assert or an error passes.
func (a *action) check(ctx context.Context) error {
	seen, err := a.follow(ctx, func(found []*unstructured.Unstructured) (bool, error) {
		return a.passes(ctx, append(slices.Clip(found), a.asWritten()...), true)
	})
	if errors.Is(err, errTimedOut) || match.IsTerminal(err) {
		return a.explain(context.WithoutCancel(ctx), seen)
	}
	return err
}

// hold fails as soon as an assertion that has passed no longer does.
func (a *action) hold(ctx context.Context) error {
	duration := *a.demands().HoldFor
	if duration == 0 {
		return nil
	}
	start := time.Now()
	// The last look must succeed: a cluster that went silent has proved nothing.
	for _, last := range []bool{false, true} {
		limit := map[bool]time.Duration{false: duration, true: a.timeout(a.op)}[last]
		limited, cancel := context.WithTimeoutCause(ctx, limit, errTimedOut)
		passes := true
		seen, err := a.follow(limited, func(found []*unstructured.Unstructured) (_ bool, err error) {
			passes, err = a.passes(limited, found, false)
			return last || !passes, err
		})
		cancel()
		if !passes {
			return fmt.Errorf("%w\n  it held for only %s of %s", a.explain(ctx, seen), time.Since(start).Round(10*time.Millisecond), duration)
		}
		if err != nil && last {
			return err
		}
	}
	return nil
}

func (a *action) demands() spec.Annotations { return a.document.Annotations.Over(a.test.Annotations) }

// namesNoObject reports whether the tree is matched against null, as one that has only expressions is.
func (a *action) namesNoObject() bool {
	return a.object.GetAPIVersion() == "" || a.object.GetKind() == ""
}

func (a *action) tree() match.Tree { return match.Tree{Value: a.object.Object, Node: a.document.Node} }

// follow calls judge at first and after each change, and returns what it saw
// last. The error is errTimedOut only if judge was given the cluster's answer.
func (a *action) follow(ctx context.Context, judge judgement) (seen []*unstructured.Unstructured, err error) {
	if a.namesNoObject() {
		return nil, kube.Poll(ctx, func() (bool, error) {
			done, err := judge(nil)
			if !done && err == nil && !a.tree().Volatile() {
				err = errTimedOut // Waiting would change nothing.
			}
			return done, err
		})
	}
	unread := errors.New("the cluster did not answer")
	record := func(found []*unstructured.Unstructured) (bool, error) {
		seen, unread = found, nil
		return judge(found)
	}
	err = kube.Poll(ctx, func() (bool, error) {
		query, err := a.locate(ctx)
		if err == nil {
			err = a.watch(ctx, query, record)
		}
		switch {
		case errors.Is(err, context.DeadlineExceeded):
			return false, nil
		case apierrors.IsNotFound(err):
			return record(nil) // The kind has been removed.
		case meta.IsNoMatchError(err) && a.op.Verb == spec.Assert:
			unread = err
			return false, nil
		}
		return true, err
	})
	if err != nil && !errors.Is(err, errTimedOut) && !match.IsTerminal(err) {
		unread = err
	}
	if unread != nil {
		return nil, problem(kube.Describe(a.object), a.inPlainWords(unread))
	}
	return seen, err
}

func (a *action) watch(ctx context.Context, query kube.Query, judge judgement) error {
	if a.tree().Volatile() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, recheckEvery)
		defer cancel()
	}
	return a.cluster.Until(ctx, query, judge)
}

// asWritten returns the asserted object as the operation before left it. A
// look with no delay would have seen that, so it spares the assertion a race
// against whoever writes next.
func (a *action) asWritten() []*unstructured.Unstructured {
	if a.op.Verb != spec.Assert || *a.demands().HoldFor > 0 {
		return nil
	}
	for _, earlier := range slices.Backward(a.justWritten) {
		object := earlier.object
		if earlier.on == a.cluster.admin && object.GetAPIVersion() == a.object.GetAPIVersion() && kube.Describe(object) == kube.Describe(a.object) {
			return []*unstructured.Unstructured{object}
		}
	}
	return nil
}

// passes gives the operation's verdict on what was found. A value that cannot
// be judged, as when an expression reads a field that is not there yet, passes
// neither an assert nor an error.
func (a *action) passes(ctx context.Context, found []*unstructured.Unstructured, warn bool) (bool, error) {
	noneMatches := true
	for _, value := range a.subjects(found) {
		matched, err := a.Matches(ctx, a.tree(), value)
		if match.IsTerminal(err) {
			return false, err
		}
		judged := err == nil && a.staleness(value) == ""
		if matched && judged && a.op.Verb == spec.Assert {
			if warn {
				a.warnOfEmptyLoops(a.scope, a.tree(), value)
			}
			return true, nil
		}
		noneMatches = noneMatches && !matched && judged
	}
	return noneMatches && a.op.Verb == spec.Error, nil
}

// subjects returns the values that the tree is matched against.
func (a *action) subjects(found []*unstructured.Unstructured) []any {
	if a.namesNoObject() {
		return []any{nil}
	}
	values := make([]any, len(found))
	for i, object := range found {
		a.Secrets.Learn(object.Object)
		values[i] = object.Object
	}
	return values
}

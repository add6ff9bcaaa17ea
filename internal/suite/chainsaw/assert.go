package chainsaw

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/match"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
	"github.com/seatrial/seatrial/internal/sys/loadaware"
)

const (
	// recheckInterval is for assertions that can become true without a watch event.
	recheckInterval = 250 * time.Millisecond
	// lastReadTimeout bounds the read that follows a time-out.
	lastReadTimeout = 5 * time.Second
)

// errRecheck ends a watch when it is time to evaluate a volatile assertion again.
var errRecheck = errors.New("time to evaluate again")

// predicate is called with the objects that an assertion selects, or with none
// if the assertion has only expressions. It reports whether to stop waiting.
type predicate func(found []*unstructured.Unstructured) (bool, error)

// check waits until an assert or an error passes. It judges only states that the
// cluster has had since the call, and never the answer to an earlier request.
func (a *action) check(ctx context.Context) error {
	judge := a.newJudge(true)
	seen, err := a.follow(ctx, func(found []*unstructured.Unstructured) (bool, error) { return judge.passes(ctx, found) })
	if !errors.Is(err, errTimedOut) && !match.IsTerminal(err) {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if errors.Is(err, errTimedOut) && !a.namesNoObject() {
		// A watch can lag or stall, as behind a proxy that buffers, so a failure rests on a read.
		last, passed, readErr := a.observe(ctx, loadaware.Stretch(lastReadTimeout), true)
		if readErr == nil && passed {
			return nil
		}
		if readErr == nil {
			seen = last
		}
	}
	return a.explain(ctx, seen)
}

// hold implements seatrial/hold-for: it fails as soon as an assertion that has passed no longer does.
func (a *action) hold(ctx context.Context) error {
	duration := *a.annotations().HoldFor
	if duration == 0 {
		return nil
	}
	start := time.Now()
	// The first observation lasts the whole duration, so it ends in a time-out if all is well.
	seen, passes, err := a.observe(ctx, duration, false)
	if passes && err != nil && !errors.Is(err, errTimedOut) && time.Since(start) < duration {
		return err // It was refused partway, so nobody saw the rest of the duration.
	}
	if passes {
		// One more read must succeed, because a cluster that stopped answering has proved nothing.
		seen, passes, err = a.observe(ctx, a.timeout(a.op), true)
	}
	if !passes {
		elapsed := time.Since(start).Round(10 * time.Millisecond)
		return fmt.Errorf("%w\n  it held for only %s of %s", a.explain(ctx, seen), elapsed, duration)
	}
	return err
}

// observe evaluates the assertion after each change, until it fails or limit has
// passed. With once, it returns after the first evaluation.
func (a *action) observe(ctx context.Context, limit time.Duration, once bool) (seen []*unstructured.Unstructured, passes bool, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errTimedOut)
	defer cancel()
	judge := a.newJudge(false)
	passes = true
	seen, err = a.follow(ctx, func(found []*unstructured.Unstructured) (bool, error) {
		var err error
		passes, err = judge.passes(ctx, found)
		return once || !passes, err
	})
	return seen, passes, err
}

func (a *action) annotations() spec.Annotations {
	return a.document.Annotations.Over(a.test.Annotations)
}

// namesNoObject reports whether the assertion lacks a kind, and so is matched against null.
func (a *action) namesNoObject() bool {
	return a.object.GetAPIVersion() == "" || a.object.GetKind() == ""
}

func (a *action) tree() match.Tree { return match.Tree{Value: a.object.Object, Node: a.document.Node} }

// follow calls done at first and after each change, and returns the objects that it
// saw last. The error is errTimedOut only if the cluster answered at least once.
func (a *action) follow(ctx context.Context, done predicate) ([]*unstructured.Unstructured, error) {
	if a.namesNoObject() {
		return nil, a.pollExpressions(ctx, done)
	}
	var seen []*unstructured.Unstructured
	readErr := errors.New("the cluster did not answer")
	record := func(found []*unstructured.Unstructured) (bool, error) {
		seen, readErr = found, nil
		return done(found)
	}
	err := kube.Poll(ctx, func() (bool, error) {
		err := a.watch(ctx, record)
		if unread, failing := errors.AsType[*kube.UnreadError](err); failing {
			readErr = unread.Last
		}
		switch {
		case errors.Is(err, errRecheck):
			return false, nil
		case apierrors.IsNotFound(err):
			return record(nil) // The kind has been removed.
		case meta.IsNoMatchError(err) && a.op.Verb == spec.Assert:
			readErr = err // The kind may yet be installed.
			return false, nil
		}
		return true, err
	})
	if err != nil && !errors.Is(err, errTimedOut) && !match.IsTerminal(err) {
		readErr = err
	}
	if readErr != nil {
		return nil, detailedError(kube.Describe(a.object), a.describeError(readErr))
	}
	return seen, err
}

// pollExpressions is follow for an assertion that names no object.
func (a *action) pollExpressions(ctx context.Context, done predicate) error {
	return kube.Poll(ctx, func() (bool, error) {
		finished, err := done(nil)
		if finished || err != nil {
			return finished, err
		}
		if !a.tree().Volatile() {
			return false, errTimedOut // Waiting would change nothing.
		}
		return false, nil
	})
}

func (a *action) watch(ctx context.Context, done predicate) error {
	query, err := a.locate(ctx)
	if err != nil {
		return err
	}
	if !a.tree().Volatile() {
		return a.cluster.Until(ctx, query, done)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// The interval starts with the first answer, or else a slow cluster could never give one.
	startInterval := sync.OnceFunc(func() { time.AfterFunc(recheckInterval, func() { cancel(errRecheck) }) })
	return a.cluster.Until(ctx, query, func(found []*unstructured.Unstructured) (bool, error) {
		defer startInterval()
		return done(found)
	})
}

package chainsaw

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/match"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

// attempt runs work, records its failure and reports whether it succeeded. The first
// failure is investigated at once, before a catch can change anything.
func (r *testRun) attempt(ctx context.Context, step string, at input.Position, work func() error) bool {
	start := time.Now()
	r.failureContext = &suite.FailureContext{Client: r.failureContext.Client, Touched: r.failureContext.Touched}
	err := work()
	if err == nil {
		return true
	}
	if ctx.Err() != nil {
		return false // An interrupt is not the test's failure.
	}
	if r.provisional {
		r.result.Failures = append(r.result.Failures, event.Failure{Message: err.Error()})
		return false
	}
	r.failed.Store(true)
	failure := event.Failure{Step: step, File: input.Display(at.File), Line: at.Line, Elapsed: time.Since(start), Message: err.Error()}
	if len(r.result.Failures) == 0 {
		r.failureContext.Namespace = r.result.Namespace
		r.failureContext.Message = failure.Message
		diagnosis := r.options.Hooks.Investigate(ctx, r.result, *r.failureContext)
		failure.Causes = diagnosis.Causes
		r.result.Evidence = diagnosis.EvidenceDir
	}
	r.result.Failures = append(r.result.Failures, failure)
	if r.options.Pause != nil {
		paused := r.result
		paused.Verdict = event.Failed
		paused.Failures = []event.Failure{failure}
		r.options.Pause(ctx, paused)
	}
	return false
}

// noteCluster records the cluster that a failure would be investigated on.
func (r *testRun) noteCluster(client *kube.Client) {
	if r.failureContext == nil || r.failureContext.Client != client {
		r.failureContext = &suite.FailureContext{Client: client}
	}
}

// noteQuery records the objects that the action is about, for the investigation of a failure.
func (a *action) noteQuery(query kube.Query) {
	a.failureContext.Subject = query
	a.failureContext.Refused = slices.Contains([]spec.Verb{spec.Apply, spec.Create, spec.Patch, spec.Update}, a.op.Verb)
	if !slices.Contains(a.failureContext.Touched, query) {
		a.failureContext.Touched = append(a.failureContext.Touched, query)
	}
}

// mismatchError lists differences beneath a subject, and points at the first field that differs.
func mismatchError(subject string, differences match.Differences) error {
	if len(differences) > 0 && differences[0].At.Line > 0 {
		at := differences[0].At
		at.Column = 0
		subject += "   " + at.String()
	}
	return detailedError(subject, differences.Lines()...)
}

// detailedError returns an error about a subject, with the details indented beneath it.
func detailedError(subject string, details ...string) error {
	return errors.New(strings.Join(append([]string{subject}, details...), "\n  "))
}

// describeError rewords the client's error for an unknown kind.
func (a *action) describeError(err error) string {
	if !meta.IsNoMatchError(err) {
		return err.Error()
	}
	kind := a.object.GroupVersionKind()
	suggestion := input.Suggest(kind.Kind, a.cluster.KindsIn(kind.GroupVersion()))
	return fmt.Sprintf("the cluster has no kind %s in %s%s", kind.Kind, kind.GroupVersion(), suggestion)
}

// warnOfEmptyLoops is for a tree that value has matched.
func (a *action) warnOfEmptyLoops(s scope, tree match.Tree, value any) {
	for _, loop := range s.EmptyLoops(tree, value) {
		a.warn(cmp.Or(loop.At, a.op.At), "%s is empty, so the loop over it checked nothing", loop.Path)
	}
}

// warnOfIdleExpectations is for an operation that has passed.
func (r *testRun) warnOfIdleExpectations(op spec.Operation, applied []bool) {
	for i, expectation := range op.Expect {
		if !applied[i] {
			r.warn(expectation.At, `this "expect" applied to no object of the %s, so it checked nothing`, op.Verb)
		}
	}
}

func (r *testRun) warn(at input.Position, format string, args ...any) {
	r.emit(event.Warning{Text: r.result.Name + ": " + fmt.Sprintf(format, args...), File: input.Display(at.File), Line: at.Line})
}

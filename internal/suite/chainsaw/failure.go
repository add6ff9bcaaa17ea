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
)

// attempt records work's failure, and reports whether there was none. The first
// failure is investigated at once, before a catch can change anything.
func (r *testRun) attempt(ctx context.Context, step string, at input.Position, work func() error) bool {
	start := time.Now()
	err := work()
	if err == nil {
		return true
	}
	if ctx.Err() != nil {
		return false // It was cut short, which is not its failure.
	}
	r.failed.Store(true)
	failure := event.Failure{Step: step, File: input.Display(at.File), Line: at.Line, Elapsed: time.Since(start), Message: err.Error()}
	if len(r.result.Failures) == 0 {
		r.failureContext.Namespace, r.failureContext.Message = r.result.Namespace, failure.Message
		diagnosis := r.options.Hooks.Investigate(ctx, r.result, *r.failureContext)
		failure.Causes, r.result.Evidence = diagnosis.Causes, diagnosis.EvidenceDir
	}
	r.result.Failures = append(r.result.Failures, failure)
	if r.options.Pause != nil {
		paused := r.result
		paused.Verdict, paused.Failures = event.Failed, []event.Failure{failure}
		r.options.Pause(ctx, paused)
	}
	return false
}

// actOn notes the cluster that a failure would be investigated on.
func (r *testRun) actOn(client *kube.Client) {
	if r.failureContext == nil || r.failureContext.Client != client {
		r.failureContext = &suite.FailureContext{Client: client}
	}
}

func (r *testRun) touch(query kube.Query) {
	if !slices.Contains(r.failureContext.Touched, query) {
		r.failureContext.Touched = append(r.failureContext.Touched, query)
	}
}

// mismatch points at the first field that differs.
func mismatch(subject string, differences match.Differences) error {
	if len(differences) > 0 && differences[0].At.Line > 0 {
		at := differences[0].At
		at.Column = 0
		subject += "   " + at.String()
	}
	return problem(subject, differences.Lines()...)
}

// problem is a message about a subject, with the details indented beneath it.
func problem(subject string, details ...string) error {
	return errors.New(strings.Join(append([]string{subject}, details...), "\n  "))
}

// inPlainWords rewords the client's error for an unknown kind.
func (a *action) inPlainWords(err error) string {
	if meta.IsNoMatchError(err) {
		kind := a.object.GroupVersionKind()
		return fmt.Sprintf("the cluster has no kind %s in %s%s", kind.Kind, kind.GroupVersion(), input.Suggest(kind.Kind, a.cluster.KindsIn(kind.GroupVersion())))
	}
	return err.Error()
}

// warnOfEmptyLoops is for a tree that value has matched.
func (a *action) warnOfEmptyLoops(s scope, tree match.Tree, value any) {
	for _, loop := range s.EmptyLoops(tree, value) {
		a.warn(cmp.Or(loop.At, a.op.At), "%s is empty, so the loop over it checked nothing", loop.Path)
	}
}

func (r *testRun) warn(at input.Position, format string, args ...any) {
	r.emit(event.Warning{Text: r.result.Name + ": " + fmt.Sprintf(format, args...), File: input.Display(at.File), Line: at.Line})
}

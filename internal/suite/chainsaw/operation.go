package chainsaw

import (
	"context"
	"fmt"
	"time"

	"github.com/kyverno/chainsaw/pkg/engine/templating"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/match"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

// action is an operation as it runs on one of its documents.
type action struct {
	*testRun
	scope
	op       spec.Operation
	step     string
	document spec.Document
	object   *unstructured.Unstructured
	// expected says which of the operation's expectations have applied to an object. Its actions share it.
	expected []bool
}

// runOperation returns outer with the operation's outputs, and whether it passed.
func (r *testRun) runOperation(ctx context.Context, step string, index int, op spec.Operation, outer scope) (scope, bool) {
	passed := r.attempt(ctx, step, op.At, func() error {
		documents, err := r.documentsOf(ctx, op, outer)
		if err != nil {
			return err
		}
		expected := make([]bool, len(op.Expect))
		for i, document := range documents {
			s, err := r.enter(ctx, outer.bind("operation", operationInfo{Id: index + 1, ResourceId: i + 1}), op.Settings)
			if err != nil {
				return err
			}
			a := &action{testRun: r, scope: s, op: op, step: step, document: document, expected: expected}
			started := time.Now()
			outputs, err := a.perform(ctx)
			a.record(started, err)
			if err != nil {
				return err
			}
			for name, value := range outputs {
				outer = outer.bind(name, value)
			}
		}
		r.warnOfIdleExpectations(op, expected)
		return nil
	})
	return outer, passed
}

// documentsOf gives an operation without documents an empty one, so that it runs once.
func (r *testRun) documentsOf(ctx context.Context, op spec.Operation, outer scope) ([]spec.Document, error) {
	switch {
	case op.Invalid != nil:
		return nil, op.Invalid
	case op.Source == nil:
		return []spec.Document{{}}, nil
	case op.Source.File == "":
		return op.Source.Inline, nil
	}
	name, err := outer.with(op.Settings).text(ctx, "file", string(op.Source.File))
	if match.IsTerminal(err) && len(op.Bindings) > 0 {
		return nil, fmt.Errorf(`%w; "file" does not see the operation's own bindings, so move them to the step`, err)
	}
	if err != nil {
		return nil, err
	}
	return op.Source.Read(ctx, r.test.Dir, name, r.warnings.add)
}

// perform runs the action and returns its outputs.
func (a *action) perform(ctx context.Context) (map[string]any, error) {
	switch {
	case a.op.Verb == spec.Sleep:
		return nil, pause(ctx, a.op.Duration)
	case a.op.Kubectl != nil:
		return a.runKubectl(ctx)
	}
	limited, cancel := context.WithTimeoutCause(ctx, a.timeout(a.op), errTimedOut)
	defer cancel()
	if a.op.Source == nil {
		return a.execute(limited, a.op.Exec)
	}
	if err := a.expand(ctx); err != nil {
		return nil, fmt.Errorf("%s: cannot fill in the template: %w", a.document.Node.Position(), err)
	}
	a.Secrets.Learn(a.object.Object)
	if a.cluster.admin == a.target.Client {
		// Assertions too, so that they match what was written or installed.
		a.target.Images.Rewrite(a.object.Object, func(string, imageset.Image) {})
	}
	switch a.op.Verb {
	case spec.Assert, spec.Error:
		if err := a.check(limited); err != nil {
			return nil, err
		}
		return nil, a.hold(ctx)
	case spec.Delete:
		return nil, a.delete(limited)
	}
	return a.write(limited)
}

// expand fills in a document's expressions. In an assertion only those that
// name the object are templates; the rest are for the matcher.
func (a *action) expand(ctx context.Context) error {
	a.object = a.document.Copy()
	if !*a.settings.Template {
		return nil
	}
	if a.op.Verb.Checks() {
		return match.Guard(func() error { return templating.ResourceRef(ctx, a.Compilers, a.object, a.Bindings) })
	}
	expanded, err := a.mergeTemplate(ctx, *a.object, a.object.Object)
	if err != nil {
		return err
	}
	a.object = expanded
	return nil
}

// locate finds the object's resource, and puts it in the test's namespace
// unless it names one.
func (a *action) locate(ctx context.Context) (kube.Query, error) {
	mapping, err := a.cluster.CurrentMapping(ctx, a.object.GroupVersionKind())
	if err != nil {
		return kube.Query{}, err
	}
	query := kube.Query{Resource: mapping.Resource, Name: a.object.GetName()}
	if query.Name == "" {
		query.Labels = labels.Set(a.object.GetLabels()).String()
	}
	if kube.Namespaced(mapping) {
		if a.object.GetNamespace() == "" {
			a.object.SetNamespace(a.result.Namespace)
		}
		query.Namespace = a.object.GetNamespace()
	}
	a.noteQuery(query)
	return query, nil
}

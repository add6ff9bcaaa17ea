package chainsaw

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/kyverno/chainsaw/pkg/apis/v1alpha1"
	"github.com/kyverno/chainsaw/pkg/engine/templating"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/internal/input"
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
}

// runOperation returns outer with the operation's outputs, and whether it passed.
func (r *testRun) runOperation(ctx context.Context, step string, index int, op spec.Operation, outer scope) (scope, bool) {
	passed := r.attempt(ctx, step, op.At, func() error {
		documents, err := documentsOf(ctx, op, outer)
		for i := 0; err == nil && i < len(documents); i++ {
			a := &action{testRun: r, op: op, step: step, document: documents[i]}
			if a.scope, err = outer.bind("operation", operationInfo{Id: index + 1, ResourceId: i + 1}).enter(ctx, op.Settings); err != nil {
				return err
			}
			var outputs map[string]any
			outputs, err = a.perform(ctx)
			for name, value := range outputs {
				outer = outer.bind(name, value)
			}
		}
		return err
	})
	return outer, passed
}

// documentsOf gives an operation without documents an empty one, so that it runs once.
func documentsOf(ctx context.Context, op spec.Operation, outer scope) ([]spec.Document, error) {
	switch {
	case op.Source == nil:
		return []spec.Document{{}}, nil
	case op.Source.File == "":
		return op.Source.Inline, nil
	}
	s, err := outer.enter(ctx, op.Settings)
	if err != nil {
		return nil, err
	}
	var pattern string
	err = match.Guard(func() (err error) {
		pattern, err = op.Source.File.Value(ctx, s.Compilers, s.Bindings)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf(`cannot work out "file": %w`, err)
	}
	return op.Source.Read(pattern)
}

func (a *action) perform(ctx context.Context) (outputs map[string]any, err error) {
	if a.op.Verb == spec.Sleep {
		select {
		case <-ctx.Done():
		case <-time.After(a.op.Duration):
		}
		return nil, context.Cause(ctx)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, a.timeout(a.op), errTimedOut)
	defer cancel()
	if a.op.Source == nil {
		return a.execute(ctx)
	}
	if err := a.expand(ctx); err != nil {
		return nil, fmt.Errorf("%s: cannot fill in the template: %w", a.document.Node.Position(), err)
	}
	switch a.op.Verb {
	case spec.Assert, spec.Error:
		return nil, a.check(ctx)
	case spec.Delete:
		return nil, a.delete(ctx)
	}
	return a.write(ctx)
}

// expand fills in a document's expressions. In an assertion only those that
// name the object are templates; the rest are for the matcher.
func (a *action) expand(ctx context.Context) error {
	a.object = a.document.Copy()
	if !a.template {
		return nil
	}
	return match.Guard(func() (err error) {
		if a.op.Verb == spec.Assert || a.op.Verb == spec.Error {
			return templating.ResourceRef(ctx, a.Compilers, a.object, a.Bindings)
		}
		*a.object, err = templating.TemplateAndMerge(ctx, a.Compilers, *a.object, a.Bindings, v1alpha1.NewProjection(a.object.Object))
		return err
	})
}

// locate finds the object's resource, and puts it in the test's namespace
// unless it names one.
func (a *action) locate(ctx context.Context) (kube.Query, error) {
	mapping, err := a.target.Client.Mapping(ctx, a.object.GroupVersionKind())
	if err != nil {
		return kube.Query{}, err
	}
	query := kube.Query{Resource: mapping.Resource, Name: a.object.GetName()}
	if query.Name == "" {
		query.Labels = labels.Set(a.object.GetLabels()).String()
	}
	if kube.Namespaced(mapping) {
		if a.object.GetNamespace() == "" {
			a.object.SetNamespace(a.namespace)
		}
		query.Namespace = a.object.GetNamespace()
	}
	return query, nil
}

// inPlainWords rewords the client's error for an unknown kind.
func (a *action) inPlainWords(err error) string {
	if meta.IsNoMatchError(err) {
		kind := a.object.GroupVersionKind()
		return fmt.Sprintf("the cluster has no kind %s in %s%s", kind.Kind, kind.GroupVersion(), input.Suggest(kind.Kind, a.target.Client.KindsIn(kind.GroupVersion())))
	}
	return err.Error()
}

// problem is a message about a subject, with the details indented beneath it.
func problem(subject string, details ...string) error {
	return fmt.Errorf("%s", strings.Join(append([]string{subject}, details...), "\n  "))
}

package chainsaw

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

var malformed = regexp.MustCompile(`strict decoding error|cannot be handled as a|is invalid: \[?metadata\.name: `)

// write is an object as a cluster stored it.
type write struct {
	on     *kube.Client
	object *unstructured.Unstructured
}

// write runs an apply, create, patch or update.
func (a *action) write(ctx context.Context) (map[string]any, error) {
	a.forceTerminationGrace()
	var result *unstructured.Unstructured
	var refusal error
	failure := problem(kube.Describe(a.object), "the cluster did not answer")
	err := kube.Poll(ctx, func() (bool, error) {
		query, err := a.locate(ctx)
		if err == nil {
			if result, refusal = a.send(ctx, query); refusal != nil {
				result = a.object
			}
		}
		switch {
		case ctx.Err() != nil:
			return false, nil //nolint:nilerr // Poll reports it, and the last answer stands.
		case err != nil:
			failure = problem(kube.Describe(a.object), a.inPlainWords(err))
			return false, nil
		case apierrors.IsConflict(refusal), a.op.Verb == spec.Apply && apierrors.IsAlreadyExists(refusal):
			failure = problem(kube.Describe(a.object), refusal.Error())
			return false, nil
		case a.misses(refusal):
			failure = problem(kube.Describe(a.object), refusal.Error())
			if len(a.op.Expect) > 0 {
				failure = fmt.Errorf("%w\n  as in Chainsaw, `expect` cannot excuse this; check for the object with `assert` or `error`", failure)
			}
			return true, nil
		}
		failure = a.expect(ctx, result, refusal)
		return failure == nil || !a.retries(refusal), nil
	})
	if err != nil || failure != nil {
		return nil, failure
	}
	if refusal == nil && !a.op.DryRun && result.GetUID() != "" && result.GetDeletionTimestamp() == nil {
		a.written = append(a.written, write{a.cluster.admin, result})
	}
	return a.bindError(refusal).outputs(ctx, a.op.Outputs, result.Object)
}

// misses reports whether the object is there for a create, or is not for a patch
// or update. As in Chainsaw, no expectation excuses that.
func (a *action) misses(refusal error) bool {
	if a.op.Verb == spec.Patch || a.op.Verb == spec.Update {
		return apierrors.IsNotFound(refusal)
	}
	return apierrors.IsAlreadyExists(refusal)
}

func (a *action) forceTerminationGrace() {
	grace := a.settings.TerminationGrace
	if grace == nil || grace.Duration < time.Second || a.op.Verb != spec.Apply && a.op.Verb != spec.Create {
		return
	}
	var podSpec string
	switch a.object.GetKind() {
	case "Pod":
		podSpec = "spec"
	case "Deployment", "StatefulSet", "DaemonSet", "Job":
		podSpec = "spec.template.spec"
	case "CronJob":
		podSpec = "spec.jobTemplate.spec.template.spec"
	default:
		return
	}
	// An object of the wrong shape is left for the cluster to refuse.
	_ = unstructured.SetNestedField(a.object.Object, int64(grace.Seconds()), strings.Split(podSpec+".terminationGracePeriodSeconds", ".")...)
}

// retries follows Chainsaw, whose apply tries again whatever went wrong, but
// not where time can change nothing.
func (a *action) retries(refusal error) bool {
	if refusal != nil && scheme.Scheme.Recognizes(a.object.GroupVersionKind()) && malformed.MatchString(refusal.Error()) {
		return false
	}
	return a.op.Verb == spec.Apply || apierrors.IsServerTimeout(refusal) || apierrors.IsTooManyRequests(refusal) || apierrors.IsServiceUnavailable(refusal)
}

func (a *action) send(ctx context.Context, query kube.Query) (*unstructured.Unstructured, error) {
	client := a.cluster.Dynamic.Resource(query.Resource).Namespace(query.Namespace)
	if a.op.Verb == spec.Create || a.op.Verb == spec.Apply && query.Name == "" {
		return a.create(ctx, client, query)
	}
	live, err := client.Get(ctx, query.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) && a.op.Verb == spec.Apply {
		return a.create(ctx, client, query)
	}
	if err != nil {
		return nil, err
	}
	var subresources []string
	if a.op.Subresource != "" {
		subresources = []string{a.op.Subresource}
	}
	if a.op.Verb == spec.Update {
		a.object.SetResourceVersion(live.GetResourceVersion())
		return client.Update(ctx, a.object, metav1.UpdateOptions{DryRun: a.dryRun(), FieldValidation: metav1.FieldValidationStrict}, subresources...)
	}
	patch, err := a.object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	options := metav1.PatchOptions{DryRun: a.dryRun(), FieldValidation: metav1.FieldValidationStrict}
	return client.Patch(ctx, query.Name, types.MergePatchType, patch, options, subresources...)
}

func (a *action) create(ctx context.Context, client dynamic.ResourceInterface, query kube.Query) (*unstructured.Unstructured, error) {
	created, err := client.Create(ctx, a.object, metav1.CreateOptions{DryRun: a.dryRun(), FieldValidation: metav1.FieldValidationStrict})
	if err == nil && !a.op.DryRun && !*a.settings.SkipDelete {
		a.deleteLater(kube.Stored{Unstructured: created, Resource: query.Resource})
	}
	if err == nil && !a.op.DryRun && query.Resource == namespaces {
		// The write has succeeded whether or not this does.
		_ = a.cluster.admin.AwaitNamespace(ctx, created.GetName())
	}
	return created, err
}

func (a *action) dryRun() []string {
	if a.op.DryRun {
		return []string{metav1.DryRunAll}
	}
	return nil
}

// expect judges the outcome of a request. A refusal is a failure unless an
// expectation applies to the object.
func (a *action) expect(ctx context.Context, object *unstructured.Unstructured, refusal error) error {
	s, applied := a.bindError(refusal), false
	var failures []error
	for _, expectation := range a.op.Expect {
		if !expectation.Match.Absent() {
			matched, err := s.Matches(ctx, expectation.Match, object.Object)
			if err != nil {
				return mismatch(kube.Describe(object), s.Explain(expectation.Match, object.Object))
			}
			if !matched {
				continue
			}
		}
		applied = true
		if passed, _ := s.Matches(ctx, expectation.Check, object.Object); !passed {
			failures = append(failures, mismatch(kube.Describe(object), s.Explain(expectation.Check, object.Object)))
		} else {
			a.warnOfEmptyLoops(s, expectation.Check, object.Object)
		}
	}
	switch {
	case !applied && refusal != nil:
		return problem(kube.Describe(object), refusal.Error())
	case len(failures) == 0:
		return nil
	case refusal != nil:
		return errors.Join(append(failures, errors.New("the cluster refused it: "+refusal.Error()))...)
	}
	return errors.Join(append(failures, errors.New("the cluster accepted it"))...)
}

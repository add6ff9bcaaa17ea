package chainsaw

import (
	"context"
	"errors"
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

// malformed matches the API server's errors for an object that no retry will make valid.
var malformed = regexp.MustCompile(`strict decoding error|cannot be handled as a|is invalid: \[?metadata\.name: `)

// write runs an apply, create, patch or update, and returns its outputs.
func (a *action) write(ctx context.Context) (map[string]any, error) {
	a.forceTerminationGrace()
	var result *unstructured.Unstructured
	var requestErr error
	// After a time-out, the failure of the last complete attempt is the one to report.
	failure := detailedError(kube.Describe(a.object), "the cluster did not answer")
	err := kube.Poll(ctx, func() (bool, error) {
		query, err := a.locate(ctx)
		if ctx.Err() != nil {
			return false, ctx.Err()
		}
		if err != nil {
			failure = detailedError(kube.Describe(a.object), a.describeError(err))
			return false, nil // The kind may yet be installed.
		}
		result, requestErr = a.send(ctx, query)
		if ctx.Err() != nil {
			return false, ctx.Err()
		}
		if requestErr != nil {
			result = a.object
		}
		var retry bool
		retry, failure = a.checkResponse(ctx, result, requestErr)
		return !retry, nil
	})
	if err != nil || failure != nil {
		return nil, failure
	}
	return a.bindError(requestErr).outputs(ctx, a.op.Outputs, result.Object)
}

// checkResponse returns how one attempt at a write failed, if it did, and whether to try again.
func (a *action) checkResponse(ctx context.Context, result *unstructured.Unstructured, requestErr error) (retry bool, failure error) {
	switch {
	case apierrors.IsConflict(requestErr), a.op.Verb == spec.Apply && apierrors.IsAlreadyExists(requestErr):
		return true, detailedError(kube.Describe(a.object), requestErr.Error())
	case a.isExistenceError(requestErr):
		details := []string{requestErr.Error()}
		if len(a.op.Expect) > 0 {
			details = append(details, "as in Chainsaw, `expect` cannot excuse this; check for the object with `assert` or `error`")
		}
		return false, detailedError(kube.Describe(a.object), details...)
	}
	if err := a.expect(ctx, result, requestErr); err != nil {
		return a.isRetriable(requestErr), err
	}
	return false, nil
}

// isExistenceError reports whether a create found that the object exists, or a patch
// or update that it does not. As in Chainsaw, no expectation excuses that.
func (a *action) isExistenceError(requestErr error) bool {
	if a.op.Verb == spec.Patch || a.op.Verb == spec.Update {
		return apierrors.IsNotFound(requestErr)
	}
	return apierrors.IsAlreadyExists(requestErr)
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
	path := strings.Split(podSpec+".terminationGracePeriodSeconds", ".")
	// An object of the wrong shape is left for the cluster to refuse.
	_ = unstructured.SetNestedField(a.object.Object, int64(grace.Seconds()), path...)
}

// isRetriable follows Chainsaw, which retries an apply after any failure. The exception
// is a malformed object of a built-in kind, whose schema cannot change.
func (a *action) isRetriable(requestErr error) bool {
	if requestErr != nil && scheme.Scheme.Recognizes(a.object.GroupVersionKind()) && malformed.MatchString(requestErr.Error()) {
		return false
	}
	if a.op.Verb == spec.Apply {
		return true
	}
	return apierrors.IsServerTimeout(requestErr) || apierrors.IsTooManyRequests(requestErr) || apierrors.IsServiceUnavailable(requestErr)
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
		options := metav1.UpdateOptions{DryRun: a.dryRun(), FieldValidation: metav1.FieldValidationStrict}
		return client.Update(ctx, a.object, options, subresources...)
	}
	// As in Chainsaw, a version in the document is no precondition. It may be from an earlier answer.
	unstructured.RemoveNestedField(a.object.Object, "metadata", "resourceVersion")
	patch, err := a.object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	options := metav1.PatchOptions{DryRun: a.dryRun(), FieldValidation: metav1.FieldValidationStrict}
	return client.Patch(ctx, query.Name, types.MergePatchType, patch, options, subresources...)
}

func (a *action) create(ctx context.Context, client dynamic.ResourceInterface, query kube.Query) (*unstructured.Unstructured, error) {
	created, err := client.Create(ctx, a.object, metav1.CreateOptions{DryRun: a.dryRun(), FieldValidation: metav1.FieldValidationStrict})
	if err != nil {
		return nil, err
	}
	if a.op.DryRun {
		return created, nil
	}
	if !*a.settings.SkipDelete {
		a.deleteLater(kube.Stored{Unstructured: created, Resource: query.Resource})
	}
	if query.Resource == namespaces {
		// The write has succeeded whether or not this does.
		_ = a.cluster.admin.AwaitNamespace(ctx, created.GetName())
	}
	return created, nil
}

func (a *action) dryRun() []string {
	if a.op.DryRun {
		return []string{metav1.DryRunAll}
	}
	return nil
}

// expect checks the outcome of a request. An error is a failure unless an
// expectation applies to the object.
func (a *action) expect(ctx context.Context, object *unstructured.Unstructured, requestErr error) error {
	s := a.bindError(requestErr)
	applied := false
	var failures []error
	for i, expectation := range a.op.Expect {
		if !expectation.Match.Absent() {
			matched, err := s.Matches(ctx, expectation.Match, object.Object)
			if err != nil {
				return mismatchError(kube.Describe(object), s.Explain(expectation.Match, object.Object))
			}
			if !matched {
				continue
			}
		}
		applied, a.expected[i] = true, true
		if passed, _ := s.Matches(ctx, expectation.Check, object.Object); !passed {
			failures = append(failures, mismatchError(kube.Describe(object), s.Explain(expectation.Check, object.Object)))
		} else {
			a.warnOfEmptyLoops(s, expectation.Check, object.Object)
		}
	}
	switch {
	case !applied && requestErr != nil:
		return detailedError(kube.Describe(object), requestErr.Error())
	case len(failures) == 0:
		return nil
	case requestErr != nil:
		return errors.Join(append(failures, errors.New("the cluster refused it: "+requestErr.Error()))...)
	}
	return errors.Join(append(failures, errors.New("the cluster accepted it"))...)
}

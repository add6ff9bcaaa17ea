package lab

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"

	"github.com/seatrial/seatrial/internal/explore/oracle"
	"github.com/seatrial/seatrial/internal/explore/workload"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/operator"
)

// RefusedError is that of a step which the cluster does not accept.
type RefusedError struct{ error }

// Unwrap returns the API server's error.
func (e *RefusedError) Unwrap() error { return e.error }

// write returns the step without a namespace if its object is cluster-scoped.
func (r *run) write(ctx context.Context, step workload.Step) (workload.Step, error) {
	refused := func(err error) error {
		return &RefusedError{r.Secrets().MaskError(fmt.Errorf("cannot %s %s: %w", step.Action, step.Ref, err))}
	}
	if r.isOperator(step.Ref) {
		return step, refused(errors.New("it is the operator itself"))
	}
	mapping, err := r.client.Mapping(ctx, step.GroupVersionKind())
	if meta.IsNoMatchError(err) {
		return step, refused(err)
	}
	if err != nil {
		return step, err
	}
	if !kube.Namespaced(mapping) {
		step.Namespace = ""
	}
	r.Secrets().Learn(step.Object().Object)
	err = r.send(ctx, r.client.Resource(mapping, step.Namespace), step)
	var status apierrors.APIStatus
	if errors.As(err, &status) && status.Status().Code != http.StatusGatewayTimeout {
		return step, refused(err)
	}
	if err != nil || step.Action != workload.Create {
		return step, err
	}
	if step.IsNamespace() {
		return step, r.client.AwaitNamespace(ctx, step.Name)
	}
	if r.script.Survey && step.IsCustom() {
		return step, r.fetchSchema(ctx, step.Ref, mapping)
	}
	return step, nil
}

func (r *run) isOperator(object workload.Ref) bool {
	name := types.NamespacedName{Namespace: object.Namespace, Name: object.Name}
	hasName := func(o operator.Operator) bool { return o.NamespacedName == name }
	return object.Kind == "Deployment" && slices.ContainsFunc(r.operators, hasName)
}

func (r *run) send(ctx context.Context, resource dynamic.ResourceInterface, step workload.Step) error {
	name := step.Name
	if oracle.IsGenerated(name) {
		name = r.script.Noise.ActualName(r.world.State(nil), step.Ref)
	}
	switch step.Action {
	case workload.Create:
		object := step.Object()
		owners := object.GetOwnerReferences()
		for i := range owners {
			owners[i].UID = r.uidOf(owners[i], step.Namespace)
		}
		object.SetOwnerReferences(owners)
		_, err := resource.Create(ctx, object, metav1.CreateOptions{})
		return err
	case workload.Delete:
		return resource.Delete(ctx, name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
	}
	patch, err := json.Marshal(step.Fields)
	if err != nil {
		return err
	}
	var subresources []string
	if step.Subresource != "" {
		subresources = []string{step.Subresource}
	}
	_, err = resource.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{}, subresources...)
	return err
}

// uidOf returns the UID that an owner has in this run.
func (r *run) uidOf(owner metav1.OwnerReference, namespace string) types.UID {
	for _, namespace := range []string{namespace, ""} {
		if object := r.world.Find(workload.Ref{Kind: owner.Kind, Namespace: namespace, Name: owner.Name}); object != nil {
			return object.Last.GetUID()
		}
	}
	return owner.UID
}

func (r *run) fetchSchema(ctx context.Context, object workload.Ref, mapping *meta.RESTMapping) error {
	definitions := r.client.Dynamic.Resource(apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"))
	stored, err := definitions.Get(ctx, mapping.Resource.GroupResource().String(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil // Another API server has this kind.
	}
	if err != nil {
		return err
	}
	var definition apiextensionsv1.CustomResourceDefinition
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &definition); err != nil {
		return err
	}
	if r.outcome.Schemas == nil {
		r.outcome.Schemas = map[workload.Ref]*apiextensionsv1.JSONSchemaProps{}
	}
	for _, version := range definition.Spec.Versions {
		if version.Name == mapping.Resource.Version && version.Schema != nil {
			r.outcome.Schemas[object] = version.Schema.OpenAPIV3Schema
		}
	}
	return nil
}

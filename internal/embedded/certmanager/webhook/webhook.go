// Package webhook runs cert-manager's own admission rules inside the embedded API
// server, which then needs no port, key or webhook configuration for them.
package webhook

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	cmadmission "github.com/cert-manager/cert-manager/pkg/webhook/admission"
	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	webhookerrors "k8s.io/apiserver/pkg/admission/plugin/webhook/errors"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/generic"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/request"
	"k8s.io/apiserver/pkg/warning"
	"k8s.io/client-go/kubernetes"
	ctrladmission "sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/seatrial/seatrial/internal/embedded/upstream/certadmission"
	manifests "github.com/seatrial/seatrial/internal/install/certmanager"
)

// name is upstream's. `cmctl check api` looks for it in a refusal.
const name = "webhook.cert-manager.io"

// Plugin is an admission plugin that acts while the built-in cert-manager is installed.
type Plugin struct {
	*admission.Handler
	client kubernetes.Interface
	rules  func() (rules, error)
}

type rules struct {
	chain     cmadmission.PluginChain
	validator *ctrladmission.Webhook
}

var (
	_ admission.MutationInterface   = (*Plugin)(nil)
	_ admission.ValidationInterface = (*Plugin)(nil)
)

// New returns a plugin that does no work before the first of cert-manager's objects is written.
func New(client kubernetes.Interface) *Plugin {
	build := func() (rules, error) {
		chain, err := certadmission.BuildChain(client)
		if err != nil {
			return rules{}, fmt.Errorf("setting up cert-manager's webhook: %w", err)
		}
		scheme := runtime.NewScheme()
		certadmission.InstallTypes(scheme)
		return rules{chain: chain, validator: cmadmission.NewCustomValidationWebhook(scheme, chain)}, nil
	}
	return &Plugin{Handler: admission.NewHandler(admission.Create, admission.Update), client: client, rules: sync.OnceValues(build)}
}

// Admit writes the identity of who makes a CertificateRequest into it.
func (p *Plugin) Admit(ctx context.Context, attributes admission.Attributes, objects admission.ObjectInterfaces) error {
	object, isCustom := attributes.GetObject().(*unstructured.Unstructured)
	if !isCustom || attributes.GetOperation() != admission.Create || attributes.GetKind().Kind != cmapi.CertificateRequestKind {
		return nil
	}
	review, err := p.review(ctx, attributes, objects)
	if review == nil {
		return err
	}
	rules, err := p.rules()
	if err != nil {
		return apierrors.NewInternalError(err)
	}
	if err := rules.chain.Mutate(ctx, *review, object); err != nil {
		return webhookerrors.ToStatusErr(name, &metav1.Status{Message: err.Error()})
	}
	return nil
}

// Validate refuses what cert-manager's webhook would, in the same words.
func (p *Plugin) Validate(ctx context.Context, attributes admission.Attributes, objects admission.ObjectInterfaces) error {
	review, err := p.review(ctx, attributes, objects)
	if review == nil {
		return err
	}
	rules, err := p.rules()
	if err != nil {
		return apierrors.NewInternalError(err)
	}
	for _, object := range []*runtime.RawExtension{&review.Object, &review.OldObject} {
		if object.Raw, err = json.Marshal(object); err != nil {
			return apierrors.NewInternalError(err)
		}
	}
	response := rules.validator.Handle(ctx, ctrladmission.Request{AdmissionRequest: *review})
	for _, text := range response.Warnings {
		warning.AddWarning(ctx, "", text)
	}
	if !response.Allowed {
		return webhookerrors.ToStatusErr(name, response.Result)
	}
	return nil
}

// review returns what the API server would send to the webhook, or nil if it would send nothing.
func (p *Plugin) review(
	ctx context.Context, attributes admission.Attributes, objects admission.ObjectInterfaces,
) (*admissionv1.AdmissionRequest, error) {
	if attributes.GetResource().GroupVersion() != cmapi.SchemeGroupVersion {
		return nil, nil
	}
	deployment, err := p.client.AppsV1().Deployments(manifests.Namespace).Get(ctx, manifests.Webhook, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, apierrors.NewInternalError(fmt.Errorf("looking for the built-in cert-manager: %w", err))
	}
	if deployment.Spec.Template.Spec.SchedulerName != manifests.Scheduler {
		return nil, nil // A real cert-manager brings its own webhook, of its own version.
	}
	versioned, err := admission.NewVersionedAttributes(attributes, attributes.GetKind(), objects)
	if err != nil {
		return nil, apierrors.NewInternalError(err)
	}
	invocation := &generic.WebhookInvocation{
		Resource: attributes.GetResource(), Subresource: attributes.GetSubresource(), Kind: attributes.GetKind(),
	}
	return request.CreateV1AdmissionReview("", versioned, invocation).Request, nil
}

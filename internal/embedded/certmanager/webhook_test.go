//go:build !quick

package certmanager_test

import (
	"errors"
	"strings"
	"testing"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	cmmeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	"github.com/cert-manager/cert-manager/pkg/client/clientset/versioned"
	"github.com/cert-manager/cert-manager/pkg/util/cmapichecker"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	definitions "github.com/seatrial/seatrial/internal/install/certmanager"
)

// The checker is all that `cmctl check api` runs.
func TestTheAPICheckPassesWhileTheBuiltInOneIsInstalled(t *testing.T) {
	f := newFixture(t)
	checker, err := cmapichecker.New(f.client.REST, f.namespace)
	if err != nil {
		t.Fatal(err)
	}
	if err := checker.Check(t.Context()); err != nil {
		t.Fatal(err)
	}

	deployments := f.client.Typed.AppsV1().Deployments(definitions.Namespace)
	if err := deployments.Delete(t.Context(), definitions.Webhook, metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	if err := checker.Check(t.Context()); !errors.Is(err, cmapichecker.ErrMutationWebhookMissing) {
		t.Errorf("without the webhook's Deployment, got %v", err)
	}
}

func TestTheWebhookRefusesCreationsAndUpdates(t *testing.T) {
	f := newFixture(t)
	client, err := versioned.NewForConfig(f.client.REST)
	if err != nil {
		t.Fatal(err)
	}
	certificates := client.CertmanagerV1().Certificates(f.namespace)
	const denied = `admission webhook "webhook.cert-manager.io" denied the request: `

	_, err = certificates.Create(t.Context(), &cmapi.Certificate{
		ObjectMeta: metav1.ObjectMeta{Name: "nameless"},
		Spec:       cmapi.CertificateSpec{SecretName: "nameless", IssuerRef: cmmeta.IssuerReference{Name: "self"}},
	}, metav1.CreateOptions{})
	if err == nil || !strings.HasPrefix(err.Error(), denied) || !strings.Contains(err.Error(), "commonName") {
		t.Errorf("a Certificate for no name gives %v", err)
	}

	f.certificate("valid", "issuerRef: {name: self}")
	_, err = certificates.Patch(t.Context(), "valid", types.MergePatchType, []byte(`{"spec": {"duration": "1m"}}`), metav1.PatchOptions{})
	if err == nil || !strings.HasPrefix(err.Error(), denied+"spec.duration") {
		t.Errorf("a duration of one minute gives %v", err)
	}
}

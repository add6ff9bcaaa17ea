package certmanager

import (
	"context"
	"errors"
	"fmt"

	apiutil "github.com/cert-manager/cert-manager/pkg/api/util"
	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	cmmeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	"github.com/cert-manager/cert-manager/pkg/controller"
	"github.com/cert-manager/cert-manager/pkg/controller/certificaterequests"
	"github.com/cert-manager/cert-manager/pkg/issuer"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"
)

const reasonUnsupported = "UnsupportedIssuerType"

// refuseUnsupportedIssuers makes the issuer types that need an outside service say that they do
// not work here, where cert-manager would leave them and their requests without any status.
// It returns the controllers that mark those requests as waiting for their issuer.
func refuseUnsupportedIssuers(shared *controller.Context) ([]controller.Interface, error) {
	var controllers []controller.Interface
	for _, issuerType := range []string{apiutil.IssuerACME, apiutil.IssuerVault, apiutil.IssuerVenafi} {
		issuer.RegisterIssuer(issuerType, func(c *controller.Context) (issuer.Interface, error) {
			return unsupported{issuerType, c.Recorder}, nil
		})
		requests := certificaterequests.New(issuerType, func(c *controller.Context) certificaterequests.Issuer {
			return unsupported{issuerType, c.Recorder}
		})
		name := "certificaterequests-issuer-" + issuerType
		queue, synced, err := requests.Register(shared)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		controllers = append(controllers, controller.NewController(name, shared.Metrics, requests.ProcessItem, synced, nil, queue))
	}
	return controllers, nil
}

// unsupported is an issuer that is never ready, and says why.
type unsupported struct {
	issuerType string
	recorder   record.EventRecorder
}

func (u unsupported) message() string {
	return fmt.Sprintf("seatrial's built-in cert-manager does not run %s issuers; "+
		"use a selfSigned or ca issuer in tests, or install the full cert-manager", u.issuerType)
}

// Setup returns no error, since a retry would change nothing.
func (u unsupported) Setup(_ context.Context, object cmapi.GenericIssuer) error {
	generation, message := object.GetGeneration(), u.message()
	apiutil.SetIssuerCondition(object, generation, cmapi.IssuerConditionReady, cmmeta.ConditionFalse, reasonUnsupported, message)
	u.recorder.Event(object, corev1.EventTypeWarning, reasonUnsupported, message)
	return nil
}

// Sign is reached only while an issuer whose type was changed still carries its old Ready condition.
func (u unsupported) Sign(context.Context, *cmapi.CertificateRequest, cmapi.GenericIssuer) (*issuer.IssueResponse, error) {
	return nil, errors.New(u.message())
}

package certmanager

import (
	"context"
	"fmt"
	"time"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"github.com/cert-manager/cert-manager/pkg/controller"
	ingressshim "github.com/cert-manager/cert-manager/pkg/controller/certificate-shim/ingresses"
	"github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/approver"
	"github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/ca"
	"github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/selfsigned"
	"github.com/cert-manager/cert-manager/pkg/controller/certificates/issuing"
	"github.com/cert-manager/cert-manager/pkg/controller/certificates/keymanager"
	"github.com/cert-manager/cert-manager/pkg/controller/certificates/readiness"
	"github.com/cert-manager/cert-manager/pkg/controller/certificates/requestmanager"
	"github.com/cert-manager/cert-manager/pkg/controller/certificates/revisionmanager"
	"github.com/cert-manager/cert-manager/pkg/controller/certificates/trigger"
	"github.com/cert-manager/cert-manager/pkg/controller/clusterissuers"
	"github.com/cert-manager/cert-manager/pkg/controller/issuers"
	_ "github.com/cert-manager/cert-manager/pkg/issuer/ca"         // Registers the issuer type.
	_ "github.com/cert-manager/cert-manager/pkg/issuer/selfsigned" // Registers the issuer type.
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	manifests "github.com/seatrial/seatrial/internal/install/certmanager"
)

const (
	// unthrottled is the QPS that turns client-go's rate limiter off.
	unthrottled = -1
	// workers is cert-manager's default for each controller.
	workers = 5
)

// issuance is the part of cert-manager that turns Certificates into Secrets.
type issuance struct {
	shared      *controller.Context
	controllers []controller.Interface
}

// stockControllers names the controllers that are built just as cert-manager builds them.
func stockControllers() []string {
	return []string{
		issuers.ControllerName,
		clusterissuers.ControllerName,
		trigger.ControllerName,
		requestmanager.ControllerName,
		readiness.ControllerName,
		revisionmanager.ControllerName,
		approver.ControllerName,
		ca.CRControllerName,
		selfsigned.CRControllerName,
		ingressshim.ControllerName,
	}
}

// options are those of a default installation of cert-manager, without its throttling.
func options() controller.ContextOptions {
	return controller.ContextOptions{
		KubernetesAPIQPS: unthrottled,
		IssuerOptions:    controller.IssuerOptions{ClusterResourceNamespace: manifests.Namespace},
		IngressShimOptions: controller.IngressShimOptions{
			DefaultIssuerKind:                 cmapi.IssuerKind,
			DefaultIssuerGroup:                cmapi.SchemeGroupVersion.Group,
			DefaultAutoCertificateAnnotations: []string{"kubernetes.io/tls-acme"},
		},
		CertificateOptions: controller.CertificateOptions{
			CopiedAnnotationPrefixes:                 []string{"*", "-kubectl.kubernetes.io/", "-fluxcd.io/", "-argocd.argoproj.io/"},
			CertificateRequestMinimumBackoffDuration: time.Hour,
			CertificateRequestMaximumBackoffDuration: 32 * time.Hour,
		},
	}
}

func newIssuance(ctx context.Context, config *rest.Config) (*issuance, error) {
	factory, err := newContextFactory(ctx, config, options())
	if err != nil {
		return nil, err
	}
	shared, err := factory.Build()
	if err != nil {
		return nil, err
	}
	controllers, err := refuseUnsupportedIssuers(shared)
	if err != nil {
		return nil, err
	}
	keyManager, err := newSecretWriter(factory, keymanager.ControllerName, keymanager.NewController)
	if err != nil {
		return nil, err
	}
	issuer, err := newSecretWriter(factory, issuing.ControllerName, issuing.NewController)
	if err != nil {
		return nil, err
	}
	controllers = append(controllers, keyManager, issuer)
	for _, name := range stockControllers() {
		built, err := controller.Known()[name](factory)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		controllers = append(controllers, built)
	}
	return &issuance{shared: shared, controllers: controllers}, nil
}

func (i *issuance) startCaches(ctx context.Context) {
	i.shared.SharedInformerFactory.Start(ctx.Done())
	i.shared.KubeSharedInformerFactory.Start(ctx.Done())
}

// run waits for the caches, calls ready, and runs the controllers until ctx ends.
func (i *issuance) run(ctx context.Context, ready func()) error {
	i.shared.SharedInformerFactory.WaitForCacheSync(ctx.Done())
	i.shared.KubeSharedInformerFactory.WaitForCacheSync(ctx.Done())
	if err := ctx.Err(); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, each := range i.controllers {
		group.Go(func() error { return each.Run(workers, ctx) })
	}
	ready()
	return group.Wait()
}

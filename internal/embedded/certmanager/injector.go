package certmanager

import (
	"context"
	"errors"
	"fmt"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"github.com/cert-manager/cert-manager/pkg/controller/cainjector"
	cmutil "github.com/cert-manager/cert-manager/pkg/util"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlconfig "sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// newInjector returns a manager, not yet started, that holds the CA injector's controllers.
func newInjector(ctx context.Context, config *rest.Config) (manager.Manager, error) {
	mgr, err := newManager(config)
	if err != nil {
		return nil, err
	}
	if err := cacheSources(ctx, mgr); err != nil {
		return nil, err
	}
	return mgr, cainjector.RegisterAllInjectors(ctx, mgr, cainjector.SetupOptions{
		EnableCertificatesDataSource: true,
		EnabledReconcilersFor: map[string]bool{
			cainjector.MutatingWebhookConfigurationName:   true,
			cainjector.ValidatingWebhookConfigurationName: true,
			cainjector.CustomResourceDefinitionName:       true,
			cainjector.APIServiceName:                     true,
		},
	})
}

func newManager(config *rest.Config) (manager.Manager, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(
		corev1.AddToScheme(scheme),
		admissionv1.AddToScheme(scheme),
		apiextensionsv1.AddToScheme(scheme),
		apiregistrationv1.AddToScheme(scheme),
		cmapi.AddToScheme(scheme),
	); err != nil {
		return nil, err
	}
	// The user agent also names the field manager that owns each caBundle.
	config = cmutil.RestConfigWithUserAgent(config, "cainjector")
	config.QPS, config.RateLimiter = unthrottled, nil
	return manager.New(config, manager.Options{
		Scheme:  scheme,
		Metrics: metricsserver.Options{BindAddress: "0"},
		// Names are remembered for the life of the process, which would forbid a second Run.
		Controller: ctrlconfig.Controller{SkipNameValidation: new(true)},
		// The injector watches only the metadata of Secrets. A second cache, of whole Secrets,
		// could lag behind that one, and the injector does not retry after a stale read.
		Client: client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}}}},
	})
}

// cacheSources asks for the caches that the injector would only ask for once running,
// so that the manager waits for them and a missing CRD is an error at once.
func cacheSources(ctx context.Context, mgr manager.Manager) error {
	if _, err := mgr.GetCache().GetInformer(ctx, &cmapi.Certificate{}); err != nil {
		return fmt.Errorf("watching Certificates: %w", err)
	}
	secrets := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
	if _, err := mgr.GetCache().GetInformer(ctx, secrets); err != nil {
		return fmt.Errorf("watching Secrets: %w", err)
	}
	return nil
}

package controlplane

import (
	"errors"

	extensionsserver "k8s.io/apiextensions-apiserver/pkg/apiserver"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/util/webhook"
	aggregatorscheme "k8s.io/kube-aggregator/pkg/apiserver/scheme"
	"k8s.io/kubernetes/cmd/kube-apiserver/app"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	upstream "k8s.io/kubernetes/pkg/controlplane"
	serverparts "k8s.io/kubernetes/pkg/controlplane/apiserver"
	"k8s.io/kubernetes/pkg/generated/openapi"

	"github.com/seatrial/seatrial/internal/embedded/apiserver/apiaudit"
	certwebhook "github.com/seatrial/seatrial/internal/embedded/certmanager/webhook"
	"github.com/seatrial/seatrial/internal/embedded/upstream/fastpath"
)

// serverConfig takes the steps of app.NewConfig, with the witness put in between:
// each part keeps the authorizer and admission that it is given.
func (c *cluster) serverConfig(o options.CompletedOptions) (*app.Config, error) {
	observer := &apiaudit.Witness{IsOwn: isClustersOwn, Client: c.client.Typed}
	schemes := []*k8sruntime.Scheme{legacyscheme.Scheme, extensionsserver.Scheme, aggregatorscheme.Scheme}
	generic, informers, storage, err := serverparts.BuildGenericConfig(o.CompletedOptions, schemes, upstream.DefaultAPIResourceConfigSource(), openapi.GetOpenAPIDefinitions, o.InformerName)
	if err != nil {
		return nil, err
	}
	if !c.Cluster.StockWaits {
		generic.Authorization.Authorizer = fastpath.PatientWithNodes{Authorizer: generic.Authorization.Authorizer}
	}
	generic.Authorization.Authorizer = observer.Authorizer(generic.Authorization.Authorizer)
	generic.Authentication.Authenticator = &knownCertificates{Request: generic.Authentication.Authenticator}
	builtIn, services, initializers, err := app.CreateKubeAPIServerConfig(o, generic, informers, storage)
	if err != nil {
		return nil, err
	}
	plane := builtIn.ControlPlane
	plane.Generic.AdmissionControl = admission.NewChainHandler(plane.Generic.AdmissionControl, certwebhook.New(c.client.Typed))
	plane.Generic.AdmissionControl = observer.Admission(plane.Generic.AdmissionControl)
	if !c.Cluster.StockWaits {
		plane.Generic.DisabledPostStartHooks.Insert(sleepyHooks...)
		plane.Generic.AdmissionControl = admission.NewChainHandler(&c.census, fastpath.Backdater{}, plane.Generic.AdmissionControl)
	}

	credentials := webhook.NewDefaultAuthenticationInfoResolverWrapper(plane.ProxyTransport, plane.Generic.EgressSelector, plane.Generic.LoopbackClientConfig, plane.Generic.TracerProvider)
	extensions, extensionsErr := serverparts.CreateAPIExtensionsConfig(*plane.Generic, plane.VersionedInformers, initializers, o.CompletedOptions, o.MasterCount, services, credentials)
	aggregator, err := serverparts.CreateAggregatorConfig(*plane.Generic, o.CompletedOptions, plane.VersionedInformers, services, plane.ProxyTransport, plane.PeerProxy, initializers)
	if err := errors.Join(extensionsErr, err); err != nil {
		return nil, err
	}
	if !c.Cluster.StockWaits {
		plane.Generic.RESTOptionsGetter = fastpath.Storage{RESTOptionsGetter: plane.Generic.RESTOptionsGetter}
		extensions.ExtraConfig.CRDRESTOptionsGetter = fastpath.Storage{RESTOptionsGetter: extensions.ExtraConfig.CRDRESTOptionsGetter}
	}
	plane.Generic.SkipOpenAPIInstallation = true
	// Every request passes through the aggregator's filters.
	observer.Filter(&aggregator.GenericConfig.Config)
	return &app.Config{Options: o, KubeAPIs: builtIn, ApiExtensions: extensions, Aggregator: aggregator}, nil
}

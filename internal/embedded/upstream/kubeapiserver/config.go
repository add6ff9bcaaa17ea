package kubeapiserver

import (
	"net/http"

	extensionsserver "k8s.io/apiextensions-apiserver/pkg/apiserver"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/util/webhook"
	aggregatorscheme "k8s.io/kube-aggregator/pkg/apiserver/scheme"
	"k8s.io/kubernetes/cmd/kube-apiserver/app"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/controlplane"
	serverparts "k8s.io/kubernetes/pkg/controlplane/apiserver"
	"k8s.io/kubernetes/pkg/generated/openapi"

	"github.com/seatrial/seatrial/internal/embedded/upstream/webhookcache"
)

// newConfig takes the steps of app.NewConfig. Each step keeps the authorizer and admission
// that it is given, so they have to be wrapped between the steps and not afterwards.
func (s *Server) newConfig(o options.CompletedOptions) (*app.Config, error) {
	schemes := []*runtime.Scheme{legacyscheme.Scheme, extensionsserver.Scheme, aggregatorscheme.Scheme}
	for _, group := range s.Groups {
		schemes = append(schemes, group.Scheme)
	}
	generic, informers, storageFactory, err := serverparts.BuildGenericConfig(
		o.CompletedOptions, schemes, controlplane.DefaultAPIResourceConfigSource(), openapi.GetOpenAPIDefinitions, o.InformerName)
	if err != nil {
		return nil, err
	}
	webhookcache.Install(informers)
	generic.Authentication.Authenticator = intercept(s.Interceptors, generic.Authentication.Authenticator, authentication)
	generic.Authorization.Authorizer = intercept(s.Interceptors, generic.Authorization.Authorizer, authorization)

	builtIn, services, initializers, err := app.CreateKubeAPIServerConfig(o, generic, informers, storageFactory)
	if err != nil {
		return nil, err
	}
	plane := builtIn.ControlPlane
	generic = plane.Generic
	generic.AdmissionControl = intercept(s.Interceptors, generic.AdmissionControl, admissionControl)
	generic.DisabledPostStartHooks.Insert(s.DisabledHooks...)

	credentials := webhook.NewDefaultAuthenticationInfoResolverWrapper(
		plane.ProxyTransport, generic.EgressSelector, generic.LoopbackClientConfig, generic.TracerProvider)
	extensions, err := serverparts.CreateAPIExtensionsConfig(
		*generic, plane.VersionedInformers, initializers, o.CompletedOptions, o.MasterCount, services, credentials)
	if err != nil {
		return nil, err
	}
	aggregator, err := serverparts.CreateAggregatorConfig(
		*generic, o.CompletedOptions, plane.VersionedInformers, services, plane.ProxyTransport, plane.PeerProxy, initializers)
	if err != nil {
		return nil, err
	}

	// The other two servers have their copies by now, so these changes do not reach them.
	generic.SkipOpenAPIInstallation = true
	generic.RESTOptionsGetter = intercept(s.Interceptors, generic.RESTOptionsGetter, storage)

	custom := &extensions.ExtraConfig
	custom.CRDRESTOptionsGetter = intercept(s.Interceptors, custom.CRDRESTOptionsGetter, storage)
	for _, config := range []*server.RecommendedConfig{extensions.GenericConfig, aggregator.GenericConfig} {
		config.RESTOptionsGetter = intercept(s.Interceptors, config.RESTOptionsGetter, extensionStorage)
	}
	s.wrapFilters(&aggregator.GenericConfig.Config)
	return &app.Config{Options: o, KubeAPIs: builtIn, ApiExtensions: extensions, Aggregator: aggregator}, nil
}

// wrapFilters takes the aggregator's configuration, since every request passes through its filters.
func (s *Server) wrapFilters(config *server.Config) {
	addFilters := config.BuildHandlerChainFunc
	config.BuildHandlerChainFunc = func(api http.Handler, config *server.Config) http.Handler {
		filtered := addFilters(intercept(s.Interceptors, api, afterFilters), config)
		return intercept(s.Interceptors, filtered, beforeFilters)
	}
	if s.Auditor != nil && config.AuditBackend == nil && config.AuditPolicyRuleEvaluator == nil {
		config.AuditBackend, config.AuditPolicyRuleEvaluator = s.Auditor, s.Auditor
	}
}

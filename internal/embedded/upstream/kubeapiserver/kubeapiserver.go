// Package kubeapiserver starts the API server by the steps of its app.Run and app.NewConfig,
// and lets the caller wrap its parts between those steps.
package kubeapiserver

import (
	"context"
	"errors"
	"net"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/audit"
	"k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/tools/cache"
	aggregatorserver "k8s.io/kube-aggregator/pkg/apiserver"
	"k8s.io/kubernetes/cmd/kube-apiserver/app"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"

	"github.com/seatrial/seatrial/internal/embedded/apiserver/settings"
)

// Server is an API server whose flags have been parsed. Set its fields before Run.
type Server struct {
	// Interceptors are ordered from the outside in: the first sees a request first.
	Interceptors []Interceptor
	// Auditor, if not nil, receives audit events unless the flags set up auditing.
	Auditor Auditor
	// DisabledHooks names the post-start hooks that are not to run.
	DisabledHooks []string
	// Groups are served beside the built-in ones. They get no APIService, so one that a user creates takes their place.
	Groups []Group

	options *options.ServerRunOptions
}

// Group is an API group whose types are among Kubernetes' OpenAPI definitions.
type Group struct {
	Scheme  *runtime.Scheme
	Install func(*server.GenericAPIServer) error
}

// Auditor is an audit backend with its own policy.
type Auditor interface {
	audit.Backend
	audit.PolicyRuleEvaluator
}

// New parses kube-apiserver's flags. The server will accept connections from listener.
func New(listener net.Listener, flags []string) (*Server, error) {
	o := options.NewServerRunOptions()
	o.SecureServing.Listener = listener
	if err := settings.ParseFlags("the API server", o.Flags(), flags); err != nil {
		return nil, err
	}
	return &Server{options: o}, nil
}

// Run serves until ctx ends. A process can run only one server, and only once.
func (s *Server) Run(ctx context.Context) error {
	config, err := s.configure(ctx)
	if err != nil {
		return err
	}
	aggregator, err := s.assemble(config)
	if err != nil {
		return err
	}
	return serve(ctx, aggregator)
}

func (s *Server) configure(ctx context.Context) (*app.Config, error) {
	serveMutatingPolicies(s.options)
	completed, err := s.options.Complete(ctx)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(completed.Validate()...); err != nil {
		return nil, err
	}
	completed.InformerName, err = cache.NewInformerName("kube-apiserver")
	if err != nil {
		return nil, err
	}
	return s.newConfig(completed)
}

func (s *Server) assemble(config *app.Config) (*aggregatorserver.APIAggregator, error) {
	final, err := config.Complete()
	if err != nil {
		return nil, err
	}
	aggregator, err := app.CreateServerChain(final)
	if err != nil {
		return nil, err
	}
	builtIn := aggregator.GenericAPIServer.NextDelegate().(*server.GenericAPIServer)
	for _, group := range s.Groups {
		if err := group.Install(builtIn); err != nil {
			return nil, err
		}
	}
	return aggregator, serveOpenAPIOnDemand(builtIn, config.KubeAPIs.ControlPlane.Generic)
}

func serve(ctx context.Context, aggregator *aggregatorserver.APIAggregator) error {
	prepared, err := aggregator.PrepareRun()
	if err != nil {
		return err
	}
	return prepared.Run(ctx)
}

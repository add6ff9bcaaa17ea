// Package apiserver builds Kubernetes' API server and its etcd in this process. It needs only a
// folder and a listener: no namespaces and no privileges. Requests pass a chain of interceptors,
// of which the journal is the first.
package apiserver

import (
	"cmp"
	"context"
	"net"
	"os"
	"slices"

	"k8s.io/client-go/kubernetes"

	"github.com/seatrial/seatrial/internal/embedded/apiserver/apiaudit"
	"github.com/seatrial/seatrial/internal/embedded/apiserver/limits"
	"github.com/seatrial/seatrial/internal/embedded/apiserver/resourcemetrics"
	"github.com/seatrial/seatrial/internal/embedded/upstream/fastpath"
	"github.com/seatrial/seatrial/internal/embedded/upstream/kubeapiserver"
	"github.com/seatrial/seatrial/internal/kube"
)

// defaultsWriters is few, since the nodes and the controllers start meanwhile.
const defaultsWriters = 2

// Interceptor wraps the parts of the server that a request passes.
type Interceptor = kubeapiserver.Interceptor

// Options describe a server.
type Options struct {
	// Dir has the files of WriteKeys, and gets etcd's data and socket.
	Dir string
	// Listeners all reach the server. It takes its own address from the first.
	Listeners []net.Listener
	// Flags are kube-apiserver's. They follow the defaults.
	Flags []string
	// Client is an administrator's, for this server.
	Client kubernetes.Interface
	// RefusalLog, if not nil, gets an audit event for each request of a user or service account that is refused.
	RefusalLog *os.File
	// FastPaths turns on the server's share of the package fastpath.
	FastPaths bool
	// Budget bounds the memory for objects. If it is zero, the default applies.
	Budget limits.Budget
	// Faults serves the paths of package faults.
	Faults bool
	// Interceptors follow the journal, so it records what they decide.
	Interceptors []Interceptor
}

// Server is an API server whose flags have been parsed.
type Server struct {
	options  Options
	upstream *kubeapiserver.Server
	limiter  *limits.Limiter
	tracker  fastpath.NamespaceTracker
	// defaultsErr may be read once defaultsDone is closed.
	defaultsDone chan struct{}
	defaultsErr  error
}

// New fails only if the flags are wrong.
func New(o Options) (*Server, error) {
	upstream, err := kubeapiserver.New(mergeListeners(o.Listeners), slices.Concat(defaultFlags(o.Dir), o.Flags))
	if err != nil {
		return nil, err
	}
	s := &Server{options: o, upstream: upstream, defaultsDone: make(chan struct{})}
	s.limiter = limits.New(cmp.Or(o.Budget, limits.DefaultBudget()), writerOf)
	upstream.Interceptors = []Interceptor{journal(o.Client)}
	if o.Faults {
		upstream.Interceptors = append(upstream.Interceptors, faultInjector())
	}
	upstream.Interceptors = slices.Concat(upstream.Interceptors, []Interceptor{memoryLimits(s.limiter)}, o.Interceptors)
	if o.FastPaths {
		upstream.Interceptors = append(upstream.Interceptors, fastPaths(&s.tracker))
		upstream.DisabledHooks = fastpath.DefaultsHooks()
	}
	upstream.Interceptors = append(upstream.Interceptors, certificateCache(), certManagerWebhook(o.Client))
	upstream.Interceptors = append(upstream.Interceptors, Interceptor{AfterFilters: resourcemetrics.ListGroup})
	upstream.Groups = []kubeapiserver.Group{resourcemetrics.Group(o.Client)}
	if o.RefusalLog != nil {
		upstream.Auditor = apiaudit.NewRefusalLog(o.RefusalLog, isSystemUser)
	}
	return s, nil
}

// Run serves until ctx ends. A process can run only one server, and only once.
func (s *Server) Run(ctx context.Context) error {
	go func() {
		defer close(s.defaultsDone)
		if s.options.FastPaths {
			s.defaultsErr = fastpath.WriteDefaults(ctx, s.options.Client, defaultsWriters)
		}
	}()
	go s.limiter.Run(ctx)
	return s.upstream.Run(ctx)
}

// AwaitReady returns when /readyz passes.
func (s *Server) AwaitReady(ctx context.Context) error {
	return kube.PollEvery(ctx, kube.ShortPause, func() (bool, error) {
		result := s.options.Client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx)
		return result.Error() == nil, nil
	})
}

// AwaitDefaults returns when a ready server has the default roles and priority classes.
// With the fast paths, it is ready before it has them.
func (s *Server) AwaitDefaults(ctx context.Context) error {
	select {
	case <-s.defaultsDone:
		return s.defaultsErr
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// NamespaceTracker is for the controller manager. It is filled only with the fast paths.
func (s *Server) NamespaceTracker() *fastpath.NamespaceTracker { return &s.tracker }

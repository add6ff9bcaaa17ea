// Command operator runs the controllers of NSXServiceAccounts.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/seatrial/seatrial/examples/nsx/api/v1alpha1"
	"github.com/seatrial/seatrial/examples/nsx/internal/controller/account"
	"github.com/seatrial/seatrial/examples/nsx/internal/controller/orphan"
	"github.com/seatrial/seatrial/examples/nsx/internal/controller/proxy"
	"github.com/seatrial/seatrial/examples/nsx/internal/nsx"
	"github.com/seatrial/seatrial/examples/nsx/internal/registrar"
)

// For leader election.
// +kubebuilder:rbac:namespace=nsx-system,groups=coordination.k8s.io,resources=leases,verbs=create
// +kubebuilder:rbac:namespace=nsx-system,groups=coordination.k8s.io,resources=leases,resourceNames=nsx-operator,verbs=get;update
// +kubebuilder:rbac:namespace=nsx-system,groups="",resources=events,verbs=create;patch

const name = "nsx-operator"

func main() {
	log.SetLogger(logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, nil)))
	klog.SetLogger(log.Log)
	if err := run(); err != nil {
		log.Log.Error(err, "The operator stopped")
		os.Exit(1)
	}
}

func run() error {
	opts, err := parseOptions(flag.CommandLine, os.Args[1:])
	if err != nil {
		return err
	}
	if opts.nsx.CA, err = os.ReadFile(opts.caFile); err != nil {
		return fmt.Errorf("--nsx-ca-file: %w", err)
	}
	nsxClient, err := nsx.New(opts.nsx)
	if err != nil {
		return err
	}
	mgr, err := newManager(opts)
	if err != nil {
		return err
	}
	objects := &registrar.Registrar{NSX: nsxClient, Cluster: opts.cluster}
	accounts := &account.Reconciler{
		Client:    mgr.GetClient(),
		Live:      mgr.GetAPIReader(),
		Events:    mgr.GetEventRecorder(name),
		Clock:     clock.RealClock{},
		Registrar: objects,
		Managers:  opts.nsx.Managers,
		CA:        opts.nsx.CA,
	}
	if err := errors.Join(
		accounts.AddTo(mgr, opts.nsx.RetryDelay, opts.maxRetryDelay),
		(&proxy.Reconciler{Client: mgr.GetClient()}).AddTo(mgr),
		mgr.Add(&orphan.Collector{Live: mgr.GetAPIReader(), Registrar: objects, Interval: opts.orphanInterval}),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("accounts", accountsAreCached(mgr.GetCache())),
	); err != nil {
		return err
	}
	return mgr.Start(signals.SetupSignalHandler())
}

func newManager(opts options) (manager.Manager, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	// This configuration has no client-side rate limit, which would pace the writes after a proxy change.
	cluster, err := config.GetConfig()
	if err != nil {
		return nil, err
	}
	return manager.New(cluster, manager.Options{
		Scheme: scheme,
		Cache: cache.Options{
			SyncPeriod:       new(time.Duration(0)), // A resync would only hide a missed event.
			DefaultTransform: cache.TransformStripManagedFields(),
			ByObject: map[client.Object]cache.ByObject{
				&corev1.Service{}: {Label: proxy.Services()},
				&corev1.Secret{}:  {Label: account.Secrets()},
			},
		},
		Metrics:                       server.Options{BindAddress: opts.metricsAddress},
		HealthProbeBindAddress:        opts.probeAddress,
		LeaderElection:                opts.leaderElection,
		LeaderElectionID:              name,
		LeaderElectionReleaseOnCancel: true,
		RetryPeriod:                   &opts.leaderRetryPeriod,
	})
}

// accountsAreCached leaves NSX out of readiness: the operator has work to do while NSX is down.
func accountsAreCached(informers cache.Informers) healthz.Checker {
	return func(r *http.Request) error {
		informer, err := informers.GetInformer(r.Context(), &v1alpha1.NSXServiceAccount{}, cache.BlockUntilSynced(false))
		if err == nil && !informer.HasSynced() {
			return errors.New("the accounts are not read yet")
		}
		return err
	}
}

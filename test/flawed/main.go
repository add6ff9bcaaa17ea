// Command flawed is an operator for message brokers, with defects that the variable DEFECT switches on.
package main

import (
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

//go:embed defects.txt
var defects string

func main() {
	log.SetLogger(logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, nil)))
	klog.SetLogger(log.Log)
	if err := run(os.Getenv("DEFECT")); err != nil {
		log.Log.Error(err, "The operator stopped")
		os.Exit(1)
	}
}

func run(defect string) error {
	if defect != "none" && !slices.Contains(strings.Fields(defects), defect) {
		return fmt.Errorf("DEFECT is %q; set it to none, or to a name from defects.txt", defect)
	}
	cluster, err := config.GetConfig()
	if err != nil {
		return fmt.Errorf("finding the cluster: %w", err)
	}
	addTypes(scheme.Scheme)
	mgr, err := manager.New(cluster, manager.Options{
		LeaderElection:                true,
		LeaderElectionID:              "broker-operator",
		LeaderElectionReleaseOnCancel: true,
		HealthProbeBindAddress:        ":8081",
		Metrics:                       server.Options{BindAddress: ":8080"},
		// A Deployment changes often during a rollout, so an update of a cached one would often conflict.
		Client: client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&appsv1.Deployment{}}}},
	})
	if err != nil {
		return fmt.Errorf("connecting to %s: %w", cluster.Host, err)
	}
	r := &reconciler{Client: mgr.GetClient(), direct: mgr.GetAPIReader(), defect: defect}
	if err := errors.Join(r.watch(mgr), mgr.AddReadyzCheck("ping", healthz.Ping)); err != nil {
		return fmt.Errorf("setting up the controller: %w", err)
	}
	return mgr.Start(signals.SetupSignalHandler())
}

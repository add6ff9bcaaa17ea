// Command manager runs the PeerPodConfig controller.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/seatrial/seatrial/examples/peerpods/internal/controller"
)

func main() {
	log.SetLogger(logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, nil)))
	klog.SetLogger(log.Log)
	if err := run(); err != nil {
		log.Log.Error(err, "The operator stopped")
		os.Exit(1)
	}
}

func run() error {
	options := manager.Options{
		Cache:            controller.CacheOptions(),
		LeaderElectionID: "peerpodconfig-operator",
		// The process ends as soon as the manager does, so its successor need not wait out the lease.
		LeaderElectionReleaseOnCancel: true,
	}
	flag.BoolVar(&options.LeaderElection, "leader-elect", true, "act only while holding the lease")
	flag.StringVar(&options.HealthProbeBindAddress, "health-probe-bind-address", ":8081", "address of /healthz and /readyz")
	flag.StringVar(&options.Metrics.BindAddress, "metrics-bind-address", "0", "address of /metrics, or 0 for none")
	flag.Parse()

	installation, err := installationFromEnvironment()
	if err != nil {
		return err
	}
	options.LeaderElectionNamespace = installation.Namespace
	if options.Scheme, err = controller.NewScheme(); err != nil {
		return fmt.Errorf("registering the API types: %w", err)
	}
	cluster, err := config.GetConfig()
	if err != nil {
		return fmt.Errorf("finding the cluster: %w", err)
	}
	mgr, err := manager.New(cluster, options)
	if err != nil {
		return fmt.Errorf("connecting to %s: %w", cluster.Host, err)
	}
	if err := errors.Join(
		controller.Add(mgr, installation),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("ping", healthz.Ping),
	); err != nil {
		return fmt.Errorf("setting up the controller: %w", err)
	}
	return mgr.Start(signals.SetupSignalHandler())
}

func installationFromEnvironment() (controller.Installation, error) {
	var problems []error
	require := func(name, meaning string) string {
		value := os.Getenv(name)
		if value == "" {
			problems = append(problems, fmt.Errorf("%s is not set; set it to %s", name, meaning))
		}
		return value
	}
	installation := controller.Installation{
		Namespace:    require("POD_NAMESPACE", "the operator's namespace"),
		DaemonImage:  require("RELATED_IMAGE_CAA", "the daemon's image"),
		WebhookImage: require("RELATED_IMAGE_WEBHOOK", "the webhook's image"),
	}
	return installation, errors.Join(problems...)
}

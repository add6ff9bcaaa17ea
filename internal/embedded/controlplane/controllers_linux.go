package controlplane

import (
	"context"

	manager "k8s.io/kubernetes/cmd/kube-controller-manager/app"
	manageroptions "k8s.io/kubernetes/cmd/kube-controller-manager/app/options"
	scheduler "k8s.io/kubernetes/cmd/kube-scheduler/app"
	scheduleroptions "k8s.io/kubernetes/cmd/kube-scheduler/app/options"

	"github.com/seatrial/seatrial/internal/embedded/upstream/fastpath"
)

// commonFlags suit a component that is the only one of its kind and has an API
// server to itself.
func commonFlags(component string, more ...string) []string {
	return append([]string{
		"--kubeconfig=" + dataDir + "/" + component + ".conf",
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=2000",
		"--kube-api-burst=4000",
	}, more...)
}

func controllerManagerOptions() (*manageroptions.KubeControllerManagerOptions, error) {
	o, err := manageroptions.NewKubeControllerManagerOptions()
	if err != nil {
		return nil, err
	}
	named := o.Flags(manager.KnownControllers(), manager.ControllersDisabledByDefault(), manager.ControllerAliases())
	o.ParsedFlags = &named
	return o, parseFlags("the controller manager", named, commonFlags("kube-controller-manager",
		"--root-ca-file="+dataDir+"/ca.crt",
		"--cluster-signing-cert-file="+dataDir+"/ca.crt",
		"--cluster-signing-key-file="+dataDir+"/ca.key",
		"--service-account-private-key-file="+dataDir+"/service-account.key",
	)...)
}

func (c *cluster) runControllerManager(ctx context.Context, o *manageroptions.KubeControllerManagerOptions) error {
	config, err := o.Config(ctx, manager.KnownControllers(), manager.ControllersDisabledByDefault(), manager.ControllerAliases())
	if err != nil {
		return err
	}
	if c.Cluster.StockWaits {
		return manager.Run(ctx, config.Complete())
	}
	return fastpath.RunControllers(ctx, config.Complete(), &c.census)
}

func schedulerOptions() (*scheduleroptions.Options, error) {
	o := scheduleroptions.NewOptions()
	return o, parseFlags("the scheduler", *o.Flags, commonFlags("kube-scheduler")...)
}

func runScheduler(ctx context.Context, o *scheduleroptions.Options) error {
	config, running, err := scheduler.Setup(ctx, o)
	if err != nil {
		return err
	}
	return scheduler.Run(ctx, config, running)
}

package standalone

import (
	"context"
	"fmt"
	"os"
	_ "time/tzdata" // for a CronJob's timeZone, as in the stock server

	"k8s.io/apiserver/pkg/admission"
	"k8s.io/client-go/kubernetes"
	"k8s.io/component-base/cli"

	"github.com/seatrial/seatrial/internal/embedded/upstream/controllermanager"
	"github.com/seatrial/seatrial/internal/embedded/upstream/emulation"
	"github.com/seatrial/seatrial/internal/embedded/upstream/fastpath"
	"github.com/seatrial/seatrial/internal/embedded/upstream/kubeapiserver"
	"github.com/seatrial/seatrial/internal/envtest"
	"github.com/seatrial/seatrial/internal/envtest/early"
	"github.com/seatrial/seatrial/internal/kube"
)

func runAPIServer(args []string) int {
	dir, _ := flagValue(args, "cert-dir")
	run := endWithTest(early.APIServer, dir)
	report := func(err error) {
		fmt.Fprintln(os.Stderr, err)
		run.Fail(err)
	}
	server, err := newAPIServer(func(err error) {
		report(err)
		os.Exit(1)
	})
	if err != nil {
		report(err)
		return envtest.ExitBadSettings
	}
	if err := cli.RunNoErrOutput(server.Command()); err != nil {
		report(err)
		return 1
	}
	return 0
}

// newAPIServer applies the settings of the folder that this program was started from. fatal gets the error of its controllers.
func newAPIServer(fatal func(error)) (kubeapiserver.Stock, error) {
	var server kubeapiserver.Stock
	settings, err := envtest.SettingsOf(os.Args[0])
	if err != nil {
		return server, err
	}
	if err := emulation.Set(settings.Kubernetes); err != nil {
		return server, err
	}
	if len(settings.Controllers) == 0 {
		return server, nil
	}
	controllers, err := controllermanager.Choose(settings.Controllers)
	if err != nil {
		return server, err
	}
	tracker := new(fastpath.NamespaceTracker)
	server.Interceptors = []kubeapiserver.Interceptor{{
		Admission: func(next admission.Interface) admission.Interface { return admission.NewChainHandler(tracker, next) },
		// To empty a namespace takes a list of each resource, and each could wait for the cache for 0.1 s.
		Storage: fastpath.SkipCacheWaits,
	}}
	server.Starting = func(ctx context.Context, access kubeapiserver.Access) {
		go func() {
			if err := runControllers(ctx, controllers, access, tracker); ctx.Err() == nil {
				fatal(fmt.Errorf("running the controllers: %w", err))
			}
		}()
	}
	return server, nil
}

func runControllers(
	ctx context.Context, controllers *controllermanager.Chosen, access kubeapiserver.Access, tracker *fastpath.NamespaceTracker,
) error {
	client, err := kubernetes.NewForConfig(access.Loopback)
	if err != nil {
		return err
	}
	// A controller manager that finds the API server unhealthy sleeps for a second.
	err = kube.PollEvery(ctx, kube.ShortPause, func() (bool, error) {
		return client.RESTClient().Get().AbsPath("/healthz").MaxRetries(0).Do(ctx).Error() == nil, nil
	})
	if err != nil {
		return err
	}
	host := controllermanager.Host{Config: access.Loopback, CAFile: access.CertFile, ServiceAccountKeyFile: access.ServiceAccountSigningKey}
	return controllers.Run(ctx, host, tracker)
}

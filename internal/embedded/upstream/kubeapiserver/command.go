package kubeapiserver

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/flagz"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/rest"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/component-base/cli/globalflag"
	"k8s.io/component-base/logs"
	logsapi "k8s.io/component-base/logs/api/v1"
	_ "k8s.io/component-base/logs/json/register" // for --logging-format=json
	"k8s.io/component-base/version/verflag"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"
	"k8s.io/kubernetes/pkg/apis/core/validation"
	"k8s.io/kubernetes/pkg/controlplane/reconcilers"
	netutils "k8s.io/utils/net"
)

// Stock is a server that its clients cannot tell from kube-apiserver, except that it starts and stops sooner.
type Stock struct {
	Interceptors []Interceptor
	// Starting, if not nil, is called before the server listens. The context ends when the server is told to stop.
	Starting func(context.Context, Access)
}

// Access is what a program in the server's process needs to work with it.
type Access struct {
	// Loopback is the configuration of the server's own clients.
	Loopback                           *rest.Config
	CertFile, ServiceAccountSigningKey string
}

// Command has the flags and the logging of app.NewAPIServerCommand, which hides its options. It serves until SIGTERM or SIGINT.
func (s Stock) Command() *cobra.Command {
	o := options.NewServerRunOptions()
	registry := o.GenericServerRunOptions.ComponentGlobalsRegistry
	command := &cobra.Command{
		Use:          "kube-apiserver",
		Long:         "Kubernetes' API server, as seatrial serves it to envtest.",
		Args:         noArguments,
		SilenceUsage: true,
		// The feature gates must be set before logging starts.
		PersistentPreRunE: func(*cobra.Command, []string) error { return registry.Set() },
		RunE: func(command *cobra.Command, _ []string) error {
			verflag.PrintAndExitIfRequested()
			if err := logsapi.ValidateAndApply(o.Logs, feature.DefaultFeatureGate); err != nil {
				return err
			}
			cliflag.PrintFlags(command.Flags())
			rest.SetDefaultWarningHandler(rest.NoWarnings{})
			feature.DefaultMutableFeatureGate.AddMetrics()
			registry.AddMetrics()
			return s.run(server.SetupSignalContext(), o)
		},
	}
	named := o.Flags()
	o.Flagz = flagz.NamedFlagSetsReader{FlagSets: named}
	global := named.FlagSet("global")
	verflag.AddFlags(global)
	globalflag.AddGlobalFlags(global, command.Name(), logs.SkipLoggingConfigurationFlags())
	for _, set := range named.FlagSets {
		command.Flags().AddFlagSet(set)
	}
	cliflag.SetUsageAndHelpFunc(command, named, 0)
	return command
}

// noArguments allows empty ones, which envtest's templates produce.
func noArguments(command *cobra.Command, args []string) error {
	return cobra.NoArgs(command, slices.DeleteFunc(args, func(arg string) bool { return arg == "" }))
}

func (s Stock) run(ctx context.Context, o *options.ServerRunOptions) error {
	allowLoopbackAlone(o)
	parts := &Server{options: o, Interceptors: s.Interceptors}
	config, err := parts.configure(ctx)
	if err != nil {
		return err
	}
	addHooks := replaceSlowHooks(config.KubeAPIs.ControlPlane.Generic)
	aggregator, err := parts.assemble(config)
	if err != nil {
		return err
	}
	if err := addHooks(aggregator.GenericAPIServer); err != nil {
		return err
	}
	// Requests still finish. This is only the wait for clients to hang up, which is a second at least, and a minute if one is watching.
	aggregator.GenericAPIServer.ShutdownTimeout = time.Millisecond
	if s.Starting != nil {
		s.Starting(ctx, Access{
			Loopback:                 aggregator.GenericAPIServer.LoopbackClientConfig,
			CertFile:                 o.SecureServing.ServerCert.CertKey.CertFile,
			ServiceAccountSigningKey: o.ServiceAccountSigningKeyFile,
		})
	}
	return serve(ctx, aggregator)
}

// allowLoopbackAlone lets the server start on a machine with no default route, and with the --advertise-address=127.0.0.1
// of older suites. Endpoints cannot hold that address, so the Service "kubernetes" then has none.
func allowLoopbackAlone(o *options.ServerRunOptions) {
	generic := o.GenericServerRunOptions
	if generic.DefaultAdvertiseAddress(o.SecureServing.SecureServingOptions) != nil {
		generic.AdvertiseAddress = netutils.ParseIPSloppy("127.0.0.1")
	}
	if len(validation.ValidateEndpointIP(generic.AdvertiseAddress.String(), nil)) > 0 {
		o.EndpointReconcilerType = string(reconcilers.NoneEndpointReconcilerType)
	}
}

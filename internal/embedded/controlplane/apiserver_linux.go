package controlplane

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/spf13/pflag"
	"k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/tools/cache"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/kubernetes/cmd/kube-apiserver/app"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"

	"github.com/seatrial/seatrial/internal/embedded/network"
	"github.com/seatrial/seatrial/internal/project/input"
)

const apiPort = "6443"

func apiServerOptions(outside net.Listener, usersFlags []string) (*options.ServerRunOptions, error) {
	inside, err := net.Listen("tcp4", ":"+apiPort)
	if err != nil {
		return nil, err
	}
	o := options.NewServerRunOptions()
	o.SecureServing.Listener = mergeListeners(inside, outside)
	ours := []string{
		"--etcd-servers=" + etcdURL,
		"--advertise-address=" + network.ControlPlaneIP,
		"--secure-port=" + apiPort,
		"--service-cluster-ip-range=" + network.ServiceRange,
		"--authorization-mode=Node,RBAC",
		"--enable-admission-plugins=NodeRestriction,OwnerReferencesPermissionEnforcement",
		"--allow-privileged",
		"--profiling=false",
		"--client-ca-file=" + dataDir + "/ca.crt",
		"--tls-cert-file=" + dataDir + "/apiserver.crt",
		"--tls-private-key-file=" + dataDir + "/apiserver.key",
		"--kubelet-certificate-authority=" + dataDir + "/ca.crt",
		"--kubelet-client-certificate=" + dataDir + "/kubelet-client.crt",
		"--kubelet-client-key=" + dataDir + "/kubelet-client.key",
		"--kubelet-preferred-address-types=InternalIP",
		"--service-account-issuer=https://kubernetes.default.svc." + network.Domain,
		"--service-account-key-file=" + dataDir + "/service-account.key",
		"--service-account-signing-key-file=" + dataDir + "/service-account.key",
		"--requestheader-client-ca-file=" + dataDir + "/front-proxy-ca.crt",
		"--requestheader-allowed-names=" + frontProxyUser,
		"--requestheader-username-headers=X-Remote-User",
		"--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
		"--proxy-client-cert-file=" + dataDir + "/front-proxy.crt",
		"--proxy-client-key-file=" + dataDir + "/front-proxy.key",
	}
	return o, parseFlags("the API server", o.Flags(), append(ours, usersFlags...)...)
}

func (c *cluster) runAPIServer(ctx context.Context, o *options.ServerRunOptions) error {
	completed, err := o.Complete(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(completed.Validate()...); err != nil {
		return err
	}
	// From here on this is app.Run, with a turn for us at the configuration.
	if completed.InformerName, err = cache.NewInformerName("kube-apiserver"); err != nil {
		return err
	}
	draft, err := c.serverConfig(completed)
	if err != nil {
		return err
	}
	recordRefusals(&draft.Aggregator.GenericConfig.Config, c.refusals)
	final, err := draft.Complete()
	if err != nil {
		return err
	}
	chain, err := app.CreateServerChain(final)
	if err != nil {
		return err
	}
	if err := serveOpenAPIOnDemand(chain.GenericAPIServer.NextDelegate().(*server.GenericAPIServer), draft.KubeAPIs.ControlPlane.Generic); err != nil {
		return err
	}
	prepared, err := chain.PrepareRun()
	if err != nil {
		return err
	}
	return prepared.Run(ctx)
}

// parseFlags sets a component's options as its command line would. Its own
// command is not used, because that takes over signals and logging.
func parseFlags(component string, named cliflag.NamedFlagSets, flags ...string) error {
	all := pflag.NewFlagSet(component, pflag.ContinueOnError)
	for _, set := range named.FlagSets {
		all.AddFlagSet(set)
	}
	if err := all.Parse(flags); err != nil {
		if unknown, isUnknown := errors.AsType[*pflag.NotExistError](err); isUnknown {
			var known []string
			all.VisitAll(func(flag *pflag.Flag) { known = append(known, flag.Name) })
			err = fmt.Errorf("%w%s", err, input.Suggest(unknown.GetSpecifiedName(), known))
		}
		return fmt.Errorf("configuring %s: %w", component, err)
	}
	return nil
}

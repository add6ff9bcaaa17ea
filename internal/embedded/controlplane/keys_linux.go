package controlplane

import (
	"os"
	"path/filepath"

	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/seatrial/seatrial/internal/embedded/apiserver"
	"github.com/seatrial/seatrial/internal/embedded/network"
	"github.com/seatrial/seatrial/internal/kube"
)

const (
	controllerManagerName = "kube-controller-manager"
	schedulerName         = "kube-scheduler"
)

func kubeconfigFile(component string) string { return filepath.Join(dataDir, component+".conf") }

// makeKeys writes the files that the components' flags name, and sets up the control plane's own client.
func (c *cluster) makeKeys() error {
	ca, err := apiserver.WriteKeys(dataDir,
		"kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc."+network.Domain,
		"localhost", "127.0.0.1", network.ControlPlaneIP, network.APIServiceIP)
	if err != nil {
		return err
	}
	c.ca = ca
	for _, component := range []string{controllerManagerName, schedulerName} {
		kubeconfig, err := c.componentKubeconfig(component)
		if err != nil {
			return err
		}
		if err := os.WriteFile(kubeconfigFile(component), kubeconfig, 0o600); err != nil {
			return err
		}
	}
	kubeconfig, err := c.componentKubeconfig("seatrial-control-plane")
	if err != nil {
		return err
	}
	c.client, err = kube.New(kubeconfig)
	return err
}

// componentKubeconfig is an administrator's, so that the component need not wait for the default roles.
func (c *cluster) componentKubeconfig(component string) ([]byte, error) {
	return c.ca.Kubeconfig(insideURL, "system:"+component, user.SystemPrivilegedGroup)
}

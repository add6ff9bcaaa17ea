package node

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/seatrial/seatrial/internal/embedded/network"
	"github.com/seatrial/seatrial/internal/embedded/node/claimed"
	"github.com/seatrial/seatrial/internal/embedded/node/stubs"
	"github.com/seatrial/seatrial/internal/embedded/noderoot"
	"github.com/seatrial/seatrial/internal/embedded/upstream/kubelet"
)

const credentialsDir = "/etc/kubernetes"

func (n *node) runKubelet(ctx context.Context) error {
	err := noderoot.WriteFiles(credentialsDir, map[string][]byte{
		"kubelet.conf": n.Credentials.Kubeconfig,
		"ca.crt":       n.Credentials.CA,
		"kubelet.crt":  n.Credentials.Certificate,
		"kubelet.key":  n.Credentials.Key,
	})
	if err != nil {
		return err
	}
	capacity := corev1.ResourceList{}
	for name, amount := range n.Capacity {
		quantity, err := resource.ParseQuantity(amount)
		if err != nil {
			return fmt.Errorf("the capacity for %s: %w", name, err)
		}
		capacity[corev1.ResourceName(name)] = quantity
	}
	stubEditor := stubs.Editor{IsStub: n.images.UseStub}
	claimEditor := claimed.Editor{ClaimedContainer: n.images.ClaimedContainer}
	editPods := func(pods []*corev1.Pod) []*corev1.Pod {
		pods = n.largeIDs.Edit(stubEditor.Edit(ctx, claimEditor.Edit(ctx, pods)))
		if n.StockWaits {
			return pods
		}
		n.relister.Observe(pods)
		return n.probes.Edit(pods)
	}
	return kubelet.Run(ctx, kubelet.Options{
		NodeName:       n.Name,
		NodeIP:         n.Address.String(),
		ClusterDomain:  network.Domain,
		ClusterDNS:     network.DNSServiceIP,
		RuntimeSocket:  runtimeSocket,
		Capacity:       capacity,
		Usage:          n.meter,
		FeatureGates:   n.FeatureGates,
		FastPaths:      !n.StockWaits,
		KubeconfigFile: credentialsDir + "/kubelet.conf",
		ClientCAFile:   credentialsDir + "/ca.crt",
		CertFile:       credentialsDir + "/kubelet.crt",
		KeyFile:        credentialsDir + "/kubelet.key",
		Client:         n.client,
		Recorder:       n.recorder("kubelet"),
		EditPods:       editPods,
	})
}

package embedded

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
)

// SetHosts tells the cluster's DNS the names that pods may look up.
func (c *Cluster) SetHosts(ctx context.Context, client *kube.Client, hosts config.Hosts) error {
	encoded, err := json.Marshal(hosts)
	if err != nil {
		return err
	}
	wanted := applycorev1.ConfigMap(control.HostsConfigMap, metav1.NamespaceSystem).
		WithData(map[string]string{control.HostsKey: string(encoded)})
	options := metav1.ApplyOptions{FieldManager: "seatrial", Force: true}
	if _, err := client.Typed.CoreV1().ConfigMaps(metav1.NamespaceSystem).Apply(ctx, wanted, options); err != nil {
		return fmt.Errorf(`cannot give the cluster its "hosts": %w`, err)
	}
	return nil
}

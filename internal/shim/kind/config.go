package kind

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/seatrial/seatrial/internal/project/config"
)

const (
	configVersion    = "kind.x-k8s.io/v1alpha4"
	controlPlaneRole = "node-role.kubernetes.io/control-plane"
	// These are kind's defaults, and the embedded cluster's.
	podSubnet     = "10.244.0.0/16"
	serviceSubnet = "10.96.0.0/16"
)

func parseConfig(data []byte) (*v1alpha4.Cluster, error) {
	var settings v1alpha4.Cluster
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(&settings); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if settings.Kind != "Cluster" || settings.APIVersion != configVersion {
		return nil, fmt.Errorf(`the configuration must have "kind: Cluster" and "apiVersion: %s"`, configVersion)
	}
	return &settings, nil
}

// translator turns kind's configuration into a layout, and collects all that the embedded cluster cannot do.
type translator struct {
	layout
	refusals []string
}

// translate leaves the version to the caller.
func translate(settings *v1alpha4.Cluster) (layout, error) {
	t := &translator{layout: layout{Name: settings.Name, FeatureGates: map[string]bool{}}}
	maps.Copy(t.FeatureGates, settings.FeatureGates)
	t.networking(settings.Networking)
	const useMirrors = `there is no containerd; registries' mirrors go under "cluster.mirrors" in seatrial.yaml`
	t.refuseIf(len(settings.ContainerdConfigPatches) > 0, "containerdConfigPatches", useMirrors)
	t.refuseIf(len(settings.ContainerdConfigPatchesJSON6902) > 0, "containerdConfigPatchesJSON6902", useMirrors)
	t.refuseIf(len(settings.KubeadmConfigPatchesJSON6902) > 0, "kubeadmConfigPatchesJSON6902", noKubeadm)
	for _, api := range slices.Sorted(maps.Keys(settings.RuntimeConfig)) {
		t.APIServerFlags = append(t.APIServerFlags, "--runtime-config="+api+"="+settings.RuntimeConfig[api])
	}
	if err := t.nodes(settings); err != nil {
		return layout{}, err
	}
	if len(t.refusals) > 0 {
		return layout{}, errors.New("seatrial's kind does not support this in the configuration; remove it, or use the real kind:\n  " +
			strings.Join(t.refusals, "\n  "))
	}
	return t.layout, validate(t.layout)
}

func (t *translator) refuseIf(unsupported bool, field, reason string) {
	if refusal := field + ": " + reason; unsupported && !slices.Contains(t.refusals, refusal) {
		t.refusals = append(t.refusals, refusal)
	}
}

func (t *translator) networking(n v1alpha4.Networking) {
	only := func(field, value string, allowed ...string) {
		t.refuseIf(value != "" && !slices.Contains(allowed, value), "networking."+field, "it can only be "+strings.Join(allowed, " or "))
	}
	only("ipFamily", string(n.IPFamily), string(v1alpha4.IPv4Family))
	only("apiServerAddress", n.APIServerAddress, "127.0.0.1")
	only("podSubnet", n.PodSubnet, podSubnet)
	only("serviceSubnet", n.ServiceSubnet, serviceSubnet)
	only("kubeProxyMode", string(n.KubeProxyMode), string(v1alpha4.IPTablesProxyMode), string(v1alpha4.NFTablesProxyMode))
	t.refuseIf(n.APIServerPort > 0, "networking.apiServerPort", "the API server takes a free port")
	t.refuseIf(n.DisableDefaultCNI, "networking.disableDefaultCNI", "the network is built in, and enforces NetworkPolicies")
	t.refuseIf(n.DNSSearch != nil && len(*n.DNSSearch) > 0, "networking.dnsSearch", "pods search only the cluster's domains")
}

// nodes names, labels and taints them as kind does.
func (t *translator) nodes(settings *v1alpha4.Cluster) error {
	nodes := settings.Nodes
	if len(nodes) == 0 {
		nodes = []v1alpha4.Node{{}}
	}
	counts := map[v1alpha4.NodeRole]int{}
	for i, node := range nodes {
		field, role := fmt.Sprintf("nodes[%d].", i), cmp.Or(node.Role, v1alpha4.ControlPlaneRole)
		if role != v1alpha4.ControlPlaneRole && role != v1alpha4.WorkerRole {
			return fmt.Errorf("%srole must be control-plane or worker, not %q", field, role)
		}
		t.refuseIf(len(node.ExtraMounts) > 0, field+"extraMounts", "the nodes see none of this machine's files")
		t.refuseIf(len(node.ExtraPortMappings) > 0, field+"extraPortMappings", "use `kubectl port-forward`")
		t.refuseIf(len(node.KubeadmConfigPatchesJSON6902) > 0, field+"kubeadmConfigPatchesJSON6902", noKubeadm)

		counts[role]++
		made := newNode(t.Name, role, counts[role], len(nodes))
		maps.Copy(made.Labels, node.Labels)
		target := patchTarget{node: &made, initialises: role == v1alpha4.ControlPlaneRole && counts[role] == 1}
		t.patches("kubeadmConfigPatches", settings.KubeadmConfigPatches, target)
		t.patches(field+"kubeadmConfigPatches", node.KubeadmConfigPatches, target)
		t.Nodes = append(t.Nodes, made)
	}
	if counts[v1alpha4.ControlPlaneRole] == 0 {
		return errors.New("the configuration must have a node whose role is control-plane")
	}
	return nil
}

// newNode returns the node that has a number, from 1, among those of its role.
func newNode(cluster string, role v1alpha4.NodeRole, number, all int) config.Node {
	node := config.Node{Hostname: cluster + "-" + string(role), Labels: map[string]string{}}
	if number > 1 {
		node.Hostname += strconv.Itoa(number)
	}
	if role == v1alpha4.ControlPlaneRole {
		node.Labels[controlPlaneRole] = ""
		if all > 1 {
			node.Taints = []config.Taint{{Key: controlPlaneRole, Effect: "NoSchedule"}}
		}
	}
	return node
}

func validate(l layout) error {
	if len(l.Nodes) > config.MaxNodes {
		return fmt.Errorf("a cluster has at most %d nodes, not %d", config.MaxNodes, len(l.Nodes))
	}
	for _, node := range l.Nodes {
		// A node's name is also the value of a label.
		if len(validation.IsDNS1123Subdomain(node.Hostname))+len(validation.IsValidLabelValue(node.Hostname)) > 0 {
			return fmt.Errorf("%q is not a valid cluster name; use up to 48 lower-case letters, digits, dots and dashes", l.Name)
		}
		for _, key := range slices.Sorted(maps.Keys(node.Labels)) {
			if problems := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(node.Labels[key])...); len(problems) > 0 {
				return fmt.Errorf("the label %s=%s of %s is not valid: %s", key, node.Labels[key], node.Hostname, problems[0])
			}
		}
	}
	return nil
}

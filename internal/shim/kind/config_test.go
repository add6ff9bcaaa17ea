package kind

import (
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/seatrial/seatrial/internal/project/config"
)

const header = "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\nname: e2e\n"

func translateText(text string) (layout, error) {
	settings, err := parseConfig([]byte(text))
	if err != nil {
		return layout{}, err
	}
	return translate(settings)
}

func TestTranslate(t *testing.T) {
	got, err := translateText(header + `
featureGates: {One: true}
runtimeConfig: {api/beta: true, api/alpha: "false"}
networking: {ipFamily: ipv4, podSubnet: 10.244.0.0/16, apiServerPort: 0}
kubeadmConfigPatches:
  - |
    kind: JoinConfiguration
    nodeRegistration: {kubeletExtraArgs: [{name: node-labels, value: "joined=yes, b=c"}, {name: v, value: "4"}]}
  - |
    apiVersion: kubeadm.k8s.io/v1beta3
    kind: ClusterConfiguration
    metadata: {name: config}
    apiServer: {extraArgs: {enable-admission-plugins: AlwaysPullImages, feature-gates: "One=true,Two=false"}}
    scheduler: {extraArgs: {feature-gates: Three=true, v: 3}}
nodes:
  - kubeadmConfigPatches: ['{kind: InitConfiguration, nodeRegistration: {kubeletExtraArgs: {node-labels: ingress-ready=true}}}']
  - {role: worker, labels: {tier: 1}}
  - role: worker
    kubeadmConfigPatches: ['{kind: JoinConfiguration, nodeRegistration: {kubeletExtraArgs: {register-with-taints: "gpu=a:NoExecute"}}}']
  - role: control-plane
    kubeadmConfigPatches: ['{kind: JoinConfiguration, nodeRegistration: {taints: []}}']
`)
	want := layout{
		Name:         "e2e",
		FeatureGates: map[string]bool{"One": true, "Two": false, "Three": true},
		APIServerFlags: []string{
			"--runtime-config=api/alpha=false", "--runtime-config=api/beta=true", "--enable-admission-plugins=AlwaysPullImages",
		},
		Nodes: []config.Node{
			{
				Hostname: "e2e-control-plane", Labels: map[string]string{controlPlaneRole: "", "ingress-ready": "true"},
				Taints: []config.Taint{{Key: controlPlaneRole, Effect: "NoSchedule"}},
			},
			{Hostname: "e2e-worker", Labels: map[string]string{"tier": "1", "joined": "yes", "b": "c"}},
			{
				Hostname: "e2e-worker2", Labels: map[string]string{"joined": "yes", "b": "c"},
				Taints: []config.Taint{{Key: "gpu", Value: "a", Effect: "NoExecute"}},
			},
			{
				Hostname: "e2e-control-plane2", Labels: map[string]string{controlPlaneRole: "", "joined": "yes", "b": "c"},
				Taints: []config.Taint{},
			},
		},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v, %v\nwant %+v", got, err, want)
	}
}

func TestWhatCannotBeDoneIsRefusedByName(t *testing.T) {
	patch := func(text string) string { return "kubeadmConfigPatches: ['" + text + "']" }
	cluster := func(text string) string { return patch("{kind: ClusterConfiguration, " + text + "}") }
	for text, want := range map[string]string{
		"nodse: []":                                            "line 4: field nodse not found",
		"nodes: [{role: boss}]":                                `nodes[0].role must be control-plane or worker, not "boss"`,
		"nodes: [{role: worker}]":                              "must have a node whose role is control-plane",
		"nodes: [{labels: {a: b c}}]":                          "the label a=b c of e2e-control-plane is not valid",
		"nodes: [{}" + strings.Repeat(", {}", 32) + "]":        "at most 32 nodes, not 33",
		"nodes: [{}, {extraMounts: [{hostPath: /a}]}]":         "nodes[1].extraMounts: ",
		"nodes: [{extraPortMappings: [{hostPort: 80}]}]":       "nodes[0].extraPortMappings: ",
		"nodes: [{kubeadmConfigPatchesJSON6902: [{kind: a}]}]": "nodes[0].kubeadmConfigPatchesJSON6902: ",
		"kubeadmConfigPatchesJSON6902: [{kind: a}]":            "  kubeadmConfigPatchesJSON6902: ",
		"containerdConfigPatches: [a]":                         "containerdConfigPatches: ",
		"containerdConfigPatchesJSON6902: [a]":                 "containerdConfigPatchesJSON6902: ",
		"networking: {ipFamily: dual}":                         "networking.ipFamily: it can only be ipv4",
		"networking: {apiServerAddress: 0.0.0.0}":              "networking.apiServerAddress: ",
		"networking: {apiServerPort: 6443}":                    "networking.apiServerPort: ",
		"networking: {podSubnet: 192.168.0.0/16}":              "networking.podSubnet: ",
		"networking: {serviceSubnet: 192.168.0.0/16}":          "networking.serviceSubnet: ",
		"networking: {disableDefaultCNI: true}":                "networking.disableDefaultCNI: ",
		"networking: {kubeProxyMode: none}":                    "networking.kubeProxyMode: ",
		"networking: {dnsSearch: [example.com]}":               "networking.dnsSearch: ",

		patch("{kind: KubeletConfiguration, maxPods: 3}"): "kubeadmConfigPatches[0] KubeletConfiguration: there is no kubeadm",
		patch("["): "kubeadmConfigPatches[0]: yaml: ",
		patch("{kind: InitConfiguration, nodeRegistration: {name: a}}"):                           ".nodeRegistration.name: ",
		patch("{kind: InitConfiguration, nodeRegistration: {kubeletExtraArgs: {max-pods: 3}}}"):   ".kubeletExtraArgs.max-pods: ",
		cluster("networking: {dnsDomain: a}"):                                                     "ClusterConfiguration.networking: ",
		cluster("apiServer: {certSANs: [a]}"):                                                     ".apiServer.certSANs: ",
		cluster("apiServer: {extraArgs: {audit-policy-file: /a}}"):                                "--audit-policy-file names a file",
		cluster("apiServer: {extraArgs: {secure-port: 1}}"):                                       "relies on its own --secure-port",
		cluster("controllerManager: {extraArgs: {controllers: a}}"):                               "Manager.extraArgs.controllers: ",
		cluster("scheduler: {extraArgs: {feature-gates: A=maybe}}"):                               "A must be true or false",
		"featureGates: {A: true}\n" + cluster("scheduler: {extraArgs: {feature-gates: A=false}}"): "A must be the same for every component",
	} {
		if _, err := translateText(header + text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

// A newer kind may add a field, which must then be translated or refused.
func TestEveryFieldOfKindsIsKnown(t *testing.T) {
	for shape, fields := range map[reflect.Type]int{
		reflect.TypeFor[v1alpha4.Cluster](): 10, reflect.TypeFor[v1alpha4.Node](): 7, reflect.TypeFor[v1alpha4.Networking](): 8,
	} {
		if shape.NumField() != fields {
			t.Errorf("%s has %d fields, and translate knows %d", shape, shape.NumField(), fields)
		}
	}
}

func TestNodesHaveDistinctNamesAndKindsTaints(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		settings := &v1alpha4.Cluster{Name: rapid.StringMatching(`[a-z][a-z0-9-]{0,46}`).Draw(t, "name")}
		roles := rapid.SampledFrom([]v1alpha4.NodeRole{v1alpha4.ControlPlaneRole, v1alpha4.WorkerRole})
		for _, role := range append(rapid.SliceOfN(roles, 0, 20).Draw(t, "roles"), v1alpha4.ControlPlaneRole) {
			settings.Nodes = append(settings.Nodes, v1alpha4.Node{Role: role})
		}
		got, err := translate(settings)
		if err != nil {
			t.Fatal(err)
		}
		names := map[string]bool{}
		for i, node := range got.Nodes {
			names[node.Hostname] = true
			if takesPods := len(got.Nodes) == 1 || settings.Nodes[i].Role == v1alpha4.WorkerRole; takesPods != (len(node.Taints) == 0) {
				t.Errorf("%s has the taints %v", node.Hostname, node.Taints)
			}
		}
		if len(names) != len(settings.Nodes) {
			t.Errorf("%d nodes have the names %v", len(settings.Nodes), names)
		}
	})
}

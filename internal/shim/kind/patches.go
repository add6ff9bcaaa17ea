package kind

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/seatrial/seatrial/internal/project/config"
)

// There is no kubeadm to patch, but the patches that are most common only set labels, taints, gates and flags.

const noKubeadm = "there is no kubeadm"

// patchTarget is the node whose kubeadm would read a patch.
type patchTarget struct {
	node *config.Node
	// initialises is true of the first control plane. The other nodes join it.
	initialises bool
}

// kubeadmPatch has the fields that can be translated, of every kind. Each Other collects the rest.
type kubeadmPatch struct {
	Kind       string
	APIVersion string `yaml:"apiVersion"`
	Metadata   any

	NodeRegistration struct {
		KubeletExtraArgs extraArgs `yaml:"kubeletExtraArgs"`
		Taints           *[]config.Taint
		Other            map[string]any `yaml:",inline"`
	} `yaml:"nodeRegistration"`
	APIServer         kubeadmComponent `yaml:"apiServer"`
	ControllerManager kubeadmComponent `yaml:"controllerManager"`
	Scheduler         kubeadmComponent
	Other             map[string]any `yaml:",inline"`
}

type kubeadmComponent struct {
	ExtraArgs extraArgs      `yaml:"extraArgs"`
	Other     map[string]any `yaml:",inline"`
}

// extraArgs are written as a mapping up to kubeadm's v1beta3, and as a list since.
type extraArgs []extraArg

type extraArg struct{ Name, Value string }

func (args *extraArgs) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.SequenceNode {
		return node.Decode((*[]extraArg)(args))
	}
	var values map[string]string
	if err := node.Decode(&values); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		*args = append(*args, extraArg{name, values[name]})
	}
	return nil
}

func (t *translator) patches(field string, patches []string, target patchTarget) {
	for i, text := range patches {
		field := fmt.Sprintf("%s[%d]", field, i)
		var patch kubeadmPatch
		if err := yaml.Unmarshal([]byte(text), &patch); err != nil {
			t.refuseIf(true, field, err.Error())
			continue
		}
		field += " " + patch.Kind
		switch patch.Kind {
		case "ClusterConfiguration":
			if target.initialises {
				t.patchComponents(field, patch)
			}
		case "InitConfiguration", "JoinConfiguration":
			if target.initialises == (patch.Kind == "InitConfiguration") {
				t.patchNode(field, patch, target.node)
			}
		default:
			t.refuseIf(true, field, noKubeadm)
		}
	}
}

func (t *translator) refuseOthers(field string, others map[string]any) {
	for _, key := range slices.Sorted(maps.Keys(others)) {
		t.refuseIf(true, field+"."+key, noKubeadm)
	}
}

func (t *translator) patchComponents(field string, patch kubeadmPatch) {
	t.refuseOthers(field, patch.Other)
	t.refuseOthers(field+".apiServer", patch.APIServer.Other)
	t.refuseOthers(field+".controllerManager", patch.ControllerManager.Other)
	t.refuseOthers(field+".scheduler", patch.Scheduler.Other)
	for _, arg := range patch.ControllerManager.ExtraArgs {
		t.commonArg(field+".controllerManager.extraArgs", arg)
	}
	for _, arg := range patch.Scheduler.ExtraArgs {
		t.commonArg(field+".scheduler.extraArgs", arg)
	}
	field += ".apiServer.extraArgs"
	for _, arg := range patch.APIServer.ExtraArgs {
		err := config.CheckForeignFlag(arg.Name)
		switch {
		case arg.Name == "v" || arg.Name == "feature-gates":
			t.commonArg(field, arg)
		case err != nil:
			t.refuseIf(true, field+"."+arg.Name, err.Error())
		default:
			t.APIServerFlags = append(t.APIServerFlags, "--"+arg.Name+"="+arg.Value)
		}
	}
}

func (t *translator) patchNode(field string, patch kubeadmPatch, node *config.Node) {
	t.refuseOthers(field, patch.Other)
	field += ".nodeRegistration"
	registration := patch.NodeRegistration
	t.refuseOthers(field, registration.Other)
	if registration.Taints != nil {
		node.Taints = *registration.Taints
	}
	for _, arg := range registration.KubeletExtraArgs {
		switch arg.Name {
		case "node-labels":
			for key, value := range pairs(arg.Value) {
				node.Labels[key] = value
			}
		case "register-with-taints":
			for _, text := range items(arg.Value) {
				pair, effect, _ := strings.Cut(text, ":")
				key, value, _ := strings.Cut(pair, "=")
				node.Taints = append(node.Taints, config.Taint{Key: key, Value: value, Effect: effect})
			}
		default:
			t.commonArg(field+".kubeletExtraArgs", arg)
		}
	}
}

// commonArg takes the flags that every component has. Gates hold for all components at once.
func (t *translator) commonArg(field string, arg extraArg) {
	field += "." + arg.Name
	switch arg.Name {
	case "v":
	case "feature-gates":
		for gate, value := range pairs(arg.Value) {
			enabled, err := strconv.ParseBool(value)
			earlier, isSet := t.FeatureGates[gate]
			t.refuseIf(err != nil, field, gate+" must be true or false")
			t.refuseIf(err == nil && isSet && earlier != enabled, field, gate+" must be the same for every component")
			t.FeatureGates[gate] = enabled
		}
	default:
		t.refuseIf(true, field, "only the API server takes further flags")
	}
}

// pairs reads a=b,c=d.
func pairs(list string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		for _, item := range items(list) {
			key, value, _ := strings.Cut(item, "=")
			if !yield(key, value) {
				return
			}
		}
	}
}

func items(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

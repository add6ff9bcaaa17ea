// Generate writes the built-in CRDs from the Go types in their projects' modules, with controller-gen.
//
// Neither project's manifests can simply be linked. Gateway API's module embeds none, and the Prometheus
// operator's would raise modules that Kubernetes shares. Each is therefore loaded in a module of its own.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/gateway-api/pkg/consts"
	"sigs.k8s.io/yaml"
)

const (
	controllerGen     = "sigs.k8s.io/controller-tools/cmd/controller-gen@v0.23.0"
	prometheusVersion = "0.95.2"
)

type source struct {
	builtin         string
	module, version string
	packages        []string
	annotations     map[string]string
	// adjust does what the project's own build does after controller-gen.
	adjust func(*apiextensionsv1.CustomResourceDefinition) error
}

var sources = []source{
	{
		builtin:     "prometheus-crds",
		module:      "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring",
		version:     "v" + prometheusVersion,
		packages:    []string{"v1", "v1alpha1"},
		annotations: map[string]string{"operator.prometheus.io/version": prometheusVersion},
	},
	{
		builtin:  "gateway-api-crds",
		module:   "sigs.k8s.io/gateway-api",
		version:  consts.BundleVersion,
		packages: []string{"apis/v1", "apis/v1beta1", "apis/v1alpha2", "apis/v1alpha3"},
		annotations: map[string]string{
			consts.BundleVersionAnnotation:            consts.BundleVersion,
			consts.ChannelAnnotation:                  "standard",
			apiextensionsv1.KubeAPIApprovedAnnotation: consts.ApprovalLink,
		},
		adjust: toStandardChannel,
	},
}

func main() {
	for _, s := range sources {
		if err := s.generate(); err != nil {
			log.Fatalf("%s: %v", s.builtin, err)
		}
	}
}

func (s source) generate() error {
	scratch, err := os.MkdirTemp("", "crds-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	generated, err := s.runControllerGen(scratch)
	if err != nil {
		return err
	}
	if err := os.RemoveAll(s.builtin); err != nil {
		return err
	}
	if err := os.Mkdir(s.builtin, 0o755); err != nil {
		return err
	}
	for _, file := range generated {
		if err := s.convert(file); err != nil {
			return fmt.Errorf("%s: %w", filepath.Base(file), err)
		}
	}
	return nil
}

// runControllerGen returns the files that it wrote.
func (s source) runControllerGen(scratch string) ([]string, error) {
	get := []string{"get"}
	generate := []string{"run", controllerGen, "crd", "output:crd:dir=out"}
	for _, name := range s.packages {
		get = append(get, s.module+"/"+name+"@"+s.version)
		generate = append(generate, "paths="+s.module+"/"+name)
	}
	for _, args := range [][]string{{"mod", "init", "scratch"}, get, generate} {
		cmd := exec.Command("go", args...)
		cmd.Dir = scratch
		if output, err := cmd.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, output)
		}
	}
	return filepath.Glob(filepath.Join(scratch, "out", "*.yaml"))
}

func (s source) convert(file string) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.UnmarshalStrict(data, &crd); err != nil {
		return err
	}
	if s.adjust != nil {
		if err := s.adjust(&crd); err != nil {
			return err
		}
	}
	for _, version := range crd.Spec.Versions {
		walk(version.Schema.OpenAPIV3Schema, func(schema *apiextensionsv1.JSONSchemaProps) { schema.Description = "" })
	}
	crd.Annotations = s.annotations
	withoutStatus := map[string]any{"apiVersion": crd.APIVersion, "kind": crd.Kind, "metadata": crd.ObjectMeta, "spec": crd.Spec}
	encoded, err := json.Marshal(withoutStatus)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.builtin, crd.Spec.Names.Plural+".json"), append(encoded, '\n'), 0o644)
}

// walk visits a schema, and then those of its fields, items and values.
func walk(schema *apiextensionsv1.JSONSchemaProps, visit func(*apiextensionsv1.JSONSchemaProps)) {
	visit(schema)
	for name, field := range schema.Properties {
		walk(&field, visit)
		schema.Properties[name] = field
	}
	if schema.Items != nil && schema.Items.Schema != nil {
		walk(schema.Items.Schema, visit)
	}
	if schema.AdditionalProperties != nil && schema.AdditionalProperties.Schema != nil {
		walk(schema.AdditionalProperties.Schema, visit)
	}
}

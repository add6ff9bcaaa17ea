package crds

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

// This also fails when go.mod has moved to another release, until `go generate` is run.
func TestGatewayAPIsCRDsAreThoseOfItsStandardChannel(t *testing.T) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/gateway-api").Output()
	if err != nil {
		t.Fatal(err)
	}
	manifests, err := filepath.Glob(filepath.Join(strings.TrimSpace(string(module)), "config/crd/standard/*.yaml"))
	if err != nil || len(manifests) == 0 {
		t.Fatalf("the module has no manifests: %v", err)
	}
	want := map[string]any{}
	for _, file := range manifests {
		// This one holds an admission policy.
		if strings.Contains(file, "_vap_") {
			continue
		}
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		crd := comparablePart(t, data)
		want[crd["metadata"].(map[string]any)["name"].(string)] = crd
	}
	crds, err := Read("gateway-api-crds")
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]any{}
	for _, crd := range crds {
		data, err := crd.MarshalJSON()
		if err != nil {
			t.Fatal(err)
		}
		got[crd.GetName()] = comparablePart(t, data)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-upstream +ours):\n%s", diff)
	}
}

// comparablePart returns a CRD without its status and its descriptions.
func comparablePart(t *testing.T, data []byte) map[string]any {
	var crd map[string]any
	if err := yaml.Unmarshal(data, &crd); err != nil {
		t.Fatal(err)
	}
	delete(crd, "status")
	removeDescriptions(crd)
	return crd
}

func removeDescriptions(value any) {
	switch value := value.(type) {
	case map[string]any:
		// A field of this name has a schema, and stays.
		if _, isText := value["description"].(string); isText {
			delete(value, "description")
		}
		for _, inner := range value {
			removeDescriptions(inner)
		}
	case []any:
		for _, inner := range value {
			removeDescriptions(inner)
		}
	}
}

func TestPrometheusHasAllTheKindsOfItsOperator(t *testing.T) {
	crds, err := Read("prometheus-crds")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, crd := range crds {
		got = append(got, strings.TrimSuffix(crd.GetName(), ".monitoring.coreos.com"))
	}
	want := strings.Fields(`alertmanagerconfigs alertmanagers podmonitors probes prometheusagents
		prometheuses prometheusrules scrapeconfigs servicemonitors thanosrulers`)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

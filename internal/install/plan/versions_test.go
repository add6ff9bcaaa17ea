package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/project/fetch"
)

func renderFor(t *testing.T, cluster, component string, files map[string]string) (Plan, error) {
	t.Helper()
	const settings = "{apiVersion: seatrial/v1, cluster: {provider: embedded, %s}, components: [%s]}"
	files["seatrial.yaml"] = fmt.Sprintf(settings, cluster, component)
	return Render(t.Context(), loadFiles(t, files), fetch.Fetcher{}, Options{LinkedKubernetes: true})
}

func TestChartsSeeTheChosenVersion(t *testing.T) {
	const template = `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Capabilities.KubeVersion }}-` +
		`{{ .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/MutatingAdmissionPolicy" }}"}}`
	files := map[string]string{
		"chart/Chart.yaml":         "{apiVersion: v2, name: chart, version: 1.0.0, kubeVersion: '>=1.35.0-0'}",
		"chart/templates/all.yaml": template,
		"kustomization.yaml":       "{helmGlobals: {chartHome: .}, helmCharts: [{name: chart, releaseName: r}]}",
	}
	const chart, kustomization = "{name: a, helm: {chart: chart}}", "{name: a, kustomize: .}"
	for _, c := range []struct{ version, component, want string }{
		{"1.35", chart, "v1.35.0-false"},
		{"v1.36.4", chart, "v1.36.4-true"},
		{"1.35", kustomization, "v1.35.0-false"},
		{"1.34", chart, "requires kubeVersion: >=1.35.0-0, which is incompatible with Kubernetes v1.34.0"},
		{"1.34", kustomization, "incompatible with Kubernetes v1.34.0"},
	} {
		plan, err := renderFor(t, "version: "+c.version, c.component, files)
		got := fmt.Sprint(err)
		if err == nil {
			got = plan[0].AllObjects()[0].GetName()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s on %s: got %q, want %q", c.component, c.version, got, c.want)
		}
	}
}

func TestAKindOfALaterVersionIsRefused(t *testing.T) {
	files := map[string]string{
		"app.yaml": "{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingAdmissionPolicy, metadata: {name: a}}",
	}
	const refusal = "Kubernetes v1.35.0 has no kind MutatingAdmissionPolicy in admissionregistration.k8s.io/v1; that is new in v1.36"
	for cluster, want := range map[string]string{
		"version: 1.35": refusal,
		"version: 1.36": "<nil>",
		"version: 1.35, apiServerFlags: [--emulation-forward-compatible]": "<nil>",
	} {
		_, err := renderFor(t, cluster, "{name: a, manifests: [app.yaml]}", files)
		if !strings.HasSuffix(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", cluster, err, want)
		}
	}
}

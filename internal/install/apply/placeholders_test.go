package apply

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/seatrial/seatrial/internal/install/manifest/manifesttest"
)

func TestOnlyAPlaceholderOrAnInjectedBundleIsDropped(t *testing.T) {
	const injected = "cert-manager.io/inject-ca-from: system/serving"
	for _, c := range []struct {
		annotations, bundle string
		exists, dropped     bool
	}{
		{bundle: "Cg==", dropped: true},
		{bundle: "not base64", exists: true},
		{annotations: injected, bundle: "not base64"},
		{annotations: injected, bundle: "not base64", exists: true, dropped: true},
	} {
		const format = "{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {annotations: {%s}}, spec: {caBundle: %s}}"
		service := manifesttest.One(t, fmt.Sprintf(format, c.annotations, c.bundle))
		DropPlaceholders(service, c.exists)
		if got := service.Text("spec", "caBundle"); (got == "") != c.dropped {
			t.Errorf("%+v: the bundle is %q", c, got)
		}
	}
}

func TestAnEmptyValueThatAControllerFilledInIsLeftToIt(t *testing.T) {
	for manager, want := range map[string]map[string]any{
		"controller":   {"set": "x"},
		"kubectl-edit": {"set": "x", "empty": ""},
		HelmManager:    {"set": "x", "empty": ""},
	} {
		wanted := object(t, `{apiVersion: v1, kind: ConfigMap, data: {empty: "", set: x}}`)
		live := object(t, `metadata: {managedFields: [{manager: `+manager+`, fieldsV1: {"f:data": {"f:empty": {}, "f:set": {}}}}]}`)
		dropReplacedPlaceholders(wanted, live, Options{Overrule: OwnManagers})
		if diff := cmp.Diff(want, wanted.Object["data"]); diff != "" {
			t.Errorf("%s: %s", manager, diff)
		}
	}
}

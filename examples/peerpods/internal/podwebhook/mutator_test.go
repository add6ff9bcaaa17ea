package podwebhook

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/examples/peerpods/internal/podvm"
)

func TestMutation(t *testing.T) {
	tests := map[string]struct{ pod, want string }{
		"resources become annotations and a slot": {
			`{metadata: {}, spec: {runtimeClassName: remote,
			  initContainers: [{resources: {requests: {cpu: 2}}}],
			  containers: [{resources: {requests: {cpu: 1}}}, {resources: {requests: {cpu: 1}}}]}}`,
			`{metadata: {annotations: {VCPUS: "4"}}, spec: {runtimeClassName: remote,
			  initContainers: [{resources: {}}],
			  containers: [{resources: SLOT}, {resources: {}}]}}`,
		},
		"no resources": {
			`{metadata: {}, spec: {runtimeClassName: remote, containers: [{}]}}`,
			`{metadata: {}, spec: {runtimeClassName: remote, containers: [{resources: SLOT}]}}`,
		},
		"a preset size is kept without requests": {
			`{metadata: {annotations: {VCPUS: "8"}}, spec: {runtimeClassName: remote, containers: [{}]}}`,
			`{metadata: {annotations: {VCPUS: "8"}}, spec: {runtimeClassName: remote, containers: [{resources: SLOT}]}}`,
		},
		"requests overwrite a preset size and no other annotation": {
			`{metadata: {annotations: {VCPUS: "8", a/b: c}}, ` +
				`spec: {runtimeClassName: remote, containers: [{resources: {requests: {cpu: 1}}}]}}`,
			`{metadata: {annotations: {VCPUS: "1", a/b: c}}, spec: {runtimeClassName: remote, containers: [{resources: SLOT}]}}`,
		},
		"unknown fields survive": {
			`{metadata: {new: 1}, spec: {new: 2, runtimeClassName: remote, containers: [{new: 3, resources: {requests: {cpu: 1}}}]}}`,
			`{metadata: {new: 1, annotations: {VCPUS: "1"}}, ` +
				`spec: {new: 2, runtimeClassName: remote, containers: [{new: 3, resources: SLOT}]}}`,
		},
		"a small sidecar injected in front does not shrink the VM": {
			`{metadata: {annotations: {VCPUS: "10"}}, ` +
				`spec: {runtimeClassName: remote, containers: [{resources: {requests: {cpu: 2}}}, {resources: SLOT}]}}`,
			`{metadata: {annotations: {VCPUS: "10"}}, spec: {runtimeClassName: remote, containers: [{resources: SLOT}, {resources: {}}]}}`,
		},
		"a large sidecar grows it": {
			`{metadata: {annotations: {VCPUS: "1"}}, ` +
				`spec: {runtimeClassName: remote, containers: [{resources: SLOT}, {resources: {requests: {cpu: 2}}}]}}`,
			`{metadata: {annotations: {VCPUS: "2"}}, spec: {runtimeClassName: remote, containers: [{resources: SLOT}, {resources: {}}]}}`,
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			pod := toJSON(t, test.pod)
			mutated := apply(t, pod, admit(t, admissionv1.Create, pod))
			if want := toJSON(t, test.want); !jsonpatch.Equal(want, mutated) {
				t.Errorf("\n got %s\nwant %s", mutated, want)
			}
			wantUntouched(t, admit(t, admissionv1.Create, mutated))
		})
	}
}

func TestOtherRequestsAreUntouched(t *testing.T) {
	const containers = `containers: [{resources: {requests: {cpu: 1, ephemeral-storage: 1Gi}}}]`
	tests := map[string]struct {
		operation admissionv1.Operation
		pod       string
	}{
		"no runtime class":      {admissionv1.Create, `spec: {` + containers + `}`},
		"another runtime class": {admissionv1.Create, `spec: {runtimeClassName: runc, ` + containers + `}`},
		"no containers": {
			admissionv1.Create, `spec: {runtimeClassName: remote, initContainers: [{resources: {requests: {cpu: 1}}}]}`,
		},
		"an update": {admissionv1.Update, `spec: {runtimeClassName: remote, ` + containers + `}`},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			wantUntouched(t, admit(t, test.operation, toJSON(t, test.pod)))
		})
	}
}

func TestWarningsNameWhatIsDropped(t *testing.T) {
	response := admit(t, admissionv1.Create, toJSON(t, `{spec: {runtimeClassName: remote,
	  initContainers: [{name: setup, resources: {requests: {ephemeral-storage: 1Gi}}}],
	  containers: [
	    {name: app, resources: {requests: {hugepages-2Mi: 2Mi}, limits: {hugepages-2Mi: 2Mi, example.com/fpga: 1}, claims: [{name: nic}]}},
	    {name: fine, resources: {requests: {cpu: 1, memory: 1Gi, nvidia.com/gpu: 1, ephemeral-storage: 0}}}]}}`))
	want := []string{
		`container "setup": dropped ephemeral-storage, which a peer pod's VM does not provide`,
		`container "app": dropped claim nic, example.com/fpga, hugepages-2Mi, which a peer pod's VM does not provide`,
	}
	if diff := cmp.Diff(want, response.Warnings); diff != "" {
		t.Errorf("warnings (-want +got):\n%s", diff)
	}
}

func TestMalformedPodIsRefused(t *testing.T) {
	response := admit(t, admissionv1.Create, []byte(`{"spec": []}`))
	if response.Allowed || response.Result.Code != http.StatusBadRequest {
		t.Errorf("got allowed %t with %v, want a bad request", response.Allowed, response.Result)
	}
}

func admit(t *testing.T, operation admissionv1.Operation, pod []byte) admission.Response {
	mutator := Mutator{RuntimeClass: "remote", SlotResource: "example.com/vm"}
	return mutator.Handle(t.Context(), admission.Request{AdmissionRequest: admissionv1.AdmissionRequest{
		Operation: operation,
		Object:    runtime.RawExtension{Raw: pod},
	}})
}

func wantUntouched(t *testing.T, response admission.Response) {
	t.Helper()
	if !response.Allowed || len(response.Patches) > 0 || len(response.Warnings) > 0 {
		t.Errorf("got allowed %t, patch %v, warnings %q; want it allowed as it is", response.Allowed, response.Patches, response.Warnings)
	}
}

// toJSON converts a pod from YAML, in which VCPUS and SLOT stand for their long forms.
func toJSON(t *testing.T, pod string) []byte {
	t.Helper()
	expand := strings.NewReplacer("\t", " ", "VCPUS", podvm.VCPUsAnnotation,
		"SLOT", `{requests: {example.com/vm: "1"}, limits: {example.com/vm: "1"}}`)
	data, err := yaml.YAMLToJSON([]byte(expand.Replace(pod)))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// apply patches the pod as the API server does.
func apply(t *testing.T, pod []byte, response admission.Response) []byte {
	t.Helper()
	if !response.Allowed {
		t.Fatalf("refused: %v", response.Result)
	}
	encoded, err := json.Marshal(response.Patches)
	if err != nil {
		t.Fatal(err)
	}
	patch, err := jsonpatch.DecodePatch(encoded)
	if err != nil {
		t.Fatal(err)
	}
	mutated, err := patch.Apply(pod)
	if err != nil {
		t.Fatal(err)
	}
	return mutated
}

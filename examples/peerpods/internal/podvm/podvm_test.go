package podvm

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestSize(t *testing.T) {
	type size = map[string]string
	tests := map[string]struct {
		spec string
		want size
	}{
		"no resources": {`containers: [{}]`, size{}},
		"limits above requests": {
			`containers: [{resources: {requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 2, memory: 2Gi}}}]`,
			size{VCPUsAnnotation: "2", MemoryAnnotation: "2048"},
		},
		"fractions round up": {
			`containers: [{resources: {requests: {cpu: 1500m, memory: 1G}}}]`,
			size{VCPUsAnnotation: "2", MemoryAnnotation: "954"},
		},
		"the smallest request takes a whole unit": {
			`containers: [{resources: {requests: {cpu: 1m, memory: 1}}}]`,
			size{VCPUsAnnotation: "1", MemoryAnnotation: "1"},
		},
		"the sum is rounded, not each part": {
			`containers: [{resources: {requests: {cpu: 400m}}}, {resources: {requests: {cpu: 400m}}}]`,
			size{VCPUsAnnotation: "1"},
		},
		"init containers add": {
			`{containers: [{resources: {requests: {cpu: 1}}}], initContainers: [{resources: {requests: {cpu: 2}}}]}`,
			size{VCPUsAnnotation: "3"},
		},
		"requests above limits": {
			`containers: [{resources: {requests: {cpu: 1}, limits: {cpu: 1}}}, {resources: {requests: {cpu: 2}}}]`,
			size{VCPUsAnnotation: "3"},
		},
		"a limit with a zero request": {
			`containers: [{resources: {requests: {cpu: 0, memory: 0}, limits: {cpu: 2, memory: 2Gi}}}]`,
			size{},
		},
		"GPUs add": {
			`containers: [{resources: {requests: {nvidia.com/gpu: 1}}}, {resources: {requests: {nvidia.com/gpu: 2}}}]`,
			size{GPUsAnnotation: "3"},
		},
		"a sum past int64": {
			`containers: [{resources: {requests: {memory: 7Ei}}}, {resources: {requests: {memory: 7Ei}}}]`,
			size{MemoryAnnotation: "15393162788864"},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			var spec corev1.PodSpec
			if err := yaml.UnmarshalStrict([]byte(test.spec), &spec); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(test.want, Size(&spec)); diff != "" {
				t.Errorf("size (-want +got):\n%s", diff)
			}
		})
	}
}

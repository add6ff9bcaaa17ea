package objectsize

import (
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func heapBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func repeated(format string) string {
	items := make([]string, 500)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ",")
}

func TestTheEstimateIsWithinAFactorOfTwoOfTheHeap(t *testing.T) {
	long := strings.Repeat("a", 50_000)
	for name, test := range map[string]struct {
		empty func() any
		text  string
	}{
		"one long value": {func() any { return &corev1.ConfigMap{} }, `{"data": {"a": "` + long + `"}}`},
		"bytes":          {func() any { return &corev1.Secret{} }, `{"data": {"a": "` + long + `"}}`},
		"many keys":      {func() any { return &corev1.ConfigMap{} }, `{"data": {` + repeated(`"key-%d": "value"`) + `}}`},
		"structs": {
			func() any { return &corev1.Pod{} },
			`{"spec": {"containers": [` + repeated(`{"name": "c%d", "resources": {"limits": {"cpu": "1"}}}`) + `]}}`,
		},
		"small maps": {
			func() any { return &unstructured.Unstructured{} },
			`{"apiVersion": "a/v1", "kind": "Widget", "spec": [` + repeated(`{"a": {"b": %d}}`) + `]}`,
		},
	} {
		objects := make([]any, 100)
		before := heapBytes()
		for i := range objects {
			objects[i] = test.empty()
			if err := json.Unmarshal([]byte(test.text), objects[i]); err != nil {
				t.Fatal(err)
			}
		}
		measured := (heapBytes() - before) / int64(len(objects))
		if got := Of(objects[0]); got < measured/2 || got > measured*2 {
			t.Errorf("%s: the estimate is %d bytes, and the heap grew by %d", name, got, measured)
		}
		runtime.KeepAlive(objects)
	}
}

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/clustertest"
)

const smallTest = `---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: small-%d}
spec:
  steps:
    - try:
        - create: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: one}, data: {size: small}}}
        - patch: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: one}, data: {size: large}}}
        - assert: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: one}, data: {size: large}}}
`

// BenchmarkRecording runs 100 tests that only write and read, in turn with and
// without recording, each time on a fresh cluster, whose start is not counted.
func BenchmarkRecording(b *testing.B) {
	dir := b.TempDir()
	var tests bytes.Buffer
	for i := range 100 {
		fmt.Fprintf(&tests, smallTest, i)
	}
	if err := os.WriteFile(filepath.Join(dir, "chainsaw-test.yaml"), tests.Bytes(), 0o600); err != nil {
		b.Fatal(err)
	}
	b.Setenv("SEATRIAL_HOME", b.TempDir())
	run := func(args ...string) float64 {
		start := time.Now()
		if output, err := exec.Command(clustertest.Binary(b), append(args, dir)...).CombinedOutput(); err != nil {
			b.Fatalf("%v:\n%s", err, output)
		}
		return time.Since(start).Seconds()
	}
	seconds := map[bool][]float64{}
	for b.Loop() {
		for _, recorded := range []bool{true, false} {
			run("up")
			seconds[recorded] = append(seconds[recorded], run("test", fmt.Sprint("--no-record=", !recorded)))
			run("down")
		}
	}
	median := func(all []float64) float64 { return slices.Sorted(slices.Values(all))[len(all)/2] }
	b.ReportMetric(median(seconds[true]), "s-recorded")
	b.ReportMetric(median(seconds[false]), "s-unrecorded")
	b.ReportMetric(100*(median(seconds[true])/median(seconds[false])-1), "%-cost")
}

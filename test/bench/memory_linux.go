package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	// These are the most megabytes that an environment may take under load, with the largest objects, and with a full store.
	loadLimit  = 1200
	largeLimit = 1500
	fullLimit  = 2900
	// abortLimit protects the machine from a seatrial that has no bound.
	abortLimit     = 3000
	sampleInterval = 250 * time.Millisecond
	keptTests      = 3000
	keptRatio      = 1.5
)

//go:embed testdata/load/main.go
var loadProgram string

const loadSettings = `images: [{name: example.com/load, go: .}]
components: [{name: load, manifests: [load.yaml]}]
tests: [{name: load, run: %q}]
`

const loadManifests = `{apiVersion: v1, kind: Namespace, metadata: {name: target}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: load}
subjects: [{kind: ServiceAccount, name: default, namespace: default}]
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: load, namespace: default}
spec:
  selector: {matchLabels: {app: load}}
  template:
    metadata: {labels: {app: load}}
    spec: {containers: [{name: load, image: example.com/load, args: [%s]}]}
`

// load is a run of `seatrial test` whose one component misbehaves.
type load struct {
	name string
	// flags are those of testdata/load, and script is the test.
	flags, script string
	// proof is what the run must print.
	proof string
	limit float64
}

func (b *bench) memoryComparisons() []comparison {
	const (
		minute  = "sleep 60"
		hotLoop = "hot loop: default/default wrote ConfigMap target/object-"
		emptied = "until kubectl logs deployment/load | grep -q 'is full'; do sleep 1; done; kubectl delete namespace target"
	)
	var comparisons []comparison
	for _, l := range []load{
		{"loop", "-size=50000", minute, hotLoop, loadLimit},
		{"large", "-size=1000000 -clients=4 -watchers", minute, "1 passed", largeLimit},
		{"tiny", "-size=1 -clients=16 -watchers", minute, hotLoop, loadLimit},
		{"replace", "-do=replace -clients=16 -watchers", minute, hotLoop, loadLimit},
		{"events", "-resource=events -clients=4 -watchers", minute, "1 passed", loadLimit},
		{"logs", "-do=log", minute, "1 passed", loadLimit},
		{"full", "-do=leak", emptied, "the embedded cluster is full: default/default wrote", fullLimit},
	} {
		measure := func(ctx context.Context) ([]row, error) { return b.underLoad(ctx, l) }
		comparisons = append(comparisons, comparison{l.name, measure})
	}
	return append(comparisons, comparison{"kept", b.kept})
}

func (b *bench) underLoad(ctx context.Context, l load) ([]row, error) {
	dir, err := b.project(fmt.Sprintf(loadSettings, l.script))
	if err != nil {
		return nil, err
	}
	for name, text := range map[string]string{
		"go.mod":    "module example.com/load\n\ngo 1.26\n",
		"main.go":   loadProgram,
		"load.yaml": fmt.Sprintf(loadManifests, strings.ReplaceAll(l.flags, " ", ", ")),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	var peaks series
	for run := range b.runs {
		peak, err := peakDuring(ctx, func(ctx context.Context) error {
			_, err := execute(ctx, dir, l.proof, b.seatrial, "test")
			return err
		})
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(os.Stderr, "%d of %d: %s, %.0f MB\n", run+1, b.runs, l.name, peak)
		peaks = append(peaks, peak)
	}
	return []row{peaks.row("peak", "MB").atMost(peaks.median(), l.limit)}, nil
}

// peakDuring returns the most megabytes that the processes which work starts have taken at once.
func peakDuring(ctx context.Context, work func(context.Context) error) (float64, error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	done := make(chan error)
	go func() { done <- work(ctx) }()
	var peak float64
	for {
		select {
		case err := <-done:
			return peak, errors.Join(context.Cause(ctx), err)
		case <-time.After(sampleInterval):
			peak = max(peak, footprint(descendants("/proc/"+fmt.Sprint(os.Getpid()))))
		}
		if peak > abortLimit {
			abort(fmt.Errorf("stopped at %.0f MB", peak))
		}
	}
}

// kept compares a cluster that has run many tests, and then rested for a minute, with what it was when new.
func (b *bench) kept(ctx context.Context) ([]row, error) {
	dir, err := b.smallProject("", keptTests)
	if err != nil {
		return nil, err
	}
	var fresh, used series
	for range b.runs {
		_, err := b.whileUp(ctx, dir, func() error {
			if err := fresh.addFootprintAfter(ctx, settling); err != nil {
				return err
			}
			if _, err := execute(ctx, dir, fmt.Sprint(keptTests, " passed"), b.seatrial, "test", "--parallel=4"); err != nil {
				return err
			}
			return used.addFootprintAfter(ctx, time.Minute)
		})
		if err != nil {
			return nil, err
		}
	}
	return []row{fresh.row("new", "MB"), used.row("after the tests", "MB"), ratio("of memory", used, fresh, keptRatio)}, nil
}

func (s *series) addFootprintAfter(ctx context.Context, pause time.Duration) error {
	supervisor, err := supervisorAfter(ctx, pause)
	if err != nil {
		return err
	}
	*s = append(*s, footprint(append(descendants(supervisor), supervisor)))
	return nil
}

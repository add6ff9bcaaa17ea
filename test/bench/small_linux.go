package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

const smallTest = `apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: small-%d}
spec:
  steps:
    - try:
        - create: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: one}, data: {size: small}}}
        - patch: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: one}, data: {size: large}}}
        - assert: {resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: one}, data: {size: large}}}
`

// smallProject returns a project with that many tests.
func (b *bench) smallProject(settings string, tests int) (string, error) {
	dir, err := b.project(settings)
	if err != nil {
		return "", err
	}
	for i := range tests {
		folder := filepath.Join(dir, fmt.Sprint(i))
		if err := os.Mkdir(folder, 0o700); err != nil {
			return "", err
		}
		if err := os.WriteFile(filepath.Join(folder, "chainsaw-test.yaml"), fmt.Appendf(nil, smallTest, i), 0o600); err != nil {
			return "", err
		}
	}
	return dir, nil
}

// onFreshCluster keeps a contender from paying for the namespaces that another left to be deleted.
func (b *bench) onFreshCluster(dir string, c contender) contender {
	return contender{c.name, func(ctx context.Context) (seconds float64, err error) {
		_, err = b.whileUp(ctx, dir, func() (err error) {
			seconds, err = c.run(ctx)
			return err
		})
		return seconds, err
	}}
}

func (b *bench) smallTests(ctx context.Context) ([]row, error) {
	return b.againstChainsaw(ctx, "")
}

// smallTestsWithStockWaits leaves Kubernetes its 5 s before it empties a namespace, as on any other cluster.
func (b *bench) smallTestsWithStockWaits(ctx context.Context) ([]row, error) {
	return b.againstChainsaw(ctx, "cluster: {shortenWaits: false}\n")
}

func (b *bench) againstChainsaw(ctx context.Context, settings string) ([]row, error) {
	dir, err := b.smallProject(settings, 100)
	if err != nil {
		return nil, err
	}
	// It is timed without `seatrial run` around it.
	chainsaw := func(name string, flags ...string) contender {
		return b.onFreshCluster(dir, contender{name, func(ctx context.Context) (float64, error) {
			kubeconfig := filepath.Join(b.dir, "chainsaw.kubeconfig")
			if _, err := execute(ctx, dir, "", "sh", "-c", `"$0" kubeconfig >"$1"`, b.seatrial, kubeconfig); err != nil {
				return 0, err
			}
			args := append([]string{"KUBECONFIG=" + kubeconfig, b.chainsaw, "test", "--parallel=4", "--no-color"}, flags...)
			return timing(name, dir, "Passed  tests 100", "env", args...).run(ctx)
		}})
	}
	all, rows, err := b.inTurn(ctx,
		b.onFreshCluster(dir, timing("seatrial test", dir, "100 passed", b.seatrial, "test", "--parallel=4")),
		chainsaw("Chainsaw"), chainsaw("Chainsaw --fast-namespace-deletion", "--fast-namespace-deletion"))
	if err != nil {
		return nil, err
	}
	return append(rows, ratio("to Chainsaw", all[0], all[1], 0.1), ratio("to its fast deletion", all[0], all[2], 1)), nil
}

func (b *bench) scale(ctx context.Context) ([]row, error) {
	var contenders []contender
	memory := make([]series, 2)
	for i, tests := range []int{100, 1000} {
		dir, err := b.smallProject("", tests)
		if err != nil {
			return nil, err
		}
		measure := func(ctx context.Context) (float64, error) {
			result, err := execute(ctx, dir, fmt.Sprint(tests, " passed"), b.seatrial, "test", "--parallel=4")
			memory[i] = append(memory[i], result.peakMB)
			return result.seconds, err
		}
		contenders = append(contenders, b.onFreshCluster(dir, contender{fmt.Sprint(tests, " tests"), measure}))
	}
	all, rows, err := b.inTurn(ctx, contenders...)
	if err != nil {
		return nil, err
	}
	return append(rows, ratio("of time", all[1], all[0], 11),
		memory[0].row("runner's peak for 100", "MB"), memory[1].row("for 1000", "MB"), ratio("of memory", memory[1], memory[0], 2)), nil
}

// recording shows what the timeline costs.
func (b *bench) recording(ctx context.Context) ([]row, error) {
	dir, err := b.smallProject("", 100)
	if err != nil {
		return nil, err
	}
	all, rows, err := b.inTurn(ctx,
		b.onFreshCluster(dir, timing("seatrial test", dir, "100 passed", b.seatrial, "test", "--parallel=4")),
		b.onFreshCluster(dir, timing("with --no-record", dir, "100 passed", b.seatrial, "test", "--parallel=4", "--no-record")))
	if err != nil {
		return nil, err
	}
	return append(rows, ratio("of time", all[0], all[1], 1.1)), nil
}

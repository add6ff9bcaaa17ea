package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings-%[1]d}, data: {number: '%[1]d'}}\n"
	crd       = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widget%[1]ds.example.com}
spec:
  group: example.com
  names: {kind: Widget%[1]d, plural: widget%[1]ds}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%[2]s}}}}}
`
	largeComponent = "components: [{name: large, manifests: objects.yaml, timeout: 10m}]\n"
)

// manyObjects and manyCRDs time the first install of a large component, and a small test beside it.
func (b *bench) manyObjects(ctx context.Context) ([]row, error) {
	return b.large(ctx, 3000, func(i int) string { return fmt.Sprintf(configMap, i) }, "--for=create")
}

func (b *bench) manyCRDs(ctx context.Context) ([]row, error) {
	var fields []string
	for i := range 50 {
		fields = append(fields, fmt.Sprintf("field%d: {type: string, description: One of the settings of a widget.}", i))
	}
	return b.large(ctx, 300, func(i int) string { return fmt.Sprintf(crd, i, strings.Join(fields, ", ")) }, "--for=condition=Established")
}

func (b *bench) large(ctx context.Context, count int, object func(int) string, waitFor string) ([]row, error) {
	empty, err := b.smallProject("", 1)
	if err != nil {
		return nil, err
	}
	full, err := b.smallProject(largeComponent, 1)
	if err != nil {
		return nil, err
	}
	var objects strings.Builder
	for i := range count {
		objects.WriteString("---\n" + object(i))
	}
	file := filepath.Join(full, "objects.yaml")
	if err := os.WriteFile(file, []byte(objects.String()), 0o600); err != nil {
		return nil, err
	}
	const apply = `"$0" apply --server-side --filename "$1" && "$0" wait "$2" --timeout=10m --filename "$1"`
	installs, rows, err := b.inTurn(ctx,
		b.onBareCluster(full, timing("seatrial install", full, "install large", b.seatrial, "install")),
		b.onBareCluster(empty, timing("kubectl apply and wait", empty, "condition met", b.seatrial, "run", "--", "sh", "-c", apply,
			b.kubectl, file, waitFor)))
	if err != nil {
		return nil, err
	}
	rows = append(rows, ratio("to kubectl", installs[0], installs[1], 1))
	_, err = b.whileUp(ctx, empty, func() error {
		_, err := b.whileUp(ctx, full, func() error {
			tests, more, err := b.inTurn(ctx,
				timing("a small test beside them", full, "1 passed", b.seatrial, "test"),
				timing("on an empty cluster", empty, "1 passed", b.seatrial, "test"))
			if err == nil {
				rows = append(append(rows, more...), ratio("to the empty cluster", tests[0], tests[1], 3))
			}
			return err
		})
		return err
	})
	return rows, err
}

// onBareCluster is onFreshCluster with nothing installed.
func (b *bench) onBareCluster(dir string, c contender) contender {
	return contender{c.name, func(ctx context.Context) (seconds float64, err error) {
		_, err = b.whileUp(ctx, dir, func() (err error) {
			seconds, err = c.run(ctx)
			return err
		}, "--no-install")
		return seconds, err
	}}
}

// kubectlGet times twenty requests from a script, and reports one.
func (b *bench) kubectlGet(ctx context.Context) (rows []row, err error) {
	dir, err := b.project("")
	if err != nil {
		return nil, err
	}
	const calls = 20
	get := func(name, kubectl string) contender {
		script := fmt.Sprintf(`for i in $(seq %d); do "$0" get namespace default; done`, calls)
		all := timing(name, dir, "Active", b.seatrial, "run", "--", "sh", "-ec", script, kubectl)
		return contender{name, func(ctx context.Context) (float64, error) {
			seconds, err := all.run(ctx)
			return seconds / calls, err
		}}
	}
	var all []series
	_, err = b.whileUp(ctx, dir, func() (err error) {
		all, rows, err = b.inTurn(ctx, get("seatrial's kubectl", "kubectl"), get("the real kubectl", b.kubectl))
		return err
	})
	if err != nil {
		return nil, err
	}
	return append(rows, ratio("to the real kubectl", all[0], all[1], 1)), nil
}

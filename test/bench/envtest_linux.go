package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// envtestCycle times envtest's Start and Stop together, on seatrial and on the stock binaries.
func (b *bench) envtestCycle(ctx context.Context) ([]row, error) {
	printed, err := exec.CommandContext(ctx, b.seatrial, "envtest", "--print-path").Output()
	if err != nil {
		return nil, fmt.Errorf("seatrial envtest --print-path: %w", err)
	}
	on := func(assets string) func(context.Context) (float64, error) {
		return func(context.Context) (float64, error) {
			return timed(func() error {
				environment := newEnvtest(assets)
				_, err := environment.Start()
				return errors.Join(err, environment.Stop())
			})
		}
	}
	own := contender{"seatrial envtest", on(strings.TrimSpace(string(printed)))}
	all, rows, err := b.inTurn(ctx, own, contender{"stock binaries", on(b.envtest)})
	if err != nil {
		return nil, err
	}
	return append(rows, ratio("to the stock binaries", all[0], all[1], 0.4)), nil
}

// newEnvtest returns an environment that runs the etcd and kube-apiserver of a folder.
func newEnvtest(assets string) *envtest.Environment {
	ctrllog.SetLogger(logr.Discard())
	environment := &envtest.Environment{UseExistingCluster: new(false)}
	environment.ControlPlane.GetAPIServer().Path = filepath.Join(assets, "kube-apiserver")
	// It is only advertised. Without one, the stock server needs a default route.
	environment.ControlPlane.GetAPIServer().Configure().Set("advertise-address", "192.0.2.1")
	environment.ControlPlane.Etcd = &envtest.Etcd{Path: filepath.Join(assets, "etcd")}
	return environment
}

package main

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"sigs.k8s.io/kind/pkg/cluster"
)

// start times each from nothing until it is ready. Stopping does not count.
func (b *bench) start(ctx context.Context) ([]row, error) {
	dir, err := b.project("")
	if err != nil {
		return nil, err
	}
	own := func(ctx context.Context) (float64, error) {
		return b.whileUp(ctx, dir, func() error {
			_, err := execute(ctx, dir, " Ready ", b.seatrial, "kubectl", "get", "nodes")
			return err
		})
	}
	all, rows, err := b.inTurn(ctx, contender{"seatrial up", own}, contender{"envtest", b.startEnvtest}, contender{"kind", b.startKind})
	if err != nil {
		return nil, err
	}
	return append(rows, ratio("to envtest", all[0], all[1], 0.35), ratio("to kind", all[0], all[2], 1.0/7)), nil
}

func (b *bench) startEnvtest(context.Context) (float64, error) {
	peer := newEnvtest(b.envtest)
	seconds, err := timed(func() error {
		_, err := peer.Start()
		return err
	})
	return seconds, errors.Join(err, peer.Stop())
}

func (b *bench) startKind(context.Context) (float64, error) {
	name, kubeconfig := filepath.Base(b.dir), filepath.Join(b.dir, "kind.kubeconfig")
	peer := cluster.NewProvider()
	seconds, err := timed(func() error {
		return peer.Create(name,
			cluster.CreateWithNodeImage(b.kindImage),
			cluster.CreateWithKubeconfigPath(kubeconfig),
			cluster.CreateWithWaitForReady(5*time.Minute))
	})
	return seconds, errors.Join(err, peer.Delete(name, kubeconfig))
}

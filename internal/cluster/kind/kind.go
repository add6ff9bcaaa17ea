// Package kind is the provider that makes clusters with kind's library, on Docker, podman or nerdctl.
package kind

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	kindcluster "sigs.k8s.io/kind/pkg/cluster"
	kindexec "sigs.k8s.io/kind/pkg/exec"

	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/kube/diagnose"
	"github.com/seatrial/seatrial/internal/project/config"
)

const shownOutputLines = 15

// Provider is "kind".
var Provider = cluster.Provider{
	Name:   config.Kind,
	Traits: cluster.Traits{StartsEmpty: true, ChoosesVersion: true},
	New: func(spec cluster.Spec) cluster.Cluster {
		return kindCluster{name: spec.Name, settings: spec.Settings, dir: spec.DirAlias, shownDir: spec.Dir}
	},
}

type kindCluster struct {
	cluster.External
	name     string
	settings config.Cluster
	// dir is a private folder. kind is told to keep its kubeconfig there, or it
	// would edit the user's.
	dir, shownDir string
}

func (c kindCluster) kubeconfig() string { return filepath.Join(c.dir, "kubeconfig-kind") }

// Create returns once the nodes take pods.
func (c kindCluster) Create(ctx context.Context) ([]byte, error) {
	program, err := c.chooseEngine(ctx)
	if err != nil {
		return nil, err
	}
	engine := driver(program)
	if err := c.create(ctx, engine); err != nil {
		return nil, err
	}
	kubeconfig, err := engine.KubeConfig(c.name, false)
	if err != nil {
		return nil, withOutput(err)
	}
	return []byte(kubeconfig), c.prepareNodes(ctx, []byte(kubeconfig))
}

func (c kindCluster) create(ctx context.Context, engine *kindcluster.Provider) error {
	created := make(chan error, 1)
	go func() { created <- engine.Create(c.name, c.options()...) }()
	select {
	case err := <-created:
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			return fmt.Errorf("kind could not create the cluster: %w", withOutput(err))
		}
		return nil
	case <-ctx.Done():
	}
	// kind's Create takes no context, but fails soon once its containers are gone.
	for {
		_ = engine.Delete(c.name, c.kubeconfig())
		select {
		case <-created:
			return context.Cause(ctx)
		case <-time.After(time.Second):
		}
	}
}

// Describe counts the nodes, unless a configuration of the user's has laid them out.
func (c kindCluster) Describe([]byte) string {
	if c.settings.KindConfig != "" {
		return ""
	}
	return cluster.DescribeNodes(c.settings.Nodes)
}

func (c kindCluster) options() []kindcluster.CreateOption {
	layout := &v1alpha4.Cluster{FeatureGates: c.settings.FeatureGates, Nodes: []v1alpha4.Node{{Role: v1alpha4.ControlPlaneRole}}}
	for range c.settings.Nodes - 1 {
		layout.Nodes = append(layout.Nodes, v1alpha4.Node{Role: v1alpha4.WorkerRole})
	}
	nodes := kindcluster.CreateWithV1Alpha4Config(layout)
	if c.settings.KindConfig != "" {
		nodes = kindcluster.CreateWithConfigFile(c.settings.KindConfig)
	}
	nodeImage := c.settings.Image
	if nodeImage == "" && c.settings.Version != "" {
		nodeImage = "kindest/node:" + c.settings.Version
	}
	return []kindcluster.CreateOption{
		nodes,
		kindcluster.CreateWithNodeImage(nodeImage),
		kindcluster.CreateWithKubeconfigPath(c.kubeconfig()),
	}
}

// Delete removes the nodes' containers. It fails unless it could ask the engine that has them.
func (c kindCluster) Delete() error {
	if err := c.delete(context.Background()); err != nil {
		return fmt.Errorf("kind could not delete the cluster %s: %w\n"+
			"run `seatrial down` again once that is mended; if the cluster is gone for good, delete the folder %s", c.name, err, c.shownDir)
	}
	return nil
}

func (c kindCluster) delete(ctx context.Context) error {
	engine, err := c.ownEngine(ctx)
	if err != nil || engine == "" {
		return err
	}
	return withOutput(driver(engine).Delete(c.name, c.kubeconfig()))
}

// withOutput adds what a failed command said, which kind keeps apart.
func withOutput(err error) error {
	failed := kindexec.RunErrorForError(err)
	if failed == nil {
		return err
	}
	what, _, _ := strings.Cut(err.Error(), `: command "`)
	return errors.New(strings.Join(append([]string{what}, diagnose.LastLines(string(failed.Output), shownOutputLines)...), "\n  "))
}

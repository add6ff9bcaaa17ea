package kind

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	kindnodes "sigs.k8s.io/kind/pkg/cluster/nodes"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/sys/host"
)

var snapshotter = regexp.MustCompile(`(?m)^\s*snapshotter = ['"]([\w-]+)['"]`)

// LoadImages imports the images into each node's containerd.
func (c kindCluster) LoadImages(ctx context.Context, load cluster.ImageLoad) (imageset.Set, error) {
	if len(load.Images) == 0 {
		return nil, nil
	}
	engine, err := c.ownEngine(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot load images into the cluster %s: %w", c.name, err)
	}
	if engine == "" {
		return nil, fmt.Errorf("cannot load images into the cluster %s, since its nodes are gone; run `seatrial down`", c.name)
	}
	nodes, err := imageTargets(ctx, engine, c.name)
	if err != nil {
		return nil, err
	}
	for i := range nodes {
		nodes[i].Dedicated = true
	}
	return load.Store.Load(ctx, load.Images, nodes, load.Emit)
}

// LocalNodes returns all nodes of the cluster that node belongs to, if kind made that cluster on this machine.
func LocalNodes(ctx context.Context, node corev1.Node) []image.Node {
	family, name := clusterOf(node)
	if name == "" {
		return nil
	}
	engines := slices.DeleteFunc(host.InstalledKindEngines(ctx), func(engine string) bool { return familyOf(engine) != family })
	engine, _ := findEngineOf(ctx, name, engines) // With no engine that answers here, the cluster is elsewhere.
	if engine == "" {
		return nil
	}
	nodes, _ := imageTargets(ctx, engine, name)
	return nodes
}

// clusterOf reads a provider ID such as kind://docker/CLUSTER/NODE.
func clusterOf(node corev1.Node) (family, name string) {
	parts := strings.Split(node.Spec.ProviderID, "/")
	if len(parts) != 5 || parts[0] != "kind:" {
		return "", ""
	}
	return parts[2], parts[3]
}

func imageTargets(ctx context.Context, engine, clusterName string) ([]image.Node, error) {
	containers, err := driver(engine).ListInternalNodes(clusterName)
	if err != nil {
		return nil, withOutput(err)
	}
	var nodes []image.Node
	for _, container := range containers {
		node := image.Node{Name: container.String()}
		node.Ctr = func(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
			return runIn(ctx, container, stdin, "ctr", append([]string{"--namespace=k8s.io"}, args...)...)
		}
		// On some filesystems kind picks another snapshotter than containerd's default.
		settings, _ := runIn(ctx, container, nil, "cat", "/etc/containerd/config.toml")
		if chosen := snapshotter.FindStringSubmatch(settings); chosen != nil {
			node.ImportFlags = []string{"--snapshotter=" + chosen[1]}
		}
		nodes = append(nodes, node)
	}
	return nodes, nil
}

func runIn(ctx context.Context, container kindnodes.Node, stdin io.Reader, program string, args ...string) (string, error) {
	var output strings.Builder
	cmd := container.CommandContext(ctx, program, args...).SetStdout(&output)
	if stdin != nil {
		cmd.SetStdin(stdin)
	}
	err := cmd.Run()
	return output.String(), withOutput(err)
}

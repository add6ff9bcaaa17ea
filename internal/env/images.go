package env

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/cluster/kind"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/project/config"
)

// provideImages builds the project's images and gets them to the nodes. Where
// those are on this machine, it does not wait for them before it builds.
func (e *environment) provideImages(ctx context.Context, p *project, started <-chan struct{}) (imageset.Set, error) {
	var nodes []corev1.Node
	awaitCluster := func() error {
		select {
		case <-started:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if provider := p.Cluster.Provider; len(p.Images) > 0 && provider != config.Embedded && provider != config.Kind {
		err := awaitCluster()
		if err == nil {
			nodes, err = e.buildForNodes(ctx, p.Delivery)
		}
		if err != nil {
			return nil, err
		}
	}
	images, err := e.build(ctx, p)
	if err == nil {
		err = awaitCluster()
	}
	if err != nil {
		return nil, err
	}
	if images, err = e.deliver(ctx, p, images, nodes); err == nil && p.delivered != nil {
		p.delivered(e.client, images)
	}
	return images, err
}

// build is some images, and the settings that they are from.
type build struct {
	from   []config.Image
	images imageset.Set
}

func (e *environment) build(ctx context.Context, p *project) (imageset.Set, error) {
	if p.last.images == nil || !reflect.DeepEqual(p.last.from, p.Images) {
		images, err := e.images.BuildAll(ctx, p.Config, e.Emit)
		if err != nil {
			return nil, err
		}
		*p.last = build{p.Images, images}
	}
	return slices.Clone(p.last.images), nil
}

// buildForNodes sets the architecture to build for, and returns the nodes.
func (e *environment) buildForNodes(ctx context.Context, delivery config.Delivery) ([]corev1.Node, error) {
	list, err := e.client.Typed.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil && delivery.Architecture == "" {
		return nil, fmt.Errorf(`cannot learn the nodes' architecture: %w; set "architecture" under "cluster"`, err)
	}
	var architectures []string
	nodes := slices.DeleteFunc(list.Items, func(node corev1.Node) bool {
		info := node.Status.NodeInfo
		return info.OperatingSystem != "linux" || delivery.Architecture != "" && info.Architecture != delivery.Architecture
	})
	for _, node := range nodes {
		architectures = append(architectures, node.Status.NodeInfo.Architecture)
	}
	if architectures = slices.Compact(slices.Sorted(slices.Values(architectures))); len(architectures) > 1 {
		return nil, fmt.Errorf(`the nodes are %s; choose one with "architecture" under "cluster", and keep the components' pods to those nodes`, strings.Join(architectures, " and "))
	}
	e.images.BuildFor(cmp.Or(append(architectures, delivery.Architecture, runtime.GOARCH)...))
	return nodes, nil
}

func (e *environment) deliver(ctx context.Context, p *project, images imageset.Set, nodes []corev1.Node) (imageset.Set, error) {
	switch own, isKind := e.provider.(kind.Cluster); {
	case e.embedded != nil:
		return images, e.embedded.SetImages(ctx, control.Images{Built: images, Mirrors: p.Mirrors})
	case len(images) == 0:
		return nil, nil
	case isKind:
		targets, err := own.Nodes(ctx, true)
		if err != nil {
			return nil, err
		}
		return e.images.Load(ctx, images, targets, e.Emit)
	case p.Delivery.Registry != "":
		return e.images.Push(ctx, images, p.Delivery.Registry, e.Emit)
	case p.Delivery.SSH != nil:
		targets, err := overSSH(*p.Delivery.SSH, nodes)
		if err != nil {
			return nil, err
		}
		return e.images.Load(ctx, images, targets, e.Emit)
	}
	return e.deliverLocally(ctx, images, nodes)
}

func overSSH(settings config.SSH, nodes []corev1.Node) ([]image.Node, error) {
	hosts := settings.Hosts
	for i := 0; len(settings.Hosts) == 0 && i < len(nodes); i++ {
		addresses := map[corev1.NodeAddressType]string{}
		for _, address := range slices.Backward(nodes[i].Status.Addresses) {
			addresses[address.Type] = address.Address
		}
		hosts = append(hosts, cmp.Or(addresses[corev1.NodeExternalIP], addresses[corev1.NodeInternalIP], nodes[i].Name))
	}
	if len(hosts) == 0 {
		return nil, errors.New(`the cluster shows no node to load the images into; list them in "hosts" under "ssh"`)
	}
	var targets []image.Node
	for _, host := range hosts {
		targets = append(targets, image.OverSSH(settings, host))
	}
	return targets, nil
}

// deliverLocally needs no setting for a cluster that turns out to be on this
// machine: one of kind's, or another folder's embedded one.
func (e *environment) deliverLocally(ctx context.Context, images imageset.Set, nodes []corev1.Node) (imageset.Set, error) {
	if len(nodes) > 0 && kind.NameOf(nodes[0]) != "" {
		if targets, _ := (kind.Cluster{Name: kind.NameOf(nodes[0])}).Nodes(ctx, false); len(targets) > 0 {
			return e.images.Load(ctx, images, targets, e.Emit)
		}
	}
	for _, other := range e.keptEnvironments() {
		if other.embedded != nil && other.connect() == nil && other.client.REST.Host == e.client.REST.Host {
			return images, other.embedded.LendImages(ctx, images)
		}
	}
	e.Emit(event.Warning{Text: `the cluster will not run the images that were built, but pull the names in the manifests; set "registry" or "ssh" under "cluster", or pass --registry`})
	return nil, nil
}

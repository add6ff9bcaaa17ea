// Package remote has what the providers share whose nodes may be on other machines:
// finding their architecture, and getting images to them.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/cluster/kind"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
)

// Cluster has every method of cluster.Cluster but Create and Delete, for a provider to embed.
type Cluster struct{ cluster.External }

var _ cluster.RemoteNodes = Cluster{}

// Describe names the context and the server.
func (Cluster) Describe(kubeconfig []byte) string {
	client, err := kube.New(kubeconfig)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("context %s at %s", client.ContextName(), client.REST.Host)
}

// Architecture implements cluster.RemoteNodes.
func (Cluster) Architecture(ctx context.Context, client *kube.Client, delivery config.Delivery) (string, error) {
	nodes, err := listNodes(ctx, client, delivery.Architecture)
	if err != nil {
		return "", err
	}
	return architectureOf(nodes, delivery.Architecture)
}

func architectureOf(nodes []corev1.Node, configured string) (string, error) {
	var found []string
	for _, node := range nodes {
		found = append(found, node.Status.NodeInfo.Architecture)
	}
	slices.Sort(found)
	found = slices.Compact(found)
	switch len(found) {
	case 0:
		return cmp.Or(configured, runtime.GOARCH), nil
	case 1:
		return cmp.Or(found[0], runtime.GOARCH), nil
	}
	return "", fmt.Errorf(`the nodes are %s; choose one with "architecture" under "cluster", and keep the components' pods to those nodes`,
		strings.Join(found, " and "))
}

// listNodes returns the Linux nodes, only those of the architecture if one is given.
// A user who may not list nodes can do without by giving one.
func listNodes(ctx context.Context, client *kube.Client, architecture string) ([]corev1.Node, error) {
	list, err := client.Typed.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil && architecture == "" {
		return nil, fmt.Errorf(`cannot learn the nodes' architecture: %w; set "architecture" under "cluster"`, err)
	}
	return slices.DeleteFunc(list.Items, func(node corev1.Node) bool {
		info := node.Status.NodeInfo
		return info.OperatingSystem != "linux" || architecture != "" && info.Architecture != architecture
	}), nil
}

// LoadImages pushes the images to a registry or loads them over SSH, as seatrial.yaml says.
func (Cluster) LoadImages(ctx context.Context, load cluster.ImageLoad) (imageset.Set, error) {
	if len(load.Images) == 0 {
		return nil, nil
	}
	if load.Delivery.Registry != "" {
		return load.Store.Push(ctx, load.Images, load.Delivery.Registry, load.Emit)
	}
	nodes, err := listNodes(ctx, load.Client, load.Delivery.Architecture)
	if err != nil {
		return nil, err
	}
	if load.Delivery.SSH != nil {
		return loadOverSSH(ctx, load, nodes)
	}
	return loadLocally(ctx, load, nodes)
}

func loadOverSSH(ctx context.Context, load cluster.ImageLoad, nodes []corev1.Node) (imageset.Set, error) {
	hosts := load.Delivery.SSH.Hosts
	if len(hosts) == 0 {
		for _, node := range nodes {
			hosts = append(hosts, addressOf(node))
		}
	}
	if len(hosts) == 0 {
		return nil, errors.New(`the cluster shows no node to load the images into; list them in "hosts" under "ssh"`)
	}
	var targets []image.Node
	for _, host := range hosts {
		targets = append(targets, image.OverSSH(*load.Delivery.SSH, host))
	}
	return load.Store.Load(ctx, load.Images, targets, load.Emit)
}

// addressOf returns a node's first external address, or else its first internal one, or else its name.
func addressOf(node corev1.Node) string {
	for _, wanted := range []corev1.NodeAddressType{corev1.NodeExternalIP, corev1.NodeInternalIP} {
		for _, address := range node.Status.Addresses {
			if address.Type == wanted {
				return address.Address
			}
		}
	}
	return node.Name
}

// loadLocally needs no setting for a cluster that turns out to be on this
// machine: one of kind's, or another folder's embedded one.
func loadLocally(ctx context.Context, load cluster.ImageLoad, nodes []corev1.Node) (imageset.Set, error) {
	if len(nodes) > 0 {
		if targets := kind.LocalNodes(ctx, nodes[0]); len(targets) > 0 {
			return load.Store.Load(ctx, load.Images, targets, load.Emit)
		}
	}
	if host := load.FindHost(); host != nil {
		return load.Images, host.AddImages(ctx, load.Images)
	}
	load.Emit(event.Warning{Text: "the cluster will not run the images that were built, but pull the names in the manifests; " +
		`set "registry" or "ssh" under "cluster", or pass --registry`})
	return nil, nil
}

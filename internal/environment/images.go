package environment

import (
	"context"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/project"
)

// buildAndLoadImages builds the project's images and gets them to the nodes.
// Where those are on this machine, it builds while the cluster starts.
func (e *Environment) buildAndLoadImages(
	ctx context.Context, p *project.Project, keep imageset.Set, clusterStarted <-chan struct{},
) (imageset.Set, error) {
	if remote, ok := e.cluster.(cluster.RemoteNodes); ok && len(p.Images) > 0 {
		if err := await(ctx, clusterStarted); err != nil {
			return nil, err
		}
		architecture, err := remote.Architecture(ctx, e.client, p.Delivery)
		if err != nil {
			return nil, err
		}
		e.store.BuildFor(architecture)
	}
	built, err := p.BuildImages(ctx, e.store, keep, e.Emit)
	if err != nil {
		return nil, err
	}
	if err := await(ctx, clusterStarted); err != nil {
		return nil, err
	}
	loaded, err := e.cluster.LoadImages(ctx, cluster.ImageLoad{
		Images:   built,
		Store:    e.store,
		Client:   e.client,
		Delivery: p.Delivery,
		Mirrors:  p.Mirrors,
		FindHost: e.findImageHost,
		Emit:     e.Emit,
	})
	if err != nil {
		return nil, err
	}
	if p.OnImagesLoaded != nil {
		p.OnImagesLoaded(e.client, loaded)
	}
	return loaded, nil
}

// findImageHost looks for another project's environment that has created this one's cluster.
func (e *Environment) findImageHost() cluster.ImageHost {
	for _, other := range e.manager.allUp() {
		host, ok := other.cluster.(cluster.ImageHost)
		if ok && other.connect() == nil && other.client.REST.Host == e.client.REST.Host {
			return host
		}
	}
	return nil
}

func await(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

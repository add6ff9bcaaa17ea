package supervisor

import (
	"context"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/embedded/imagefeed"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/project/config"
)

// images merges what commands have said about the cluster's images, and keeps the feed up to date.
type images struct {
	store *image.Store
	feed  *imagefeed.Feed

	mu  sync.Mutex
	own control.Images
	// shared has the builds of other projects that install into this cluster.
	shared imageset.Set
	stubs  config.Stubs
}

func newImages(cache string) *images {
	store := image.OpenStore(cache)
	return &images{store: store, feed: imagefeed.New(store)}
}

func (i *images) setOwn(ctx context.Context, own control.Images) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.own = own
	return i.publish(ctx)
}

func (i *images) addShared(ctx context.Context, shared imageset.Set) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.shared = i.shared.With(shared)
	return i.publish(ctx)
}

func (i *images) setStubs(ctx context.Context, stubs config.Stubs) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.stubs = stubs
	return i.publish(ctx)
}

// publish updates the feed, and protects the builds from pruning. The caller holds mu.
func (i *images) publish(ctx context.Context) error {
	builds := i.own.Built.With(i.shared)
	i.feed.SetImages(builds, i.own.Mirrors)
	stubs := slices.Clone(i.stubs)
	for _, build := range i.shared {
		stubs = append(stubs, config.Stub{Name: build.Name, Exempt: true, Built: true})
	}
	i.feed.SetStubs(stubs)
	return i.store.Hold(ctx, builds)
}

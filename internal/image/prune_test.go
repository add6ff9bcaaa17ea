package image

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/sys/filelock"
)

func TestPruneKeepsOnlyWhatIsHeld(t *testing.T) {
	cache := t.TempDir()
	builder, holder := OpenStore(cache), OpenStore(cache)
	buildAndUnpack := func(text string) (imageset.Image, string) {
		image := build(t, builder, config.Image{Dir: folder(t, map[string]string{"file": text})})
		unpacked := filepath.Join(UnpackedDir(cache), "0-0", UnpackedName(must(builder.Config(image.ID)).RootFS.DiffIDs))
		must(0, os.MkdirAll(unpacked, 0o700))
		must(0, os.WriteFile(unpacked+".lock", nil, 0o600))
		return image, unpacked
	}
	held, _ := buildAndUnpack("held")
	dropped, unpacked := buildAndUnpack("dropped")
	droppedID := must(v1.NewHash(dropped.ID))
	wantBytes := builder.Size(append(must(builder.Config(dropped.ID)).RootFS.DiffIDs, droppedID))
	must(0, holder.Hold(t.Context(), imageset.Set{held, held}))
	must(0, builder.lease.Close())

	var removed []string
	got := must(OpenStore(cache).Prune(t.Context(), func(paths []string) error {
		removed = paths
		return nil
	}))
	if want := (PruneResult{Bytes: wantBytes, Kept: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if !holder.isComplete(must(v1.NewHash(held.ID))) || holder.has(droppedID) {
		t.Error("the wrong image is left")
	}
	if !slices.Equal(removed, []string{unpacked, unpacked + ".lock"}) {
		t.Errorf("the unpacked folders to remove are %q", removed)
	}
}

// flockAsReleased locks a file of the cache as released versions of seatrial do.
func flockAsReleased(t *testing.T, cache, name string, how int) (*os.File, error) {
	file := must(os.OpenFile(filepath.Join(cache, "images/v1/locks", name), os.O_CREATE|os.O_RDWR, 0o600))
	t.Cleanup(func() { _ = file.Close() })
	return file, syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB)
}

func TestLeasesAreSharedWithReleasedVersions(t *testing.T) {
	store, images := storeWithApp(t)
	if _, err := flockAsReleased(t, store.cache, filepath.Base(store.lease.Name()), syscall.LOCK_SH); !errors.Is(err, syscall.EWOULDBLOCK) {
		t.Errorf("our lease looks expired: %v", err)
	}
	must(0, store.lease.Close())
	theirs := must(flockAsReleased(t, store.cache, "lease-1", syscall.LOCK_EX))
	must(theirs.WriteString(images[0].ID + "\n"))
	if got := must(OpenStore(store.cache).Prune(t.Context(), nil)); got != (PruneResult{Kept: 1}) {
		t.Errorf("their lease gave %+v", got)
	}
}

func TestTheStoresLockIsSharedWithReleasedVersions(t *testing.T) {
	store := OpenStore(t.TempDir())
	unlock := must(store.lock(t.Context(), storeLock, shared))
	if _, err := flockAsReleased(t, store.cache, "store", syscall.LOCK_EX); !errors.Is(err, syscall.EWOULDBLOCK) {
		t.Errorf("they could prune while we add: %v", err)
	}
	must(flockAsReleased(t, store.cache, "store", syscall.LOCK_SH))
	unlock()
	// With a context that has ended, the lock is tried once.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := store.lock(ctx, storeLock, func(ctx context.Context, open filelock.Opener) (*os.File, error) {
		cancel()
		return exclusive(ctx, open)
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("we could prune while they add: %v", err)
	}
}

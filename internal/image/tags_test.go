package image

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/project/config"
)

func imageWithText(t *testing.T, store *Store, text string) string {
	return build(t, store, config.Image{Dir: folder(t, map[string]string{"file": text})}).ID
}

func openTags(t *testing.T, store *Store, scope string) *Tags {
	tags := must(store.OpenTags(t.Context(), scope))
	t.Cleanup(tags.Close)
	return tags
}

func TestATagIsFoundInAnySpellingAndOnlyInItsScope(t *testing.T) {
	store := OpenStore(t.TempDir())
	first, second := imageWithText(t, store, "first"), imageWithText(t, store, "second")
	tags := openTags(t, store, "project")
	must(0, tags.Set(t.Context(), "app", first))
	must(0, tags.Set(t.Context(), "docker.io/library/app:latest", second))

	tags = openTags(t, OpenStore(store.cache), "project")
	for asked, want := range map[string]string{
		"app": second, "library/app:latest": second, second[7:19]: second, second[:19]: second, first: first, first[7:]: first,
		"app:v1": "", "example.com/app": "", "App": "", "": "",
	} {
		got, err := tags.Resolve(asked)
		if got != want || errors.Is(err, ErrNoSuchImage) != (want == "") {
			t.Errorf("%q: got %q, %v, want %q", asked, got, err, want)
		}
	}
	if got := openTags(t, store, "other").List(); len(got) != 0 {
		t.Errorf("another scope has %v", got)
	}
}

func TestAnImageIsListedWithoutANameUntilItHasOne(t *testing.T) {
	store := OpenStore(t.TempDir())
	id, tags := imageWithText(t, store, "text"), openTags(t, store, "project")
	for _, step := range [][2]string{{"", ""}, {"a.test/app:v1", "a.test/app:v1"}, {"", "a.test/app:v1"}} {
		must(0, tags.Set(t.Context(), step[0], id))
		if got := tags.List(); len(got) != 1 || got[0].Name != step[1] {
			t.Errorf("after setting %q: got %v", step[0], got)
		}
	}
	if err := tags.Set(t.Context(), "app", imageset.StubID); !errors.Is(err, ErrNoSuchImage) {
		t.Errorf("an image that the store lacks: got %v", err)
	}
}

func TestPruneKeepsATableOnlyWhileItIsOpen(t *testing.T) {
	store := OpenStore(t.TempDir())
	id := imageWithText(t, store, "text")
	holder, setter := openTags(t, store, "project"), openTags(t, store, "project")
	must(0, setter.Set(t.Context(), "app", id))
	setter.Close()
	must(0, store.lease.Close())

	if got := must(OpenStore(store.cache).Prune(t.Context(), nil)); got != (PruneResult{Kept: 1}) || must(holder.Resolve("app")) != id {
		t.Errorf("while it is open: got %+v", got)
	}
	holder.Close()
	got := must(OpenStore(store.cache).Prune(t.Context(), nil))
	if left := glob(store.dir, "tags/*", "locks/tags-*", "blobs/*/*"); got.Kept != 0 || len(left) != 0 {
		t.Errorf("once it is closed: got %+v, and %q are left", got, left)
	}
}

func TestASavedArchiveIsReadInBothFormats(t *testing.T) {
	store := OpenStore(t.TempDir())
	named, unnamed := imageWithText(t, store, "named"), imageWithText(t, store, "unnamed")
	want := imageset.Set{{Name: "docker.io/library/app:v1", ID: named}, {Name: "a.test/app:v2", ID: named}, {ID: unnamed}}
	var tags []Tag
	for _, image := range append(want, want[0]) {
		tags = append(tags, Tag{Name: image.Name, ID: image.ID})
	}
	file := must(os.Create(filepath.Join(t.TempDir(), "images.tar")))
	must(0, errors.Join(store.Save(file, tags), file.Close()))

	if got := must(OpenStore(t.TempDir()).ImportArchive(t.Context(), file.Name())); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	theirs := must(tarball.ImageFromPath(file.Name(), new(must(name.NewTag("app:v1")))))
	if err := validate.Image(theirs); err != nil || must(theirs.ConfigName()).String() != named {
		t.Errorf("go-containerregistry reads %s: %v", must(theirs.ConfigName()), err)
	}
	open, done, err := store.openArchive(t.Context(), file.Name())
	must(0, err)
	defer done()
	var got imageset.Set
	for _, entry := range must(native.ociImages(open)) {
		imported := must(OpenStore(t.TempDir()).importImage(t.Context(), must(entry.load())))
		got = append(got, imageset.Image{Name: entry.fullNames()[0], ID: imported.id.String()})
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("as an OCI layout: got %v, want %v", got, want)
	}
}

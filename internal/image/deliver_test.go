package image

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/project/config"
)

// fakeCtr stands for ctr on a node. It records its calls, and the archive that it imports.
type fakeCtr struct {
	listed  string
	failure error
	calls   []string
	archive []byte
}

func (f *fakeCtr) run(_ context.Context, stdin io.Reader, args ...string) (string, error) {
	f.calls = append(f.calls, strings.Join(args, " "))
	if stdin != nil {
		f.archive = must(io.ReadAll(stdin))
	}
	return f.listed, f.failure
}

func storeWithApp(t *testing.T) (*Store, imageset.Set) {
	store := OpenStore(t.TempDir())
	return store, imageset.Set{build(t, store, config.Image{Name: "example.com/team/app", Dir: folder(t, map[string]string{"a": "one"})})}
}

// recordDetails returns a sink that keeps what each step says at its end.
func recordDetails(details *[]string) event.Sink {
	return func(e event.Event) {
		if finished, ok := e.(event.StepFinished); ok {
			*details = append(*details, finished.Detail)
		}
	}
}

func TestLoadImportsOnlyWhereAnImageIsMissing(t *testing.T) {
	store, images := storeWithApp(t)
	ref := "example.com/team/app:seatrial-" + images[0].ID[7:19]
	lacking, having := &fakeCtr{listed: ref + "0\n"}, &fakeCtr{listed: "other\n" + ref + "\n"}
	nodes := []Node{{Ctr: lacking.run, ImportFlags: []string{"--local"}}, {Ctr: having.run, Dedicated: true}}
	var details []string
	loaded := must(store.Load(t.Context(), images, nodes, recordDetails(&details)))
	if loaded[0].Ref != ref || images[0].Ref != "" {
		t.Errorf("got %+v from %+v", loaded, images)
	}
	if want := []string{"images list --quiet", "images import --local -"}; !slices.Equal(lacking.calls, want) {
		t.Errorf("the node without the image ran %q", lacking.calls)
	}
	tag := "images tag --force " + ref + " example.com/team/app:latest"
	if !slices.Equal(having.calls, []string{"images list --quiet", tag}) {
		t.Errorf("the node with the image ran %q", having.calls)
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(lacking.archive)), nil }
	imported := must(tarball.Image(open, new(must(name.NewTag(ref)))))
	if err := validate.Image(imported); err != nil || idOf(imported) != images[0].ID {
		t.Errorf("the archive has the image %s: %v", idOf(imported), err)
	}
	must(store.Load(t.Context(), images, nodes[1:], recordDetails(&details)))
	if !slices.Equal(details, []string{"into 1 of 2 nodes", "already there"}) {
		t.Errorf("the steps say %q", details)
	}
}

func TestLoadNamesTheNodeThatFails(t *testing.T) {
	store, images := storeWithApp(t)
	broken := &fakeCtr{failure: errors.New("no containerd")}
	_, err := store.Load(t.Context(), images, []Node{{Name: "worker", Ctr: broken.run}}, event.Discard)
	if err == nil || err.Error() != "cannot load the image example.com/team/app into the node worker: no containerd" {
		t.Errorf("got %v", err)
	}
}

func TestPushSendsAnImageOnce(t *testing.T) {
	r := startRegistry(t)
	store, images := storeWithApp(t)
	ref := r.host + "/dev/app:seatrial-" + images[0].ID[7:19]
	var details []string
	for range 2 {
		if pushed := must(store.Push(t.Context(), images, r.host+"/dev/", recordDetails(&details))); pushed[0].Ref != ref {
			t.Errorf("got %s, want %s", pushed[0].Ref, ref)
		}
	}
	got := idOf(must(remote.Image(must(name.NewTag(ref)))))
	if got != images[0].ID || !slices.Equal(details, []string{ref, "already there"}) {
		t.Errorf("the registry has %s, and the steps say %q", got, details)
	}
	r.before(func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(http.StatusForbidden)
		return true
	})
	_, err := store.Push(t.Context(), images, r.host, event.Discard)
	if err == nil || !strings.HasSuffix(err.Error(), "run `docker login "+r.host+"`") {
		t.Errorf("a refusal gave %v", err)
	}
}

package imagefeed

import (
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/image"
)

func TestAnImagesReferenceHasADigestAndCanBePulled(t *testing.T) {
	feed, client := serve(t)
	tag, id := publish(t)
	parsed, err := name.ParseReference(tag)
	must(t, err)
	manifest, err := remote.Head(parsed)
	must(t, err)
	pulled := strings.TrimSuffix(tag, ":v1") + "@" + manifest.Digest.String()
	feed.SetImages(imageset.Set{{Name: "operator", ID: id}}, nil)
	for _, c := range [][2]string{
		{tag, pulled},
		{tag + "@" + manifest.Digest.String(), pulled},
		{"operator:dev", "docker.io/library/operator@" + id},
	} {
		for _, asked := range c {
			found, err := client.Pull(t.Context(), image.Pull{Name: asked})
			must(t, err)
			if got := found.Reference(asked); got != c[1] || found.ID != id {
				t.Errorf("%s: got %s with the id %s, want %s", asked, got, found.ID, c[1])
			}
		}
	}
	if got := stubImage.Reference("redis"); got != imageset.StubID {
		t.Errorf("a stub: got %s", got)
	}
}

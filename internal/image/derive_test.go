package image

import (
	"slices"
	"testing"

	"github.com/seatrial/seatrial/internal/project/config"
)

func TestOneImageIsBuiltAfterOnlyItsBases(t *testing.T) {
	all := []config.Image{
		{Name: "root", Base: "last"}, {Name: "other"}, {Name: "middle", Base: "root:v1"}, {Name: "top", Base: "middle"}, {Name: "last"},
	}
	var got []string
	for _, spec := range withBases(all, all[3]) {
		got = append(got, spec.Name)
	}
	if want := []string{"root", "middle", "top"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

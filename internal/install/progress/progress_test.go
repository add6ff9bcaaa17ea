package progress

import (
	"slices"
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/install/manifest"
)

func TestWarningsAreGivenOnce(t *testing.T) {
	var got []string
	r := NewReporter(func(e event.Event) { got = append(got, e.(event.Warning).Text) }, "install app")
	a, b := manifest.NamespaceRef("a").Object(), manifest.NamespaceRef("b").Object()
	for _, object := range []manifest.Object{a, b, a} {
		r.Warn(object, "it is %s", "odd")
		r.ServerWarning(object, "deprecated")
	}
	if want := []string{"Namespace a: it is odd", "Namespace a: deprecated", "Namespace b: it is odd"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

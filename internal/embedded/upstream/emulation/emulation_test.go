package emulation

import (
	"strings"
	"testing"

	semantic "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/util/compatibility"
	"k8s.io/apiserver/pkg/util/feature"
	base "k8s.io/component-base/compatibility"

	"github.com/seatrial/seatrial/internal/version"
)

func TestTheRangeIsUpstreams(t *testing.T) {
	minors := version.EmbeddedMinors()
	want := strings.ReplaceAll(minors[0]+".."+minors[len(minors)-1]+"(", "v", "")
	if got := compatibility.DefaultBuildEffectiveVersion().AllowedEmulationVersionRange(); !strings.HasPrefix(got, want) {
		t.Errorf("upstream emulates %s, and we offer %q", got, minors)
	}
}

func TestComponentsAndGatesTakeTheVersion(t *testing.T) {
	registry := compatibility.DefaultComponentGlobalsRegistry
	for _, minor := range version.EmbeddedMinors() {
		if err := Set(minor + ".5"); err != nil {
			t.Fatal(err)
		}
		// This follows the parsing of a component's flags.
		if err := registry.Set(); err != nil {
			t.Fatal(err)
		}
		if got := feature.DefaultMutableFeatureGate.EmulationVersion(); !got.EqualTo(semantic.MustParse(minor)) {
			t.Errorf("the gates of %s are those of %s", minor, got)
		}
		info := registry.EffectiveVersionFor(base.DefaultKubeComponent).Info()
		if info.GitVersion != minor+".5" || "v"+info.Major+"."+info.Minor != minor || info.EmulationMinor != info.Minor {
			t.Errorf("%s reports %#v", minor, info)
		}
	}
	if err := Set("v1.20"); err == nil {
		t.Error("a version that cannot be emulated gives no error")
	}
}

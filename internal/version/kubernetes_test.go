package version

import (
	"errors"
	"slices"
	"testing"

	semantic "k8s.io/apimachinery/pkg/util/version"
)

func TestParseKubernetes(t *testing.T) {
	for text, want := range map[string]string{"1.35": "v1.35", "v1.35": "v1.35", "1.35.2": "v1.35.2", "1.30": "v1.30", "v1.9.0": "v1.9.0"} {
		if got, err := ParseKubernetes(text); got != want || err != nil {
			t.Errorf("%q gives %q, %v; want %q", text, got, err, want)
		}
	}
	invalid := []string{"", "1", "35", "2.0", "vv1.35", "1.35.", "1.035", "1.35.x", "1.35.0-rc.1", "latest", "1.35\n", "1.99999"}
	for _, text := range invalid {
		if got, err := ParseKubernetes(text); err == nil {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestTheRangeFollowsTheLinkedKubernetes(t *testing.T) {
	binary := semantic.MustParseSemantic("v1.42.3")
	if got := minorsOf(binary); !slices.Equal(got, []string{"v1.39", "v1.40", "v1.41", "v1.42"}) {
		t.Errorf("the minor versions are %q", got)
	}
	for wanted, want := range map[string]string{
		"1.42": "v1.42.3", "v1.42.1": "v1.42.1", "1.40": "v1.40.0", "v1.39": "v1.39.0", "1.39.7": "v1.39.7",
		"1.43":   "Kubernetes v1.43 is too new: this seatrial runs v1.39 to v1.42",
		"1.38.9": "Kubernetes v1.38.9 is too old: this seatrial runs v1.39 to v1.42",
		"1.4":    "Kubernetes v1.4 is too old: this seatrial runs v1.39 to v1.42",
		"new":    `"new" is not a version of Kubernetes, such as 1.35 or v1.35.2`,
	} {
		got, err := emulatedBy(binary, wanted)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", wanted, got, want)
		}
		if old := wanted == "1.38.9" || wanted == "1.4"; errors.Is(err, ErrTooOld) != old {
			t.Errorf("%s gives the error %v", wanted, err)
		}
	}
}

package version

import "testing"

func TestAReleaseNamesItself(t *testing.T) {
	if got := Seatrial(); got != "devel" {
		t.Errorf("a build without a version is %q", got)
	}
	release = "v1.2.3"
	defer func() { release = "" }()
	if got := Seatrial(); got != "v1.2.3" {
		t.Errorf("a release is %q", got)
	}
}

func TestAModuleThatIsNotLinkedIsUnknown(t *testing.T) {
	if got := Kubernetes(); got != "unknown" {
		t.Errorf("got %q; this package must not link Kubernetes", got)
	}
}

package chainsaw_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/suite/chainsaw"
)

// review makes a test of each manifest, and returns the warnings about them.
func review(t *testing.T, verbose bool, manifests ...string) ([]string, error) {
	t.Helper()
	root := t.TempDir()
	for i, manifest := range manifests {
		dir := filepath.Join(root, fmt.Sprintf("t%03d", i))
		if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, "01-a.yaml"), []byte(manifest), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	loaded, err := chainsaw.Load(&config.Config{}, config.Suite{Name: "tests", Chainsaw: root}, chainsaw.Flags{})
	if err != nil || len(loaded.Tests()) != len(manifests) {
		t.Fatalf("got %+v, %v", loaded, err)
	}
	var warnings []string
	err = chainsaw.Review([]suite.Suite{loaded}, func(e event.Event) { warnings = append(warnings, e.(event.Warning).Text) }, verbose)
	return warnings, err
}

func TestACommonWarningDoesNotBuryARareOne(t *testing.T) {
	var manifests []string
	for i := range 100 {
		manifests = append(manifests, fmt.Sprintf("{apiVersion: v1, kind: Pod, k%d: a, k%[1]d: b}", i))
	}
	manifests = append(manifests, "items: [{apiVersion: v1, kind: Pod}]", "kind: Pod")
	warnings, err := review(t, false, manifests...)
	want := []string{`the test "t101" will fail: `, `the key "k0"`, `the key "k1"`, `the key "k2"`, `this has "items"`, "and 97 more"}
	if err != nil || len(warnings) != len(want) {
		t.Fatalf("got %q, %v", warnings, err)
	}
	for i := range want {
		if !strings.HasPrefix(warnings[i], want[i]) {
			t.Errorf("got %q, want %q", warnings[i], want[i])
		}
	}
	if warnings, err := review(t, true, manifests...); err != nil || len(warnings) != len(manifests) {
		t.Errorf("when verbose, got %d warnings and %v", len(warnings), err)
	}
}

func TestFaultsAreAnErrorWhenNoTestCanPass(t *testing.T) {
	_, err := review(t, false, "kind: Pod", "a:\n\tb: 1")
	if _, isInput := errors.AsType[*input.Error](err); !isInput || len(input.Split(err)) != 2 {
		t.Errorf("got %v", err)
	}
}

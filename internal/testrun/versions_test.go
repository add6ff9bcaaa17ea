package testrun

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/suite"
)

func wantByVersion(t *testing.T, results []event.Result, want ...string) {
	t.Helper()
	var got []string
	for _, result := range results {
		got = append(got, fmt.Sprint(result.Kubernetes, " ", result.Name, " ", result.Verdict))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got the results %q, want %q", got, want)
	}
}

func TestAVersionThatCannotStartDoesNotStopTheOthers(t *testing.T) {
	f := newFixture(t)
	f.options.Kubernetes = []string{"v1.34", brokenVersion, "v1.36", "v1.34"}
	outcome, err := f.run("fake-versions", `{name: a, run: fake pass}`)
	if failed, ok := errors.AsType[*event.VersionError](err); !ok || failed.Kubernetes != brokenVersion {
		t.Errorf("got %v", err)
	}
	f.wantCalls([]string{"review", "converge", "close"},
		"review 1 suites", "review 1 suites", "review 1 suites", "converge", "close", "converge", "close")
	want := []string{"v1.34 a passed", "v1.13 a skipped", "v1.36 a passed"}
	wantByVersion(t, outcome.Results, want...)
	wantByVersion(t, outcome.Reports[suite.ReportFile{Format: "JSON", Name: "fake"}], want...)
	if !slices.Equal(outcome.Kubernetes, f.options.Kubernetes[:3]) || !slices.Equal(f.check.earlier, []int{0, 1}) {
		t.Errorf("the versions are %q, and the checks got %v earlier profiles", outcome.Kubernetes, f.check.earlier)
	}
}

func TestLaterVersionsAreSkippedOnlyByFailFastOrAnInterrupt(t *testing.T) {
	for _, c := range []struct {
		command  string
		failFast bool
		err      error
		want     []string
	}{
		{"fail", false, nil, []string{"v1.34 a failed", "v1.35 a failed"}},
		{"fail", true, nil, []string{"v1.34 a failed", "v1.35 a skipped"}},
		{"interrupt", false, context.Canceled, []string{"v1.34 a passed", "v1.35 a skipped"}},
	} {
		f := newFixture(t)
		f.options.Kubernetes, f.options.FailFast = []string{"v1.34", "v1.35"}, &c.failFast
		outcome, err := f.run("fake-versions", "{name: a, run: fake "+c.command+"}")
		if !errors.Is(err, c.err) {
			t.Errorf("%s: got %v", c.command, err)
		}
		wantByVersion(t, outcome.Results, c.want...)
	}
}

func TestAProviderWithOneVersionRefusesSeveral(t *testing.T) {
	f := newFixture(t)
	f.options.Kubernetes = []string{"v1.34", "v1.35"}
	if _, err := f.run("fake", `{name: a, run: fake pass}`); !strings.Contains(fmt.Sprint(err), "can name only one version") {
		t.Errorf("got %v", err)
	}
	f.wantCalls(everyCall)
}

func TestDenialsOnAnyVersionAreKept(t *testing.T) {
	got := mergePermissions(
		[]event.Permissions{{Name: "a", Denied: []string{"x", "y"}, Unused: []string{"1", "2"}}, {Name: "b", Denied: []string{"z"}}},
		[]event.Permissions{{Name: "a", IsUser: true}, {Name: "a", Denied: []string{"y"}, Unused: []string{"2"}}})
	want := []event.Permissions{
		{Name: "a", Denied: []string{"x", "y"}, Unused: []string{"2"}}, {Name: "b", Denied: []string{"z"}}, {Name: "a", IsUser: true},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

package state_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/state"
)

func newHome(t *testing.T) state.Home {
	t.Setenv("SEATRIAL_HOME", t.TempDir())
	home, err := state.FindHome()
	must(t, err)
	return home
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFindHome(t *testing.T) {
	root := t.TempDir()
	for _, c := range []struct{ own, xdgState, xdgCache, state, cache string }{
		{own: root + "/own", xdgState: root + "/s", state: "own/state", cache: "own/cache"},
		{xdgState: root + "/s", xdgCache: root + "/c", state: "s/seatrial", cache: "c/seatrial"},
		{xdgState: "relative", state: ".local/state/seatrial", cache: ".cache/seatrial"},
	} {
		t.Setenv("HOME", root)
		t.Setenv("SEATRIAL_HOME", c.own)
		t.Setenv("XDG_STATE_HOME", c.xdgState)
		t.Setenv("XDG_CACHE_HOME", c.xdgCache)
		home, err := state.FindHome()
		must(t, err)
		if home.State != filepath.Join(root, c.state) || home.Cache != filepath.Join(root, c.cache) {
			t.Errorf("%+v: the home is %+v", c, home)
		}
	}
}

func TestFindHomeClosesFoldersThatOthersCanRead(t *testing.T) {
	environments := filepath.Dir(newHome(t).EnvironmentDir("/p"))
	must(t, os.MkdirAll(environments, 0o700))
	must(t, os.Chmod(environments, 0o755))
	_, err := state.FindHome()
	must(t, err)
	if info, err := os.Stat(environments); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the folder is %v, %v", info, err)
	}
}

// Environments of earlier releases are found by this name.
func TestAnEnvironmentsFolderIsNamedByItsProject(t *testing.T) {
	const want = "/state/environments/6857fbc195930d49"
	if got := (state.Home{State: "/state"}).EnvironmentDir("/src/operator"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRead(t *testing.T) {
	dir := t.TempDir()
	if got, err := state.Read(dir); err != nil || got.Project != "" || state.IsSaved(dir) {
		t.Errorf("an empty folder gives %+v, %v", got, err)
	}
	must(t, state.State{Project: "/p", Components: []state.Component{{Name: "b"}, {Name: "a"}}}.Save(dir))
	if got, err := state.Read(dir); err != nil || got.Format != 1 || !slices.Equal(got.ComponentNames(), []string{"b", "a"}) {
		t.Errorf("a saved state gives %+v, %v", got, err)
	}
	for content, want := range map[string]string{
		`{"format": 2, "project": {}}`:               "was written by a newer seatrial (format 2, and this one knows 1)",
		`{"format": 1, "project": "/p", "users": 7}`: "is damaged",
		`{"format": 1, "project": "/p"`:              "is damaged",
	} {
		must(t, os.WriteFile(filepath.Join(dir, "state.json"), []byte(content), 0o600))
		got, err := state.Read(dir)
		if err == nil || !strings.Contains(err.Error(), want) || got.Project != "" {
			t.Errorf("%s gives %+v, %v; want nothing and %q", content, got, err, want)
		}
	}
}

func TestLockExcludesOnlyTheSameProject(t *testing.T) {
	home := newHome(t)
	noWait := func() { t.Error("a free lock was waited for") }
	first, err := home.Lock(t.Context(), "/a", noWait)
	must(t, err)
	other, err := home.Lock(t.Context(), "/b", noWait)
	must(t, err)
	other.Unlock()

	ctx, giveUp := context.WithCancel(t.Context())
	if _, err := home.Lock(ctx, "/a", giveUp); !errors.Is(err, context.Canceled) {
		t.Errorf("a held lock gave %v", err)
	}
	if !home.HasEnvironment("/a") {
		t.Error("an environment that is about to be made does not count")
	}
	first.Unlock()
	if home.HasEnvironment("/a") {
		t.Error("the lock's file is left, although there is no folder")
	}
}

func TestOnlyEnvironmentsWhoseOwnerIsGoneAreAbandoned(t *testing.T) {
	home := newHome(t)
	ofProject := func(project string) string {
		lock, err := home.Lock(t.Context(), project, func() {})
		must(t, err)
		defer lock.Unlock()
		must(t, state.MakeDir(home.EnvironmentDir(project)))
		return home.EnvironmentDir(project)
	}
	owned := func(owner *state.Owner, err error) *state.Owner {
		must(t, err)
		t.Cleanup(owner.Release)
		return owner
	}
	ofProject("/persistent")
	owned(home.Own(ofProject("/watched")))
	owned(home.NewThrowaway(t.Context()))
	killedWatch := owned(home.Own(ofProject("/killed")))
	killedWatch.Release()
	killedRun := owned(home.NewThrowaway(t.Context()))
	killedRun.Release()
	disowned := owned(home.Own(ofProject("/disowned")))
	if !state.Disown(disowned.Dir()) || disowned.StillOwns() {
		t.Error("the owner was not removed")
	}
	disowned.Release()
	incomplete := filepath.Join(home.State, "throwaway", "z")
	must(t, state.MakeDir(incomplete))

	var got []state.Abandoned
	home.ForEachAbandoned(t.Context(), func(abandoned state.Abandoned) { got = append(got, abandoned) })
	want := []state.Abandoned{{Dir: killedRun.Dir()}, {Dir: incomplete, Incomplete: true}, {Dir: killedWatch.Dir()}}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestScratchFoldersGoOnlyWhenNoCommandIsLeft(t *testing.T) {
	home, dir := newHome(t), t.TempDir()
	markInUse := func() func() {
		release, err := home.MarkInUse(dir)
		must(t, err)
		return release
	}
	releaseFirst := markInUse()
	scratch, err := state.MakeScratch(dir)
	must(t, err)
	markInUse()()
	if !state.Exists(scratch) {
		t.Fatal("a second command removed the first's scratch folder")
	}
	releaseFirst()
	markInUse()()
	if state.Exists(scratch) {
		t.Error("the scratch folder of a command that has gone is left")
	}
}

func TestRunDirKeepsTheTenNewestRuns(t *testing.T) {
	home := newHome(t)
	for _, name := range strings.Split("abcdefghijkl", "") {
		must(t, state.MakeDir(filepath.Join(home.RunsDir(), name)))
	}
	home.RunDir()
	entries, err := os.ReadDir(home.RunsDir())
	must(t, err)
	if len(entries) != 10 || entries[0].Name() != "c" {
		t.Errorf("left: %v", entries)
	}
}

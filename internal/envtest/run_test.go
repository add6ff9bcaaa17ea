package envtest

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

// leave is a server that is killed, and so leaves a folder with that name.
func leave(t *testing.T, server, name string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), name)
	check(t, os.MkdirAll(filepath.Join(dir, "member"), 0o700))
	joined := JoinRun(server, dir)
	if joined.HasEnded() {
		t.Error("the run has ended already")
	}
	joined.Fail(errors.New("unknown flag"))
	check(t, joined.file.Close())
	return dir
}

func begin(t *testing.T, cache string) *Run {
	t.Helper()
	run, err := BeginRun(cache)
	check(t, err)
	t.Setenv(runVariable, run.file.Name())
	return run
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestARunRemovesOnlyTheFoldersThatEnvtestMade(t *testing.T) {
	run := begin(t, t.TempDir())
	temporary, named := leave(t, "etcd", "k8s_test_framework_1"), leave(t, "kube-apiserver", "certs")
	want := Summary{EtcdStarted: true, APIServerStarted: true, Failures: []string{"unknown flag"}}
	if got := run.End(); !reflect.DeepEqual(got, want) {
		t.Errorf("the summary is %+v", got)
	}
	if exists(temporary) || !exists(named) {
		t.Errorf("envtest's folder exists: %t; the suite's: %t", exists(temporary), exists(named))
	}
	if late := JoinRun("etcd", named); late != nil || late.HasEnded() {
		t.Error("a server that starts after the run is bound to it")
	}
}

func TestTheNextRunClearsUpAfterAKilledOneOnly(t *testing.T) {
	cache := t.TempDir()
	live := begin(t, cache)
	inUse := leave(t, "etcd", "k8s_test_framework_1")
	killed := begin(t, cache)
	abandoned := leave(t, "etcd", "k8s_test_framework_2")
	check(t, killed.file.Close())
	begin(t, cache).End()
	if !exists(inUse) || exists(abandoned) || exists(killed.file.Name()) {
		t.Errorf("in use: %t; abandoned: %t; the killed run: %t", exists(inUse), exists(abandoned), exists(killed.file.Name()))
	}
	live.End()
}

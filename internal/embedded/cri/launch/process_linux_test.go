package launch

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestFindProgramTakesTheFirstExecutableFileOnThePath(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, mode := range map[string]os.FileMode{"folder/app/x": 0o755, "plain/app": 0o644, "first/app": 0o700, "second/app": 0o755} {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, nil, mode); err != nil {
			t.Fatal(err)
		}
	}
	env := [][]byte{[]byte("GOPATH=second"), []byte("PATH=missing:folder:plain:first:second")}
	for name, want := range map[string]string{"app": "first/app", "./elsewhere": "./elsewhere"} {
		if got, err := (Process{Args: []string{name}, Env: env}).findProgram(); err != nil || got != want {
			t.Errorf("%s: got %q, %v, want %q", name, got, err, want)
		}
	}
	_, err := Process{Args: []string{"other"}, Env: env}.findProgram()
	if want := `exec: "other": executable file not found in $PATH`; fmt.Sprint(err) != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestAMissingInterpreterIsToldFromAMissingProgram(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("script", nil, 0o755); err != nil {
		t.Fatal(err)
	}
	for program, want := range map[string]string{
		"script":  `exec: "script": the image lacks its interpreter or dynamic loader: no such file or directory`,
		"missing": `exec: "missing": no such file or directory`,
	} {
		if got := explainExec(program, syscall.ENOENT).Error(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOnlyAnIDThatTheClusterLacksIsNested(t *testing.T) {
	for _, c := range []struct {
		process Process
		want    bool
	}{
		{Process{SingleID: true}, false},
		{Process{SingleID: true, UID: 1000}, true},
		{Process{SingleID: true, GID: 1000}, true},
		{Process{UID: 1000, GID: 1000}, false},
		{Process{UserMap: []syscall.SysProcIDMap{{Size: 1}}}, true},
	} {
		if got := c.process.Nested(); got != c.want {
			t.Errorf("%+v: got %t", c.process, got)
		}
	}
}

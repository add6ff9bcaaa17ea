package reexec_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/seatrial/seatrial/internal/api/errcode"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

// As a child, the test's binary does what its name says.
func TestMain(m *testing.M) {
	name, isChild := reexec.ChildName()
	if !isChild {
		m.Run()
		return
	}
	parent, err := reexec.Parent()
	if err != nil {
		panic(err)
	}
	switch name {
	case "read":
		var prefix string
		_ = parent.Receive(&prefix)
		content, _ := io.ReadAll(reexec.Inherited(0))
		_ = parent.Send(prefix + string(content))
	case "refuse":
		parent.Fail(fmt.Errorf("starting: %w", errcode.Setting("nodes", errors.New("too many"))))
	case "lose a child":
		parent.Fail(fmt.Errorf("node: %w", reexec.ErrGone))
	}
}

func start(t *testing.T, name string, files ...*os.File) *reexec.Link {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := reexec.Command(self, name)
	cmd.Stdout, cmd.Stderr = nil, nil
	link, err := reexec.Start(cmd, files...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		link.Close()
		_ = cmd.Wait()
	})
	return link
}

func TestAChildGetsMessagesAndFiles(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	_, _ = writer.WriteString("file")
	_ = writer.Close()
	link := start(t, "read", reader)
	if err := link.Send("message and "); err != nil {
		t.Fatal(err)
	}
	var answer string
	if err := link.Receive(&answer); err != nil || answer != "message and file" {
		t.Errorf("the answer is %q, %v", answer, err)
	}
	if err := link.Receive(nil); !errors.Is(err, reexec.ErrGone) {
		t.Errorf("after the child's exit, Receive returns %v", err)
	}
}

func TestAChildsErrorKeepsItsCode(t *testing.T) {
	for name, want := range map[string]errcode.Error{
		"refuse":       {Code: errcode.InvalidSetting, Key: "nodes", Message: "too many"},
		"lose a child": {Code: errcode.ProcessExited, Message: "node: the process exited"},
	} {
		err := start(t, name).Receive(nil)
		if got := errcode.From(err); *got != want {
			t.Errorf("%s: got %#v, want %#v", name, *got, want)
		}
		if errors.Is(err, reexec.ErrGone) {
			t.Errorf("%s: the child itself is taken to have exited", name)
		}
	}
}

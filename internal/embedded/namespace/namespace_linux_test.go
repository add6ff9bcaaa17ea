//go:build !quick

package namespace_test

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/seatrial/seatrial/internal/embedded/namespace"
)

const insideVariable = "SEATRIAL_TEST_IN_USER_NAMESPACE"

func TestWorkStaysInItsNamespace(t *testing.T) {
	if os.Getenv(insideVariable) == "" {
		runInUserNamespace(t)
		return
	}
	before, _ := os.Hostname()
	uts, err := namespace.New("uts")
	if err != nil {
		t.Fatal(err)
	}
	// A nil entry is skipped.
	files := []*os.File{nil, uts}
	if err := namespace.Within(files, func() error { return syscall.Sethostname([]byte("inner")) }); err != nil {
		t.Fatal(err)
	}
	var inside string
	err = namespace.Within(files, func() error {
		var err error
		inside, err = os.Hostname()
		return err
	})
	if outside, _ := os.Hostname(); err != nil || inside != "inner" || outside != before {
		t.Errorf("the host name is %q inside and %q outside, which was %q; %v", inside, outside, before, err)
	}
}

// runInUserNamespace runs the test again where it may make namespaces, and cannot change the machine's.
func runInUserNamespace(t *testing.T) {
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), insideVariable+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWUTS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

package cri

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/sys/unix"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/seatrial/seatrial/internal/embedded/cri/launch"
	"github.com/seatrial/seatrial/internal/embedded/imagefeed"
)

type securityContext = cri.LinuxContainerSecurityContext

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func containerOf(image v1.Config, config *cri.ContainerConfig) *container {
	c := newContainer(&sandbox{id: "pod"}, config)
	c.image = &imagefeed.Image{Config: image}
	return c
}

func withSecurity(security *securityContext) *cri.ContainerConfig {
	return &cri.ContainerConfig{Linux: &cri.LinuxContainerConfig{SecurityContext: security}}
}

func TestCommand(t *testing.T) {
	image := v1.Config{Entrypoint: []string{"entrypoint"}, Cmd: []string{"cmd"}}
	for want, config := range map[string]*cri.ContainerConfig{
		"entrypoint cmd":  {},
		"entrypoint args": {Args: []string{"args"}},
		"command":         {Command: []string{"command"}},
		"command args":    {Command: []string{"command"}, Args: []string{"args"}},
	} {
		if got := strings.Join(containerOf(image, config).command(), " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAContainerThatCannotRunIsRefused(t *testing.T) {
	localhost := withSecurity(&securityContext{Seccomp: &cri.SecurityProfile{ProfileType: cri.SecurityProfile_Localhost}})
	localhost.Command = []string{"app"}
	for want, config := range map[string]*cri.ContainerConfig{"no command specified": {}, "no Localhost seccomp profiles": localhost} {
		if _, err := containerOf(v1.Config{}, config).processSpec(false); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestThePodsVariablesOverrideTheImagesAndTheDefaults(t *testing.T) {
	c := containerOf(v1.Config{Env: []string{"A=image", "PATH=/app", "B=image"}}, &cri.ContainerConfig{
		Tty:  true,
		Envs: []*cri.KeyValue{{Key: "C", Value: []byte("x=\xff")}, {Key: "A", Value: []byte("pod")}},
	})
	got := string(bytes.Join(c.environment("web-0", "/root"), []byte(" ")))
	if want := "PATH=/app HOSTNAME=web-0 HOME=/root TERM=xterm A=pod B=image C=x=\xff"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAccount(t *testing.T) {
	root := t.TempDir()
	must(t, os.Mkdir(root+"/etc", 0o755))
	must(t, os.WriteFile(root+"/users", []byte("root:x:0:0::/root:\napp:x:1000:1001::/home/app:\n"), 0o644))
	must(t, os.Symlink("/users", root+"/etc/passwd")) // It must be followed inside the image.
	must(t, os.WriteFile(root+"/etc/group", []byte("app:x:1001:\nstaff:x:50:app\nmail:x:8:\n"), 0o644))
	id := func(value int64) *cri.Int64Value { return &cri.Int64Value{Value: value} }
	for _, c := range []struct {
		imageUser string
		security  *securityContext
		want      string
	}{
		{"", nil, "0:0 [0] /root"},
		{"app", nil, "1000:1001 [50 1001] /home/app"},
		{"app:mail", nil, "1000:8 [8 50] /home/app"},
		{"app:mail", &securityContext{RunAsUser: id(0)}, "0:0 [0] /root"},
		{"", &securityContext{RunAsUser: id(7)}, "7:0 [0] /"},
		{"app:mail", &securityContext{RunAsGroup: id(3), SupplementalGroups: []int64{50, 9}}, "1000:3 [3 9 50] /home/app"},
		{"app", &securityContext{SupplementalGroupsPolicy: cri.SupplementalGroupsPolicy_Strict}, "1000:1001 [1001] /home/app"},
	} {
		account, err := containerOf(v1.Config{User: c.imageUser}, withSecurity(c.security)).account(root)
		must(t, err)
		if got := fmt.Sprintf("%d:%d %v %s", account.Uid, account.Gid, account.Sgids, account.Home); got != c.want {
			t.Errorf("%q with %v: got %s, want %s", c.imageUser, c.security, got, c.want)
		}
	}
	for imageUser, want := range map[string]string{"nobody": `finding user "nobody"`, "app:none": `finding group "none"`} {
		if _, err := containerOf(v1.Config{User: imageUser}, nil).account(root); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", imageUser, err, want)
		}
	}
}

func TestCapabilities(t *testing.T) {
	const dockers = 0xa80425fb // CapEff of a container in Docker
	for _, c := range []struct {
		add, drop  string
		privileged bool
		want       uint64
	}{
		{want: dockers},
		{add: "NET_ADMIN UNKNOWN", drop: "cap_chown", want: dockers&^(1<<unix.CAP_CHOWN) | 1<<unix.CAP_NET_ADMIN},
		{add: "NET_BIND_SERVICE", drop: "ALL", want: 1 << unix.CAP_NET_BIND_SERVICE},
		{add: "ALL", drop: "KILL", want: allCapabilities &^ (1 << unix.CAP_KILL)},
		{drop: "ALL", privileged: true, want: allCapabilities},
	} {
		asked := &cri.Capability{AddCapabilities: strings.Fields(c.add), DropCapabilities: strings.Fields(c.drop)}
		if got := capabilities(&securityContext{Privileged: c.privileged, Capabilities: asked}); got != c.want {
			t.Errorf("add %q, drop %q: got %#x, want %#x", c.add, c.drop, got, c.want)
		}
	}
}

func TestStopSignal(t *testing.T) {
	for name, want := range map[string]syscall.Signal{
		"": syscall.SIGTERM, "SIGQUIT": syscall.SIGQUIT, "int": syscall.SIGINT, "9": syscall.SIGKILL, "nonsense": syscall.SIGTERM,
	} {
		if got := containerOf(v1.Config{StopSignal: name}, nil).stopSignal(); got != want {
			t.Errorf("%q: got %v, want %v", name, got, want)
		}
	}
	pod := &cri.ContainerConfig{StopSignal: cri.Signal_SIGNAL_SIGUSR1}
	if got := containerOf(v1.Config{StopSignal: "SIGQUIT"}, pod).stopSignal(); got != syscall.SIGUSR1 {
		t.Errorf("got %v, want the pod's signal", got)
	}
}

func TestExecHasTheContainersUserAndLeavesItsSpecAlone(t *testing.T) {
	c := &container{spec: launch.Spec{Process: launch.Process{Args: []string{"app"}, UID: 5, Env: [][]byte{[]byte("A=1")}}}}
	got := c.execSpec([]string{"sh"}, true)
	want := launch.Process{Args: []string{"sh"}, UID: 5, Terminal: true, Env: [][]byte{[]byte("A=1"), []byte("TERM=xterm")}}
	if diff := gocmp.Diff(launch.Spec{Task: launch.Exec, Process: want}, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	if own := c.spec.Process; own.Terminal || len(own.Env) != 1 || own.Args[0] != "app" {
		t.Errorf("the container's own process became %+v", own)
	}
}

func TestFailedUserSwitchesAreRecognised(t *testing.T) {
	for output, want := range map[string]bool{
		"nginx: [emerg] setgid(101) failed (22: Invalid argument)":          true,
		`error: failed switching to "postgres": operation not permitted`:    true,
		"su: can't set groups: Operation not permitted":                     true,
		"mount: /data: operation not permitted":                             false,
		"calling setuid(5)\nparsing the configuration: invalid argument -x": false,
	} {
		if got := failedSwitch.MatchString(output); got != want {
			t.Errorf("%q: got %t", output, got)
		}
	}
}

package e2e

import (
	"bufio"
	"bytes"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/seatrial/seatrial/internal/clustertest"
)

const (
	bareProject  = "apiVersion: seatrial/v1\ntests: [{name: nodes, run: kubectl get nodes}]\n"
	smallProject = `apiVersion: seatrial/v1
images: [{name: example.com/app, go: TESTDATA/app}]
components: [{name: server, manifests: [pod.yaml]}]
forward: {web: pod/default/server:8080}
`
	smallPod = "{apiVersion: v1, kind: Pod, metadata: {name: server}, " +
		"spec: {containers: [{name: main, image: example.com/app, args: [serve]}]}}"
	smallScript = `apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: small}
spec:
  namespace: default
  steps: [{try: [{script: {timeout: 2m, content: 'kubectl exec server -- /app get http://localhost:8080'}}]}]
`
)

// site is a home and a TMPDIR of a test's own, by which it tells its processes
// and files from all others on the machine.
type site struct {
	*testing.T
	dir     string
	cgroups []string
	// variables are added to those of its commands.
	variables []string
}

func newSite(t *testing.T) *site {
	s := &site{T: t, dir: must(filepath.EvalSymlinks(t.TempDir()))}
	s.write("tmp/.keep", "")
	t.Cleanup(s.killAll)
	return s
}

func (s *site) write(name, content string) {
	path := filepath.Join(s.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		s.Fatal(err)
	}
}

// project writes one into a folder of the site, and returns that.
func (s *site) project(name, settings string) string {
	s.write(name+"/seatrial.yaml", strings.ReplaceAll(settings, "TESTDATA", must(filepath.Abs("testdata"))))
	s.write(name+"/pod.yaml", smallPod)
	s.write(name+"/chainsaw-test.yaml", smallScript)
	return name
}

func (s *site) glob(pattern string) []string {
	return must(filepath.Glob(filepath.Join(s.dir, pattern)))
}

// invocation is a seatrial command that has started.
type invocation struct {
	*exec.Cmd
	t *testing.T
	// lines has both of its streams, and is closed when they end.
	lines  chan string
	output strings.Builder
}

func (s *site) environ() []string {
	return slices.Concat(os.Environ(), s.variables, []string{"SEATRIAL_HOME=" + s.dir, "TMPDIR=" + s.dir + "/tmp"})
}

func (s *site) start(args ...string) *invocation { return s.startIn(s.dir, args...) }

func (s *site) startIn(dir string, args ...string) *invocation {
	cmd := exec.Command(clustertest.Binary(s), args...)
	cmd.Dir, cmd.Env = dir, s.environ()
	return invoke(s.T, cmd)
}

func invoke(t *testing.T, cmd *exec.Cmd) *invocation {
	c := &invocation{Cmd: cmd, t: t, lines: make(chan string, 1000)}
	pipe := must(c.StdoutPipe())
	c.Stderr = c.Stdout
	if err := c.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		for lines := bufio.NewScanner(pipe); lines.Scan(); {
			c.output.WriteString(lines.Text() + "\n")
			c.lines <- lines.Text()
		}
		close(c.lines)
	}()
	return c
}

func (c *invocation) await(text string) *invocation {
	c.t.Helper()
	for line := range c.lines {
		if strings.Contains(line, text) {
			return c
		}
	}
	c.t.Fatalf("%v ended before it said %q:\n%s", c.Args[1:], text, &c.output)
	return nil
}

func (c *invocation) finish() (output string, status int) {
	for range c.lines { //nolint:revive // It waits for the end of the output.
	}
	_ = c.Wait()
	c.t.Logf("%v: %v\n%s", c.Args[1:], c.ProcessState, &c.output)
	return c.output.String(), c.ProcessState.ExitCode()
}

// ends returns the output, which must match the patterns.
func (c *invocation) ends(want int, patterns ...string) string {
	c.t.Helper()
	output, status := c.finish()
	if status != want {
		c.t.Fatalf("%v exited with %d, want %d", c.Args[1:], status, want)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(output) {
			c.t.Errorf("the output of %v lacks %q", c.Args[1:], pattern)
		}
	}
	return output
}

func (s *site) run(args ...string) string {
	s.Helper()
	return s.start(args...).ends(0)
}

// processes finds those that have the site's home, and the cluster's parts, which
// have no variables and write to its log. Pods end with their node.
func (s *site) processes() (found []watched) {
	for _, dir := range must(filepath.Glob("/proc/[0-9]*")) {
		fd, err := unix.PidfdOpen(must(strconv.Atoi(filepath.Base(dir))), 0)
		if err != nil {
			continue
		}
		variables, _ := os.ReadFile(dir + "/environ")
		log, _ := os.Readlink(dir + "/fd/2")
		if !bytes.Contains(variables, []byte("SEATRIAL_HOME="+s.dir+"\x00")) && !strings.HasPrefix(log, s.dir+"/") {
			_ = unix.Close(fd)
			continue
		}
		s.Cleanup(func() { _ = unix.Close(fd) })
		arguments, _ := os.ReadFile(dir + "/cmdline")
		name, _, _ := strings.Cut(string(arguments), "\x00")
		found = append(found, watched{name, fd})
	}
	return found
}

// inRole returns the site's one process in a role.
func (s *site) inRole(role string) watched {
	s.Helper()
	found := slices.DeleteFunc(s.processes(), func(p watched) bool { return p.name != "seatrial:"+role })
	if len(found) != 1 {
		s.Fatalf("%d processes are the %s", len(found), role)
	}
	return found[0]
}

func (p watched) signal(signal syscall.Signal) { _ = unix.PidfdSendSignal(p.fd, signal, nil, 0) }

// killAll stops them first, so that none can react to another's death.
func (s *site) killAll() {
	for all := s.processes(); len(all) > 0; all = s.processes() {
		for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
			for _, p := range all {
				p.signal(signal)
			}
		}
		for _, p := range all {
			if !p.exits() {
				s.Fatalf("%s cannot be killed", p.name)
			}
		}
	}
}

// noteCgroups is for while the clusters are there, so that nothingIsLeft knows theirs.
func (s *site) noteCgroups() {
	for _, link := range s.glob("state/*/*/cgroup*") {
		if group, err := os.Readlink(link); err == nil {
			s.cgroups = append(s.cgroups, group)
		}
	}
}

var scrap = regexp.MustCompile(`\.partial|/images/v1/.*partial-|/run-\d+$|^state/throwaway/|/go-work/|^tmp/[^.]`)

// noScrapIsLeft also holds while an environment is up.
func (s *site) noScrapIsLeft() {
	s.Helper()
	_ = fs.WalkDir(os.DirFS(s.dir), ".", func(path string, _ fs.DirEntry, _ error) error {
		if scrap.MatchString(path) {
			s.Errorf("%s is left", path)
		}
		return nil
	})
}

func (s *site) nothingIsLeft() {
	s.Helper()
	for _, p := range s.processes() {
		if !p.exits() {
			s.Errorf("%s is still running", p.name)
		}
	}
	s.noScrapIsLeft()
	if left := s.glob("state/*/*"); len(left) > 0 {
		s.Errorf("%v is left", left)
	}
	for _, group := range s.cgroups {
		if _, err := os.Stat(group); err == nil {
			s.Errorf("the cgroup %s is left", group)
		}
	}
	if mounts := must(os.ReadFile("/proc/self/mountinfo")); bytes.Contains(mounts, []byte(s.dir)) {
		s.Errorf("a mount is left:\n%s", mounts)
	}
}

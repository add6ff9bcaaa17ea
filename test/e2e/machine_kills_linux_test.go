//go:build machine

package e2e

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/clustertest"
)

const (
	killsProject = `apiVersion: seatrial/v1
images: [{name: example.com/app, dir: %q, path: /app}]
components: [{name: writer, manifests: [pod.yaml]}%s]
forward: {web: pod/default/writer:8080}
tests: [{name: write, run: kubectl exec writer -c main -- /app write /written-by-pod more}]
`
	// The pod writes a volume and its own root, as two users. It has the variable by which the site knows its processes.
	killsPod = `apiVersion: v1
kind: Pod
metadata: {name: writer}
spec:
  volumes: [{name: data, emptyDir: {}}]
  initContainers:
    - name: write
      image: example.com/app
      args: [write, /data/written-by-pod, text]
      securityContext: {runAsUser: 1234}
      volumeMounts: [{name: data, mountPath: /data}]
  containers:
    - name: main
      image: example.com/app
      args: [serve]
      lifecycle: {postStart: {exec: {command: [/app, write, /written-by-pod, text]}}}
      readinessProbe: {httpGet: {port: 8080}}
      env: [{name: SEATRIAL_HOME, value: %q}]
      volumeMounts: [{name: data, mountPath: /data}]
`
	theCommand = "command"
	everything = "everything"
	// withCertManager is the project for that victim. The others do without it, since it costs as much as the cluster.
	withCertManager = "cert-manager"
)

var (
	victims        = []string{theCommand, "supervisor", "controlplane", "node", everything, "forwarder", withCertManager}
	killedCommands = []string{"up", "test", "down"}
)

// killCampaign hands out numbered kills. A number and the seed decide the victim, the command and the moment.
type killCampaign struct {
	seed   uint64
	rootfs string
	// phases has those of an undisturbed run, by project and command.
	phases map[[2]string][]time.Duration

	mu     sync.Mutex
	counts map[string]int
}

// TestManyKills is for `make kills`. Its name keeps it out of `make test-all`.
func TestManyKills(t *testing.T) {
	kills := countFrom(t, "KILLS")
	seed, _ := strconv.ParseUint(os.Getenv("RAPID_SEED"), 10, 64)
	k := &killCampaign{seed: seed, rootfs: t.TempDir(), phases: map[[2]string][]time.Duration{}, counts: map[string]int{}}
	build := exec.Command("go", "build", "-C", "testdata/app", "-ldflags=-s -w", "-o", filepath.Join(k.rootfs, "app"))
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	clustertest.Binary(t)
	began, interfaces := time.Now(), interfaceNames()
	k.rehearse(k.newSite(t))

	// A cluster's start keeps little more than one core busy.
	var next, failed atomic.Int32
	var workers sync.WaitGroup
	for range min(kills, runtime.NumCPU()+1) {
		dir := k.newSite(t).dir
		workers.Go(func() {
			for number := int(next.Add(1)); number <= kills; number = int(next.Add(1)) {
				if !t.Run(strconv.Itoa(number), func(t *testing.T) { k.kill(&site{T: t, dir: dir}, number) }) {
					failed.Add(1)
				}
			}
		})
	}
	workers.Wait()
	if now := interfaceNames(); !slices.Equal(now, interfaces) {
		t.Errorf("the machine had the interfaces %q, and has %q", interfaces, now)
	}
	for _, what := range slices.Sorted(maps.Keys(k.counts)) {
		fmt.Printf("%5d  %s\n", k.counts[what], what)
	}
	fmt.Printf("%d of %d kills failed, with the seed %d, in %s\n", failed.Load(), kills, seed, time.Since(began).Round(time.Second))
}

func countFrom(t *testing.T, variable string) int {
	count, err := strconv.Atoi(os.Getenv(variable))
	if err != nil || count < 1 {
		t.Fatalf("%s must be a positive number; the Makefile sets it", variable)
	}
	return count
}

func interfaceNames() (names []string) {
	for _, found := range must(net.Interfaces()) {
		names = append(names, found.Name)
	}
	return names
}

func (k *killCampaign) newSite(t *testing.T) *site {
	s := newSite(t)
	for project, more := range map[string]string{"plain": "", withCertManager: ", {name: cert-manager, builtin: cert-manager}"} {
		s.write(project+"/seatrial.yaml", fmt.Sprintf(killsProject, k.rootfs, more))
		s.write(project+"/pod.yaml", fmt.Sprintf(killsPod, s.dir))
	}
	s.write("other/seatrial.yaml", "apiVersion: seatrial/v1\ntests: [{name: nothing, run: 'true'}]\n")
	return s
}

func (k *killCampaign) rehearse(s *site) {
	for _, project := range []string{"plain", withCertManager} {
		for _, command := range []string{"test", "up", "down"} {
			k.phases[[2]string{project, command}] = timePhases(s.start(command, project))
		}
	}
	s.nothingIsLeft()
}

func (k *killCampaign) count(what string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.counts[what]++
}

// kill draws again until its victim was there to be killed.
func (k *killCampaign) kill(s *site, number int) {
	s.Cleanup(func() {
		if s.Failed() { // The next kill on this site must not fail for it.
			s.killAll()
			_ = os.RemoveAll(filepath.Join(s.dir, "state"))
		}
	})
	random := rand.New(rand.NewPCG(k.seed, uint64(number)))
	victim, project := victims[number%len(victims)], "plain"
	if victim == withCertManager {
		project = withCertManager
	}
	for hit := false; !hit && !s.Failed(); {
		command := killedCommands[random.IntN(len(killedCommands))]
		if random.IntN(10) == 0 {
			s.run("cache", "prune")
		}
		if command == "down" {
			s.run("up", project)
		}
		phases := k.phases[[2]string{project, command}]
		if command != "up" { // After its last line, there is nothing left to kill.
			phases = phases[:len(phases)-1]
		}
		m := momentAt(phases, random.Float64())
		s.Logf("SIGKILL of %s in %s, %v after %d lines", victim, command, m.delay, m.lines)
		hit = k.strike(s, s.start(command, project), m, victim)
		if hit {
			k.count("during " + command)
			k.count("of " + victim)
		}
		if command == "test" && random.IntN(4) == 0 {
			s.run("test", "other")
		} else {
			s.run("down", project)
		}
		s.nothingIsLeft()
		s.noFileOfAPodIsLeft()
	}
}

// strike reports whether it found the victim. If that has not started yet, it tries again after each line.
func (k *killCampaign) strike(s *site, c *invocation, m moment, victim string) (hit bool) {
	s.noteCgroups()
	c.awaitMoment(m)
	for open := true; ; _, open = <-c.lines {
		s.noteCgroups()
		running := s.processes()
		hit = killVictim(c, running, victim)
		if hit && slices.ContainsFunc(running, func(p watched) bool { return p.name == "/app" }) {
			k.count("with a pod running that had written files")
		}
		if hit || !open {
			break
		}
	}
	if _, status := c.finish(); status != 0 && status != 3 && status != -1 {
		s.Errorf("the command exited with %d", status)
	}
	s.noteCgroups()
	return hit
}

func killVictim(c *invocation, running []watched, victim string) bool {
	found := slices.DeleteFunc(slices.Clone(running), func(p watched) bool {
		return victim != everything && p.name != "seatrial:"+victim && (victim != theCommand || p.name != c.Path)
	})
	// They are stopped first, so that none can react to another's death.
	for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
		for _, p := range found {
			p.signal(signal)
		}
	}
	return len(found) > 0
}

func (s *site) noFileOfAPodIsLeft() {
	_ = fs.WalkDir(os.DirFS(s.dir), ".", func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, "written-by-pod") {
			s.Errorf("%s is left", path)
		}
		return nil
	})
}

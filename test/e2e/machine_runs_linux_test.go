//go:build machine

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// oversubscription is how many busy loops compete for each core in the loaded half.
const oversubscription = 4

// TestManyRuns is for `make runs`. Its name keeps it out of `make test-all`.
func TestManyRuns(t *testing.T) {
	runs, jobs := countFrom(t, "RUNS"), countFrom(t, "JOBS")
	kept := must(filepath.Abs("../../bin/failed-runs"))
	if err := os.RemoveAll(kept); err != nil {
		t.Fatal(err)
	}
	var summary []string
	for _, example := range []string{"peerpods", "nsx"} {
		t.Run(example, func(t *testing.T) {
			var sites []*site
			for range jobs {
				s := newSite(t)
				if err := os.CopyFS(filepath.Join(s.dir, example), os.DirFS("../../examples/"+example)); err != nil {
					t.Fatal(err)
				}
				sites = append(sites, s)
			}
			half := func(name string, count int) {
				t.Run(name, func(t *testing.T) {
					if name == "loaded" && count > 0 {
						oversubscribe(t)
					}
					summary = append(summary, repeat(t, sites, count, example, filepath.Join(kept, example+"-"+name)))
				})
			}
			half("unloaded", runs-runs/2)
			half("loaded", runs/2)
		})
	}
	fmt.Println(strings.Join(summary, "\n"))
}

// oversubscribe gives each loop a session of its own, since the kernel may share the CPUs out by session.
func oversubscribe(t *testing.T) {
	for range oversubscription * runtime.NumCPU() {
		loop := exec.CommandContext(t.Context(), "sh", "-c", "while kill -0 $PPID; do :; done")
		loop.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		if err := loop.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = loop.Wait() })
	}
}

// repeat runs an example's tests on new clusters, side by side on each of the sites, and returns a summary.
func repeat(t *testing.T, sites []*site, count int, example, keepAs string) string {
	if count == 0 {
		return t.Name() + ": no runs"
	}
	times := make([]time.Duration, count)
	var next, passed atomic.Int32
	var workers sync.WaitGroup
	for _, s := range sites {
		workers.Go(func() {
			for number := int(next.Add(1)); number <= count; number = int(next.Add(1)) {
				t.Run(fmt.Sprint(number), func(t *testing.T) {
					began := time.Now()
					(&site{T: t, dir: s.dir}).runExample(example, fmt.Sprint(keepAs, "-", number))
					times[number-1] = time.Since(began).Round(100 * time.Millisecond)
					if !t.Failed() {
						passed.Add(1)
					}
					fmt.Printf("%s: passed %t, in %s\n", t.Name(), !t.Failed(), times[number-1])
				})
			}
		})
	}
	workers.Wait()
	slices.Sort(times)
	return fmt.Sprintf("%s: %d of %d passed; the fastest took %s, the median %s, and the slowest %s",
		t.Name(), passed.Load(), count, times[0], times[count/2], times[count-1])
}

// runExample counts a warning as a failure, since the examples give none. It keeps the output and the reports of a failure.
func (s *site) runExample(example, artifacts string) {
	output, status := s.start("test", example, "--artifacts", artifacts).finish()
	if status == 0 && !strings.Contains(output, "warning:") {
		_ = os.RemoveAll(artifacts)
		s.nothingIsLeft()
		return
	}
	s.Errorf("it exited with %d, or warned; see %s", status, artifacts)
	if err := os.MkdirAll(artifacts, 0o755); err != nil {
		s.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(artifacts, "output.txt"), []byte(output), 0o644); err != nil {
		s.Fatal(err)
	}
}

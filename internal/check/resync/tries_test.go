package resync

import (
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/suite"
)

func in(namespace string, write journal.Write) journal.Write {
	write.Namespace = namespace
	return write
}

// stepTogether has a test in each namespace end a step, and returns the suspicions by namespace.
func stepTogether(t *testing.T, c *checker, namespaces ...string) map[string]*suite.Suspicion {
	t.Helper()
	errs := make([]error, len(namespaces))
	var hooks []suite.StepHook
	for _, namespace := range namespaces {
		hooks = append(hooks, c.Join(func(write journal.Write) bool { return write.Namespace == namespace }))
	}
	var tests sync.WaitGroup
	for i, hook := range hooks {
		tests.Go(func() { errs[i] = hook.AfterStep(t.Context()) })
	}
	tests.Wait()
	suspicions := map[string]*suite.Suspicion{}
	for i, err := range errs {
		if suspicion, ok := errors.AsType[*suite.Suspicion](err); ok {
			suspicions[namespaces[i]] = suspicion
		} else if err != nil {
			t.Errorf("the first try in %s failed: %v", namespaces[i], err)
		}
	}
	return suspicions
}

func TestOneRestartJudgesTheTestsThatWaitTogether(t *testing.T) {
	step := []journal.Write{in("a", byUser("alice", "2")), in("b", byUser("bob", "2"))}
	late := byPod(newPod, journal.Update, "ready", "1", "2")
	for name, c := range map[string]struct {
		restart          []journal.Write
		suspects         string
		restarts, waited int
	}{
		"nothing changes":                {nil, "", 1, 0},
		"one test's object":              {[]journal.Write{in("b", late)}, "b", 2, 1},
		"a cluster-scoped object":        {[]journal.Write{late}, "abc", 2, 1},
		"that of a test that was silent": {[]journal.Write{in("c", late)}, "abc", 2, 1},
	} {
		tracker := &fakeTracker{operators: manager, batches: [][]journal.Write{step, c.restart}}
		suspicions := stepTogether(t, newChecker(tracker, 0, event.Discard), "a", "b", "c")
		suspects := strings.Join(slices.Sorted(maps.Keys(suspicions)), "")
		if suspects != c.suspects || tracker.restarts != c.restarts || tracker.waitedOut != c.waited {
			t.Errorf("%s: the suspects are %q, after %d restarts and %d long waits", name, suspects, tracker.restarts, tracker.waitedOut)
		}
		if b := suspicions["b"]; b != nil && (!strings.Contains(b.Message, "bob") || strings.Contains(b.Message, "alice")) {
			t.Errorf("%s: the wrong trigger is named in %q", name, b.Message)
		}
	}
}

func TestSecondTry(t *testing.T) {
	step := []journal.Write{in("a", byUser("alice", "2"))}
	late, slow := in("a", byPod(newPod, journal.Update, "ready", "1", "2")), in("a", byPod(oldPod, journal.Update, "ready", "1", "2"))
	for name, c := range map[string]struct {
		batches [][]journal.Write
		want    string
	}{
		"it happens again":      {[][]journal.Write{step, {late}}, "missed event: only after a restart"},
		"the operator was slow": {[][]journal.Write{step, {delayed(slow)}}, "event.Note{Text:\"the second try did not confirm"},
		"another test's doing":  {[][]journal.Write{step}, "event.Warning{Text:\"--check-resync saw a restart change Widget a/w"},
	} {
		var got string
		tracker := &fakeTracker{operators: manager, batches: [][]journal.Write{step, {late}}}
		checker := newChecker(tracker, 0, func(e event.Event) { got += fmt.Sprintf("%#v", e) })
		suspicion := stepTogether(t, checker, "a", "b")["a"]
		tracker.batches = c.batches
		if err := suspicion.SecondTry.AfterStep(t.Context()); err != nil {
			got += err.Error()
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestTheBarrierJudgesEveryStopOnceAndNeverDuringAStep(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stopsOfTests := rapid.SliceOfN(rapid.IntRange(1, 5), 1, 12).Draw(t, "stops")
		slots := make(chan struct{}, rapid.IntRange(1, 8).Draw(t, "parallel"))
		var b barrier
		var inStep, disturbed, misjudged atomic.Int32
		judged := map[*stop]int{}
		judge := func(stops []*stop) {
			runtime.Gosched()
			disturbed.Add(inStep.Load())
			for _, s := range stops {
				judged[s]++
				s.err = fmt.Errorf("judged %d times", judged[s])
			}
		}
		var tests sync.WaitGroup
		for _, stops := range stopsOfTests {
			slots <- struct{}{}
			tests.Go(func() {
				defer func() { <-slots }()
				b.join()
				for i := range stops {
					inStep.Add(1)
					runtime.Gosched()
					inStep.Add(-1)
					s := &stop{}
					b.wait(s, i == stops-1, judge)
					if fmt.Sprint(s.err) != "judged 1 times" {
						misjudged.Add(1)
					}
				}
			})
		}
		tests.Wait()
		if disturbed.Load() > 0 || misjudged.Load() > 0 {
			t.Errorf("%d steps were disturbed, and %d stops were not judged once", disturbed.Load(), misjudged.Load())
		}
	})
}

package explore

import (
	"context"
	"fmt"
	"sync"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/explore/lab"
	"github.com/seatrial/seatrial/internal/explore/workload"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/suite"
)

// recordingShare of the budget is how long the tests may run, once they have given a workload.
const recordingShare = 0.5

// recorder makes a workload of each test, as a hook that is called after it.
type recorder struct {
	search    *search
	server    lab.Server
	entry     config.Suite
	recording workload.Recording

	mu sync.Mutex
	// test is the one that has started last, and parts counts the workloads that it has given.
	test  string
	parts int
}

// record runs the tests beside the search, which starts on each workload as it comes.
func (s *search) record(ctx context.Context) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		s.awaitShare(ctx, recordingShare, func() bool { return s.counts.Workloads > 0 })
		stop()
	}()
	r := &recorder{search: s}
	manager := s.manager
	manager.Emit = r.follow
	// The copy is rendered anew.
	err := s.options.RunTests(ctx, manager, s.project.WithFaults(), r)
	s.update(func() {
		s.busy--
		s.counts.RecordingCut = ctx.Err() != nil
		if err != nil && ctx.Err() == nil {
			s.unusable = append(s.unusable, "the tests: "+err.Error())
		}
	})
}

func (r *recorder) follow(happened event.Event) {
	if started, isStart := happened.(event.TestStarted); isStart {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.test, r.parts = started.Name, 0
	}
}

// BeforeSuite starts the trace.
func (r *recorder) BeforeSuite(ctx context.Context, client *kube.Client, entry config.Suite) (suite.StepHook, error) {
	r.server, r.entry, r.recording = lab.Server{Client: client}, entry, workload.Recording{}
	return r, r.server.StartTrace(ctx, nil)
}

func (*recorder) Name() string { return "explore" }

func (*recorder) Expectation() string { return "a workload" }

func (*recorder) AfterStep(context.Context) error { return nil }

// AfterTest also takes a test that has failed or was cut short, as one may for want of its operand's real image.
func (r *recorder) AfterTest(ctx context.Context, _ bool) error {
	page, err := r.server.ReadTrace(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	steps := r.recording.Test(page.Changes)
	if len(steps) == 0 {
		return nil
	}
	r.mu.Lock()
	r.parts++
	name := r.test
	if r.parts > 1 {
		name = fmt.Sprintf("%s (part %d)", r.test, r.parts)
	}
	r.mu.Unlock()
	r.search.addWorkload(workload.Workload{Name: name, Profile: r.entry.Profile, Steps: steps}, nil)
	return nil
}

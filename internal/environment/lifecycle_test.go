package environment_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/state"
)

func TestUpCreatesOnceAndDownDeletes(t *testing.T) {
	w := newWorld(t, fakeChild)
	w.must(w.manager.Up(t.Context(), w.dir))
	w.wantCalls("Create", "LoadImages", "Detach")
	w.wantSaid(1, "step: start cluster fake-child, Kubernetes v1.99.0, a fake")
	w.wantUp(true)

	w.must(w.manager.Up(t.Context(), w.dir))
	w.wantCalls("LoadImages")

	w.must(w.manager.Down(t.Context(), w.dir))
	w.wantCalls("Delete")
	w.wantUp(false)
	w.wantNothingLeft()
}

func TestDownInASubfolderPointsToTheEnvironmentAndLeavesIt(t *testing.T) {
	w := newWorld(t, fakeChild)
	w.must(w.manager.Up(t.Context(), w.dir))
	tests := filepath.Join(w.dir, "tests")
	w.must(os.Mkdir(tests, 0o700))
	w.must(w.manager.Down(t.Context(), tests))
	w.wantSaid(1, "no environment is up for "+tests+", but one is for "+w.dir+"; run this there")
	w.wantUp(true)
}

func TestAThrowawayIsHiddenAndEndsOnClose(t *testing.T) {
	w := newWorld(t, fakeExternal)
	e := w.open(environment.Throwaway)
	w.wantUp(false)
	w.must(e.Close(t.Context()))
	w.wantCalls("Create", "LoadImages", "Delete")
	w.wantNothingLeft()
}

func TestEveryLifetimeJoinsAnEnvironmentThatIsUp(t *testing.T) {
	w := newWorld(t, fakeChild)
	w.must(w.manager.Up(t.Context(), w.dir))
	w.wantCalls("Create", "LoadImages", "Detach")
	for lifetime := environment.Persistent; lifetime <= environment.AttachedOnce; lifetime++ {
		e := w.open(lifetime)
		if !e.Joined() || e.EndsOnClose() {
			t.Errorf("lifetime %d: joined is %t, and ends on close is %t", lifetime, e.Joined(), e.EndsOnClose())
		}
		w.must(e.Close(t.Context()))
		w.wantCalls("LoadImages")
		w.wantUp(true)
	}
}

func TestAFailedCreationIsDeleted(t *testing.T) {
	for name, lifetime := range map[string]environment.Lifetime{
		"persistent": environment.Persistent, "throwaway": environment.Throwaway, "session": environment.Session,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, fakeExternal)
			w.failures["Create"] = errors.New("out of quota")
			p := w.project()
			e, err := w.manager.Open(t.Context(), p, lifetime)
			w.must(err)
			w.wantError(e.Converge(t.Context(), p), "out of quota")
			w.must(e.Close(t.Context()))
			w.wantCalls("Create", "Delete")
			w.wantNothingLeft()
		})
	}
}

func TestAClusterThatNeverAnswersIsDeleted(t *testing.T) {
	w := newWorld(t, fakeExternal)
	w.server.Close()
	w.wantError(w.manager.Up(t.Context(), w.dir), "cannot reach the cluster at "+w.server.URL)
	w.wantCalls("Create", "Delete")
	w.wantNothingLeft()
}

func TestUpLeavesTheClusterRunningAfterALaterFailure(t *testing.T) {
	w := newWorld(t, fakeChild)
	w.failures["LoadImages"] = errors.New("no room for images")
	w.wantError(w.manager.Up(t.Context(), w.dir), "no room for images")
	w.wantCalls("Create", "LoadImages", "Detach")
	w.wantSaid(1, "the environment stays up")
	w.wantUp(true)
}

func TestAnInterruptedUpKeepsOnlyAClusterThatIsSlowToMake(t *testing.T) {
	for provider, stays := range map[string]bool{fakeChild: false, fakeExternal: true} {
		t.Run(provider, func(t *testing.T) {
			w := newWorld(t, provider)
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			w.onEvent = func(happened event.Event) {
				if step, ok := happened.(event.StepFinished); ok && step.Name == "start cluster" {
					interrupt()
				}
			}
			if err := w.manager.Up(ctx, w.dir); !errors.Is(err, context.Canceled) {
				t.Errorf("Up returned %v, want an interrupt", err)
			}
			w.wantUp(stays)
		})
	}
}

func TestAChangedClusterIsRefused(t *testing.T) {
	w := newWorld(t, fakeChild)
	w.must(w.manager.Up(t.Context(), w.dir))
	w.configure("cluster: {provider: fake-child, version: v1.98}")
	w.wantError(w.manager.Up(t.Context(), w.dir), `"cluster" has changed since the environment came up`)
	w.wantCalls("Create", "LoadImages", "Detach")
	w.wantUp(true)
}

func TestNamingTheVersionThatRunsIsNoChange(t *testing.T) {
	w := newWorld(t, fakeChild)
	w.must(w.manager.Up(t.Context(), w.dir))
	w.configure("cluster: {provider: fake-child, version: v1.99}")
	w.must(w.manager.Up(t.Context(), w.dir))
}

func TestInstallCreatesNoCluster(t *testing.T) {
	w := newWorld(t, fakeExternal)
	w.wantError(w.manager.Install(t.Context(), w.dir), "no environment is up")
	w.wantCalls()
	w.wantNothingLeft()
}

func TestAPreexistingClusterIsNeverDeleted(t *testing.T) {
	w := newWorld(t, fakePreexisting)
	w.must(w.manager.Uninstall(t.Context(), w.dir, false))
	w.wantNothingLeft()
	w.must(w.open(environment.Throwaway).Close(t.Context()))
	w.wantNothingLeft()
	w.must(w.manager.Install(t.Context(), w.dir))
	w.wantUp(true)
	w.must(w.manager.Down(t.Context(), w.dir))
	w.wantNothingLeft()

	w.wantCalls("Create", "Create", "LoadImages", "Create", "LoadImages")
	w.wantSaid(3, "step: reach cluster")
	w.wantSaid(1, "the cluster stays")
}

func TestAClusterThatCannotBeDeletedKeepsItsState(t *testing.T) {
	w := newWorld(t, fakeExternal)
	w.must(w.manager.Up(t.Context(), w.dir))
	w.failures["Delete"] = errors.New("the cloud is busy")
	w.wantError(w.manager.Down(t.Context(), w.dir), "the cloud is busy")
	w.wantUp(true)

	delete(w.failures, "Delete")
	w.must(w.manager.Down(t.Context(), w.dir))
	w.wantNothingLeft()
}

func TestASessionIsSharedUntilItCloses(t *testing.T) {
	w := newWorld(t, fakeChild)
	session := w.open(environment.Session)
	if status, err := w.manager.Status(w.dir); err != nil || !status.Watched {
		t.Errorf("the status is %+v, %v; want an environment that ends with a watch", status, err)
	}
	w.must(w.open(environment.Throwaway).Close(t.Context()))
	if !session.Reusable(w.project()) {
		t.Fatal("the session cannot be used again")
	}
	w.must(session.Converge(t.Context(), w.project()))
	w.must(session.Close(t.Context()))
	w.wantCalls("Create", "LoadImages", "LoadImages", "LoadImages", "Delete")
	w.wantNothingLeft()
}

func TestUpMakesASessionPersistent(t *testing.T) {
	w := newWorld(t, fakeChild)
	session := w.open(environment.Session)
	w.must(w.manager.Up(t.Context(), w.dir))
	w.must(session.Close(t.Context()))
	w.wantCalls("Create", "LoadImages", "LoadImages", "Detach")
	w.wantSaid(1, "now it stays up")
	w.wantUp(true)
}

func TestASessionSaysWhyItCannotBeReused(t *testing.T) {
	for reason, change := range map[string]func(*world){
		"the cluster has stopped": (*world).crash,
		`"cluster" has changed`:   func(w *world) { w.configure("cluster: {provider: fake-child, version: v1.98}") },
	} {
		t.Run(reason, func(t *testing.T) {
			w := newWorld(t, fakeChild)
			session := w.open(environment.Session)
			change(w)
			if session.Reusable(w.project()) {
				t.Error("the session is reusable")
			}
			w.wantSaid(1, reason)
			w.must(session.Close(t.Context()))
			w.wantNothingLeft()
		})
	}
}

func TestConvergeFailsAfterAnotherCommandsDown(t *testing.T) {
	w := newWorld(t, fakeExternal)
	w.must(w.manager.Up(t.Context(), w.dir))
	e := w.open(environment.Throwaway)
	w.must(w.manager.Down(t.Context(), w.dir))
	w.wantError(e.Converge(t.Context(), w.project()), "taken down while this command used it")
	w.must(e.Close(t.Context()))
	w.wantNothingLeft()
}

func TestASecondCommandWaitsForTheFirst(t *testing.T) {
	w := newWorld(t, fakeChild)
	waiting := make(chan struct{})
	w.onEvent = func(happened event.Event) {
		if note, ok := happened.(event.Note); ok && strings.HasPrefix(note.Text, "waiting for another") {
			close(waiting)
		}
	}
	first := w.open(environment.Persistent)
	down := make(chan error)
	go func() { down <- w.manager.Down(t.Context(), w.dir) }()
	<-waiting
	w.must(first.Close(t.Context()))
	w.must(<-down)
	w.wantCalls("Create", "LoadImages", "Detach", "Delete")
}

func TestACrashEndsTheWorkAndIsReportedOnce(t *testing.T) {
	w := newWorld(t, fakeChild)
	e := w.open(environment.Throwaway)
	err := e.WhileUp(t.Context(), func(alive context.Context) error {
		w.crash()
		<-alive.Done()
		return alive.Err()
	})
	if err == nil || err.Error() != "the fake has crashed" {
		t.Errorf("WhileUp returned %v, want the crash alone", err)
	}
	w.must(e.Close(t.Context()))
	w.wantSaid(0, "crashed")
	w.wantNothingLeft()
}

func TestAUsersCommandEndsWithACrashAndOutlastsDown(t *testing.T) {
	w := newWorld(t, fakeChild)
	w.must(w.manager.Up(t.Context(), w.dir))
	w.must(w.manager.Within(t.Context(), w.dir, environment.Access{}, func(alive context.Context, _ []string) error {
		w.must(w.manager.Down(t.Context(), w.dir))
		return alive.Err()
	}))
	w.wantSaid(1, "warning: the environment was taken down")

	err := w.manager.Within(t.Context(), w.dir, environment.Access{}, func(alive context.Context, _ []string) error {
		w.crash()
		<-alive.Done()
		return nil
	})
	w.wantError(err, "the fake has crashed")
}

func TestACrashedEnvironmentStaysUntilTheNextUp(t *testing.T) {
	w := newWorld(t, fakeChild)
	w.must(w.manager.Up(t.Context(), w.dir))
	w.crash()
	remedy := "the fake has crashed; `seatrial up` starts a new one, and until then its log is " + w.manager.Home.EnvironmentDir(w.dir)

	_, err := w.manager.Kubeconfig(w.dir, "")
	w.wantError(err, remedy)
	w.wantError(w.manager.Install(t.Context(), w.dir), remedy)

	w.must(w.manager.Up(t.Context(), w.dir))
	w.wantSaid(1, "warning: the fake has crashed; starting anew")
	w.wantUp(true)
}

func TestTheClusterOfAKilledCommandIsDeletedByTheNext(t *testing.T) {
	w := newWorld(t, fakeExternal)
	owner, err := w.manager.Home.NewThrowaway(t.Context())
	w.must(err)
	w.must(state.State{Project: w.dir, Cluster: w.project().Cluster}.Save(owner.Dir()))

	w.must(w.manager.Down(t.Context(), w.dir))
	w.wantCalls()

	owner.Release()
	w.must(w.manager.Down(t.Context(), w.dir))
	w.wantCalls("Delete")
	w.wantSaid(1, "an earlier run in "+w.dir+" left the cluster seatrial-")
	w.wantNothingLeft()
}

func TestAnEnvironmentRemembersItsVariablesAndProfiles(t *testing.T) {
	w := newWorld(t, fakeChild)
	w.configure("cluster: {provider: fake-child}\nprofiles: {lean: {}}")
	withFlags := w.manager
	withFlags.Options.Variables = map[string]string{"COLOUR": "blue"}
	withFlags.Options.Profiles = []string{"lean"}
	w.must(withFlags.Up(t.Context(), w.dir))

	if got := w.project().Options; got.Variables["COLOUR"] != "blue" || !slices.Equal(got.Profiles, []string{"lean"}) {
		t.Errorf("a run of the tests has the options %+v", got)
	}
	// `up` chooses the profiles anew.
	w.must(w.manager.Up(t.Context(), w.dir))
	if got := w.project().Options; got.Variables["COLOUR"] != "blue" || got.Profiles != nil {
		t.Errorf("after a plain up, the options are %+v", got)
	}
}

func TestACommandGetsTheEnvironmentsOwnKubeconfigAndKubectl(t *testing.T) {
	w := newWorld(t, fakeChild)
	w.must(w.manager.Up(t.Context(), w.dir))
	dir := w.manager.Home.EnvironmentDir(w.dir)
	err := w.manager.Within(t.Context(), w.dir, environment.Access{}, func(_ context.Context, environ []string) error {
		for _, want := range []string{
			"KUBECONFIG=" + filepath.Join(dir, "kubeconfig"),
			"PATH=" + filepath.Join(dir, "bin") + ":" + os.Getenv("PATH"),
			"SEATRIAL_PROJECT=" + w.dir,
		} {
			if !slices.Contains(environ, want) {
				t.Errorf("the variables lack %s", want)
			}
		}
		return errors.New("the command's own error")
	})
	w.wantError(err, "the command's own error")
	w.wantCalls("Create", "LoadImages", "Detach")
}

package install

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/install/installtest"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/manifest/manifesttest"
	"github.com/seatrial/seatrial/internal/install/plan"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/secret"
)

type fakeCertManager struct{}

func (fakeCertManager) StartCertManager(context.Context) error { return nil }
func (fakeCertManager) CertManagerExited(context.Context) bool { return false }
func (fakeCertManager) StopCertManager(context.Context) error  { return nil }

// fixture installs on a fake cluster.
type fixture struct {
	*testing.T
	cluster   *installtest.FakeCluster
	installer *Installer
}

func newFixture(t *testing.T) fixture {
	fake := installtest.NewFakeCluster(t)
	return fixture{T: t, cluster: fake, installer: &Installer{
		Client: fake.Client, ID: ID{Project: "owner"}, CertManager: fakeCertManager{}, Dir: t.TempDir(),
		Secrets: &secret.Set{}, Emit: event.Discard,
		Images: func(context.Context) (imageset.Set, error) { return nil, nil },
	}}
}

func (f fixture) component(name string, documents ...string) plan.Component {
	return plan.Component{Component: config.Component{Name: name, Timeout: time.Minute}, Objects: manifesttest.Parse(f, documents...)}
}

func (f fixture) install(components ...plan.Component) {
	f.Helper()
	if _, err := f.installer.Install(f.Context(), components); err != nil {
		f.Fatal(err)
	}
}

func (f fixture) uninstall() {
	f.Helper()
	if found, err := f.installer.Uninstall(f.Context(), nil); err != nil || !found {
		f.Fatalf("found something: %t, error: %v", found, err)
	}
	if installed, err := f.installer.Installed(f.Context()); err != nil || installed {
		f.Fatalf("still installed: %t, error: %v", installed, err)
	}
}

func (f fixture) expectWrites(want ...string) {
	f.Helper()
	if diff := cmp.Diff(want, f.cluster.TakeWrites()); diff != "" {
		f.Errorf("writes (-want +got):\n%s", diff)
	}
}

func configMap(name, data string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: default}, data: {%s}}", name, data)
}

func TestObjectsComeAndGoByStage(t *testing.T) {
	f := newFixture(t)
	app := f.component("app",
		"{apiVersion: example.com/v1, kind: Thing, metadata: {name: thing, namespace: ns}}",
		"{apiVersion: v1, kind: Pod, metadata: {name: pod, namespace: ns}, status: {phase: Succeeded}}",
		"{apiVersion: v1, kind: Secret, metadata: {name: key, namespace: ns}}",
	)
	f.install(app)
	f.expectWrites("create Namespace ns", "create Secret ns/key", "create Pod ns/pod", "create Thing ns/thing")
	f.install(app)
	f.expectWrites()
	f.uninstall()
	f.expectWrites("delete Thing ns/thing", "delete Pod ns/pod", "delete Secret ns/key", "delete Namespace ns")
}

func TestOnlyWhatHasLeftThePlanIsPruned(t *testing.T) {
	f := newFixture(t)
	f.install(f.component("old", configMap("moves", ""), configMap("leaves", "")))
	f.cluster.TakeWrites()
	f.install(f.component("new", configMap("moves", "")))
	f.expectWrites("delete ConfigMap default/leaves")
	f.uninstall()
	f.expectWrites("delete ConfigMap default/moves")
}

func TestOtherPeoplesObjectsAreNeverDeleted(t *testing.T) {
	f := newFixture(t)
	f.cluster.Put(manifesttest.One(t, configMap("earlier", "")))
	f.install(f.component("app", configMap("earlier", ""), configMap("replaced", "")))
	f.expectWrites("create ConfigMap default/replaced")
	f.cluster.Put(manifesttest.One(t, configMap("replaced", "")))
	f.uninstall()
	f.expectWrites()
}

func TestAnObjectThatCannotBeReadIsNotTakenForMissing(t *testing.T) {
	for failing := 1; failing <= 2; failing++ {
		f := newFixture(t)
		f.cluster.Put(manifesttest.One(t, configMap("theirs", "a: old")))
		reads := 0
		f.cluster.Refuse = func(request *http.Request) *apierrors.StatusError {
			if request.Method != http.MethodGet || !strings.HasSuffix(request.URL.Path, "/theirs") {
				return nil
			}
			if reads++; reads != failing {
				return nil
			}
			return apierrors.NewInternalError(errors.New("etcd is away"))
		}
		_, err := f.installer.Install(t.Context(), Plan{f.component("app", configMap("theirs", "a: new"))})
		if !strings.Contains(fmt.Sprint(err), "etcd is away") {
			t.Errorf("when read %d fails, the error is %v", failing, err)
		}
		if _, err := f.installer.Uninstall(t.Context(), nil); err != nil {
			t.Fatal(err)
		}
		f.expectWrites()
	}
}

func TestAnObjectThatWasNeverSentIsNotTheProjects(t *testing.T) {
	f := newFixture(t)
	const thing = "{apiVersion: example.com/v1, kind: Thing, metadata: {name: late, namespace: default}}"
	broken := f.component("app", "{apiVersion: v1, kind: Pod, metadata: {name: pod}, status: {phase: Failed}}", thing)
	if _, err := f.installer.Install(t.Context(), Plan{broken}); err == nil {
		t.Fatal("the install succeeded")
	}
	f.expectWrites("create Pod default/pod")
	f.cluster.Put(manifesttest.One(t, thing))
	f.uninstall()
	f.expectWrites("delete Pod default/pod")
}

func TestAPatchIsTakenBackWhenItChangesOrGoes(t *testing.T) {
	f := newFixture(t)
	f.cluster.Put(manifesttest.One(t, configMap("theirs", "a: old, b: old")))
	expectData := func(want string) {
		t.Helper()
		if got := fmt.Sprint(f.cluster.Get(manifest.NewRef("v1", "ConfigMap", "default", "theirs")).Object["data"]); got != want {
			t.Errorf("the data is %s, want %s", got, want)
		}
	}
	for _, step := range []struct{ patch, want string }{
		{"a: new, c: new", "map[a:new b:old c:new]"},
		{"b: new", "map[a:old b:new]"},
	} {
		patch := f.component("patch", configMap("theirs", step.patch))
		patch.Patch = true
		f.install(patch)
		expectData(step.want)
	}
	f.uninstall()
	expectData("map[a:old b:old]")
}

func TestACommandRunsOnceAndIsUndoneOnce(t *testing.T) {
	f := newFixture(t)
	command := f.component("setup")
	command.Run = "echo did >> log"
	f.installer.Undo = map[string]string{"setup": "echo undid >> log"}
	f.install(command)
	f.install(command)
	f.install()
	f.install()
	if log, err := os.ReadFile(filepath.Join(f.installer.Dir, "log")); err != nil || string(log) != "did\nundid\n" {
		t.Errorf("the log is %q, error: %v", log, err)
	}
}

func TestAFailureHoldsBackWhatFollowsAndCanBeRemoved(t *testing.T) {
	f := newFixture(t)
	broken := f.component("broken", "{apiVersion: v1, kind: Pod, metadata: {name: pod}, status: {phase: Failed}}")
	broken.After = []plan.Dependency{{Name: "first"}}
	last := f.component("last", configMap("last", ""))
	last.After = []plan.Dependency{{Name: "broken"}}
	ready, err := f.installer.Install(t.Context(), Plan{f.component("first", configMap("first", "")), broken, last})
	const want = "the component \"broken\" cannot become ready\n  Pod default/pod   f.yaml:1:1\n    it failed"
	if !strings.HasPrefix(fmt.Sprint(err), want) || !slices.Equal(ready, []string{"first"}) {
		t.Errorf("%v are ready, and the error is %v", ready, err)
	}
	f.expectWrites("create ConfigMap default/first", "create Pod default/pod")
	f.uninstall()
	f.expectWrites("delete Pod default/pod", "delete ConfigMap default/first")
}

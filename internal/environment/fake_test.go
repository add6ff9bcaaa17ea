package environment_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/state"
)

// Three fake providers stand for the three sorts of cluster. This is all that it takes to add one.
const (
	// fakeChild is like the embedded cluster.
	fakeChild = "fake-child"
	// fakeExternal is like kind.
	fakeExternal = "fake-external"
	// fakePreexisting is like the user's own cluster.
	fakePreexisting = "fake-preexisting"
)

func init() {
	cluster.Register(
		cluster.Provider{
			Name: fakeChild,
			New:  func(spec cluster.Spec) cluster.Cluster { return &fakeChildCluster{fakeCluster: newFake(spec)} },
		},
		cluster.Provider{Name: fakeExternal, New: func(spec cluster.Spec) cluster.Cluster { return newFake(spec) }},
		cluster.Provider{
			Name:   fakePreexisting,
			Traits: cluster.Traits{Preexisting: true},
			New:    func(spec cluster.Spec) cluster.Cluster { return newFake(spec) },
		},
	)
}

// worlds has each test's world, by its cache folder.
var worlds sync.Map

// world is one test's home and project, and what has happened to its fake clusters.
type world struct {
	*testing.T
	manager environment.Manager
	dir     string
	server  *httptest.Server

	mu sync.Mutex
	// calls are those that reached a fake cluster, and said is what the user was told.
	calls, said []string
	// ended has a channel for each cluster's folder, which is closed when that cluster has ended.
	ended map[string]chan struct{}
	// exitErr is why the clusters have ended, if they were not deleted.
	exitErr error
	// failures are what the fake clusters' methods return, by name.
	failures map[string]error
	// onEvent, if set, is called for each event.
	onEvent func(event.Event)
}

func newWorld(t *testing.T, provider string) *world {
	t.Parallel()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := &world{T: t, dir: filepath.Join(root, "project"), ended: map[string]chan struct{}{}, failures: map[string]error{}}
	home := state.Home{State: filepath.Join(root, "state"), Cache: filepath.Join(root, "cache")}
	w.manager = environment.Manager{Home: home, Emit: w.emit}
	w.server = httptest.NewServer(http.HandlerFunc(serveFakeAPI))
	t.Cleanup(w.server.Close)
	worlds.Store(w.manager.Home.Cache, w)
	w.configure("cluster: {provider: " + provider + "}")
	return w
}

// serveFakeAPI is a fake API server that has no objects.
func serveFakeAPI(response http.ResponseWriter, request *http.Request) {
	response.Header().Set("Content-Type", "application/json")
	switch request.URL.Path {
	case "/version":
		_, _ = fmt.Fprint(response, `{"gitVersion": "v1.99.0"}`)
	case "/api":
		_, _ = fmt.Fprint(response, `{"kind": "APIVersions", "versions": ["v1"]}`)
	case "/apis":
		_, _ = fmt.Fprint(response, `{"kind": "APIGroupList", "apiVersion": "v1"}`)
	case "/api/v1/namespaces/kube-system/secrets":
		_, _ = fmt.Fprint(response, `{"kind": "SecretList", "apiVersion": "v1"}`)
	case "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases":
		_, _ = fmt.Fprint(response, `{"kind": "Lease", "apiVersion": "coordination.k8s.io/v1", "metadata": {"name": "granted"}}`)
	default:
		http.NotFound(response, request)
	}
}

func (w *world) configure(settings string) {
	w.must(os.MkdirAll(w.dir, 0o700))
	w.must(os.WriteFile(filepath.Join(w.dir, "seatrial.yaml"), []byte("apiVersion: seatrial/v1\n"+settings+"\n"), 0o600))
}

func (w *world) emit(happened event.Event) {
	if w.onEvent != nil {
		w.onEvent(happened)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	switch happened := happened.(type) {
	case event.Note:
		w.said = append(w.said, "note: "+happened.Text)
	case event.Warning:
		w.said = append(w.said, "warning: "+happened.Text)
	case event.StepFinished:
		w.said = append(w.said, "step: "+happened.Name+" "+happened.Detail)
	}
}

func (w *world) record(call string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.calls = append(w.calls, call)
	return w.failures[call]
}

// crash ends every cluster, as if it had been killed.
func (w *world) crash() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.exitErr = errors.New("the fake has crashed")
	for dir, ended := range w.ended {
		close(ended)
		delete(w.ended, dir)
	}
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) wantError(err error, text string) {
	w.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		w.Fatalf("got the error %v, want one with %q", err, text)
	}
}

// wantCalls checks the calls since it was last called.
func (w *world) wantCalls(want ...string) {
	w.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Equal(w.calls, want) {
		w.Errorf("the cluster got the calls %q, want %q", w.calls, want)
	}
	w.calls = nil
}

func (w *world) wantSaid(times int, text string) {
	w.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if got := strings.Count(strings.Join(w.said, "\n"), text); got != times {
		w.Errorf("%q was said %d times, want %d, in:\n%s", text, got, times, strings.Join(w.said, "\n"))
	}
}

func (w *world) wantUp(want bool) {
	w.Helper()
	status, err := w.manager.Status(w.dir)
	w.must(err)
	if got := status.State != nil; got != want {
		w.Fatalf("the folder's environment is up: %t, want %t", got, want)
	}
}

// wantNothingLeft checks that no environment's folder or lock remains.
func (w *world) wantNothingLeft() {
	w.Helper()
	if left, _ := filepath.Glob(filepath.Join(w.manager.Home.State, "*", "*")); len(left) > 0 {
		w.Errorf("left behind: %q", left)
	}
}

func (w *world) project() *project.Project {
	w.Helper()
	p, err := w.manager.LoadProject(w.Context(), w.dir)
	w.must(err)
	w.must(p.Render(w.Context(), w.manager.Home.Cache, w.emit))
	return p
}

// open returns a converged environment.
func (w *world) open(lifetime environment.Lifetime) *environment.Environment {
	w.Helper()
	p := w.project()
	e, err := w.manager.Open(w.Context(), p, lifetime)
	w.must(err)
	w.must(e.Converge(w.Context(), p))
	return e
}

// fakeCluster only records what is asked of it.
type fakeCluster struct {
	cluster.External
	world *world
	spec  cluster.Spec
}

func newFake(spec cluster.Spec) fakeCluster {
	w, _ := worlds.Load(spec.Cache)
	return fakeCluster{world: w.(*world), spec: spec}
}

func (c fakeCluster) Create(context.Context) ([]byte, error) {
	if err := c.world.record("Create"); err != nil {
		return nil, err
	}
	const kubeconfig = `{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c}}],
  clusters: [{name: c, cluster: {server: %q}}]}`
	return fmt.Appendf(nil, kubeconfig, c.world.server.URL), nil
}

func (c fakeCluster) Delete() error { return c.world.record("Delete") }

func (c fakeCluster) Connect(kubeconfig []byte) (*kube.Client, error) { return kube.New(kubeconfig) }

func (c fakeCluster) Describe([]byte) string { return "a fake" }

func (c fakeCluster) LoadImages(_ context.Context, load cluster.ImageLoad) (imageset.Set, error) {
	return load.Images, c.world.record("LoadImages")
}

// fakeChildCluster can also end by itself.
type fakeChildCluster struct {
	fakeCluster
	attached bool
}

func (c *fakeChildCluster) Create(ctx context.Context) ([]byte, error) {
	kubeconfig, err := c.fakeCluster.Create(ctx)
	if err != nil {
		return nil, err
	}
	c.world.mu.Lock()
	defer c.world.mu.Unlock()
	c.attached = true
	c.world.ended[c.spec.Dir] = make(chan struct{})
	c.world.exitErr = nil
	return kubeconfig, nil
}

// Delete is recorded only if there is a cluster, since it is also called to clear a folder.
func (c *fakeChildCluster) Delete() error {
	ended := c.endedChannel()
	if ended == nil {
		return nil
	}
	c.world.mu.Lock()
	delete(c.world.ended, c.spec.Dir)
	c.world.mu.Unlock()
	close(ended)
	return c.fakeCluster.Delete()
}

func (c *fakeChildCluster) endedChannel() chan struct{} {
	c.world.mu.Lock()
	defer c.world.mu.Unlock()
	return c.world.ended[c.spec.Dir]
}

func (c *fakeChildCluster) Running() bool { return c.endedChannel() != nil }

func (c *fakeChildCluster) Wait(ctx context.Context) {
	if ended := c.endedChannel(); ended != nil {
		select {
		case <-ended:
		case <-ctx.Done():
		}
	}
}

func (c *fakeChildCluster) ExitError() error {
	c.world.mu.Lock()
	defer c.world.mu.Unlock()
	return c.world.exitErr
}

func (c *fakeChildCluster) LogFile() string { return filepath.Join(c.spec.Dir, "fake.log") }

func (c *fakeChildCluster) Attached() bool { return c.attached }

func (c *fakeChildCluster) Detach() error {
	c.attached = false
	return c.world.record("Detach")
}

package host

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/operator"
	"github.com/seatrial/seatrial/internal/project/input"
)

const (
	refreshPath    = "/refresh"
	deploymentPath = "/deployment"
)

// Status is what Refresh has learnt of a command.
type Status struct {
	Deployment       types.NamespacedName
	Container, Image string
	Declared         bool
	Restarted        bool
	// Failure says why the command is not running, and Warning what else may be wrong.
	Failure, Warning string
	// Output is the end of that of a command that has failed.
	Output string
}

// Refresh restarts each of a cluster's commands whose sources have changed, and waits until all have started.
// With onlyRunning, it does not wait for those whose pod has yet to come.
func Refresh(ctx context.Context, clusterDir string, onlyRunning bool) []Status {
	var all []Status
	for _, socket := range sockets(clusterDir) {
		var status Status
		if err := json.Unmarshal(ask(ctx, clusterDir, socket, fmt.Sprint(refreshPath, "?onlyRunning=", onlyRunning)), &status); err == nil {
			all = append(all, status)
		}
	}
	return all
}

// CheckUnclaimed fails if a command runs in a Deployment's place already. Its ports would otherwise be blamed.
func CheckUnclaimed(ctx context.Context, clusterDir string, deployment types.NamespacedName) error {
	if slices.Contains(Claimed(ctx, clusterDir), deployment.String()) {
		return input.Errorf(input.Position{}, "another command runs in the place of %s; end that one first", deployment)
	}
	return nil
}

// Claimed returns the Deployments in whose place a command runs, each as NAMESPACE/NAME.
func Claimed(ctx context.Context, clusterDir string) []string {
	var deployments []string
	for _, socket := range sockets(clusterDir) {
		if answer := ask(ctx, clusterDir, socket, deploymentPath); len(answer) > 0 {
			deployments = append(deployments, string(answer))
		}
	}
	return deployments
}

// ask returns nothing for a runner that was killed.
func ask(ctx context.Context, clusterDir, socket, path string) []byte {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, "http://runner"+path, nil) // The URL is valid.
	response, err := control.Client(clusterDir, socket).Do(request)
	if err != nil {
		return nil
	}
	defer func() { _ = response.Body.Close() }()
	answer, _ := io.ReadAll(response.Body)
	return answer
}

func (r *Runner) serveRefresh(w http.ResponseWriter, request *http.Request) {
	status := Status{Deployment: r.Deployment, Container: r.Container, Image: r.Image, Declared: r.Declared}
	sources := r.readSources()
	r.mu.Lock()
	a, isClosing := r.current, r.closing
	isStale := a != nil && a.sources != sources
	hasFailed := a != nil && a.failure != ""
	isOldBuild := sources.lagsBehind(r.builtFrom)
	r.mu.Unlock()
	switch {
	case isClosing:
		return
	case isOldBuild && !hasFailed:
		status.Warning = "its sources have changed since " + r.Args[0] + " was built; build it again to test them"
	case isStale && r.Debugger:
		status.Warning = "its sources have changed since it was built; start `seatrial debug` again to test them"
	case isStale && hasFailed && r.Declared:
		// The kubelet would wait out its back-off.
		r.update(func() { r.current = nil })
		if err := operator.ReplacePods(request.Context(), r.Client.Typed, r.Deployment); err != nil {
			status.Warning = "cannot replace its pod: " + err.Error()
		}
	case isStale, hasFailed && !r.Declared:
		r.Emit(event.Note{Text: "starting the command again"})
		a.stop()
		status.Restarted = true
	}
	hasPod := a != nil && (!hasFailed || !r.Declared)
	if hasPod || request.FormValue("onlyRunning") != "true" {
		r.awaitStart(request.Context(), &status)
	}
	_ = json.NewEncoder(w).Encode(status)
}

func (r *Runner) awaitStart(ctx context.Context, status *Status) {
	limited, cancel := context.WithTimeout(ctx, r.StartLimit)
	defer cancel()
	var a *attempt
	if !r.await(limited, func() bool {
		a = r.current
		return a != nil && (a.wanted.Err() == nil || r.Declared && a.failure != "")
	}) {
		status.Warning = "it is not running, since the Deployment has no pod that runs"
		return
	}
	limited, cancel = context.WithDeadline(ctx, a.began.Add(r.StartLimit))
	defer cancel()
	isKnown := r.await(limited, func() bool {
		status.Failure, status.Output = a.failure, string(a.output)
		return a.failure != "" || !a.started.IsZero()
	})
	if !isKnown {
		status.Warning = "it has neither made a request nor listened on one of the pod's ports yet"
	}
}

// sockets returns the names of those on which runners listen, or once did.
func sockets(clusterDir string) []string {
	names, _ := fs.Glob(os.DirFS(clusterDir), socketPattern) // The pattern is valid.
	return names
}

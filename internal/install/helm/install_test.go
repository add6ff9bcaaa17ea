package helm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	helmkube "helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	restfake "k8s.io/client-go/rest/fake"

	"github.com/seatrial/seatrial/internal/project/config"
)

// fakeCluster is both Helm's client and the Delegate. It lists what they are asked to do.
// Objects of the kind Thing are dependent, and those of the kind Blocker may block pods.
type fakeCluster struct {
	helmkube.Interface
	helmkube.Waiter
	calls []string
	// needsHooks says that the pods are not ready before the hooks have run.
	needsHooks bool
	// hookFailures is how many times a hook fails.
	hookFailures int
}

type objects = []*unstructured.Unstructured

func (f *fakeCluster) note(call string, all objects) error {
	for _, object := range all {
		call += " " + object.GetName()
	}
	f.calls = append(f.calls, call)
	return nil
}

func (f *fakeCluster) IsReachable() error { return nil }

func (f *fakeCluster) Build(reader io.Reader, _ bool) (helmkube.ResourceList, error) {
	text, err := io.ReadAll(reader)
	if err != nil {
		return nil, err
	}
	parsed, err := parseObjects(string(text))
	var resources helmkube.ResourceList
	for _, object := range parsed {
		empty := &restfake.RESTClient{
			NegotiatedSerializer: scheme.Codecs.WithoutConversion(),
			Resp:                 &http.Response{StatusCode: http.StatusNotFound, Body: http.NoBody},
		}
		mapping := &meta.RESTMapping{GroupVersionKind: object.GroupVersionKind(), Scope: meta.RESTScopeRoot}
		resources = append(resources, &resource.Info{Name: object.GetName(), Object: object, Client: empty, Mapping: mapping})
	}
	return resources, err
}

func (f *fakeCluster) Create(resources helmkube.ResourceList, _ ...helmkube.ClientCreateOption) (*helmkube.Result, error) {
	return &helmkube.Result{}, f.note("create", objectsOf(resources))
}

func (f *fakeCluster) Update(_, target helmkube.ResourceList, _ ...helmkube.ClientUpdateOption) (*helmkube.Result, error) {
	return &helmkube.Result{}, f.note("update", objectsOf(target))
}

func (f *fakeCluster) Delete(helmkube.ResourceList, metav1.DeletionPropagation) (*helmkube.Result, []error) {
	return &helmkube.Result{}, nil
}

func (f *fakeCluster) GetWaiterWithOptions(helmkube.WaitStrategy, ...helmkube.WaitOption) (helmkube.Waiter, error) {
	return f, nil
}

func (f *fakeCluster) WaitForDelete(helmkube.ResourceList, time.Duration) error { return nil }

func (f *fakeCluster) WatchUntilReady(helmkube.ResourceList, time.Duration) error {
	if f.hookFailures == 0 {
		return nil
	}
	f.hookFailures--
	return errors.New("exit 1")
}

func (f *fakeCluster) Prepare(_ context.Context, all objects) (objects, error) { return all, nil }

func (f *fakeCluster) IsDependent(object *unstructured.Unstructured, _ objects) bool {
	return object.GetKind() == "Thing"
}

func (f *fakeCluster) MayBlockPods(object *unstructured.Unstructured, _ objects) bool {
	return object.GetKind() == "Blocker"
}

func (f *fakeCluster) AwaitPodsCreated(_ context.Context, all objects) error {
	return f.note("await pods of", all)
}

func (f *fakeCluster) AwaitWorkloads(_ context.Context, all objects) error {
	return f.note("await workloads of", all)
}

func (f *fakeCluster) AwaitReady(_ context.Context, all objects) error { return f.note("await", all) }

func (f *fakeCluster) RestartFailing(_ context.Context, all objects) error {
	return f.note("restart", all)
}

func (f *fakeCluster) AwaitBeforeHooks(_ context.Context, all objects) (bool, error) {
	return !f.needsHooks, f.note("try", all)
}

func (f *fakeCluster) HookFailed(hook *unstructured.Unstructured, cause error) error {
	return fmt.Errorf("the hook %s: %w", hook.GetName(), cause)
}

// deployTo installs or upgrades a chart that has one template.
func (f *fakeCluster) deployTo(t *testing.T, releases *storage.Storage, template string) (int, error) {
	t.Helper()
	loaded, err := loadChart(t, config.Helm{}, map[string]string{"templates/all.yaml": template})
	check(t, err)
	configuration := &action.Configuration{
		KubeClient: f, Releases: releases, Capabilities: common.DefaultCapabilities, RESTClientGetter: connection{config: &rest.Config{}},
	}
	return loaded.deploy(t.Context(), configuration, f, "", false)
}

const (
	pod      = "---\n{apiVersion: v1, kind: Pod, metadata: {name: pod}}\n"
	thing    = "---\n{apiVersion: a/v1, kind: Thing, metadata: {name: thing}}\n"
	blocker  = "---\n{apiVersion: a/v1, kind: Blocker, metadata: {name: webhook}}\n"
	preHook  = "---\n{apiVersion: v1, kind: Secret, metadata: {name: pre, annotations: {helm.sh/hook: pre-install}}}\n"
	postHook = "---\n{apiVersion: v1, kind: Secret, metadata: {name: post, annotations: {helm.sh/hook: post-install}}}\n"
)

func TestTheOrderOfObjectsAndHooks(t *testing.T) {
	for _, c := range []struct {
		name, template string
		cluster        fakeCluster
		want           []string
	}{
		{name: "a hook before", template: pod + preHook, want: []string{"create pre", "create pod", "await pod"}},
		{name: "a dependent", template: thing + pod, want: []string{"create pod", "await pod", "create thing", "await pod thing"}},
		{
			name: "a webhook for pods", template: blocker + pod,
			want: []string{"create pod", "await pods of pod", "create webhook", "await pod webhook"},
		},
		{
			name: "a hook after", template: pod + thing + postHook,
			want: []string{"create pod", "try pod", "create thing", "try pod thing", "create post", "await pod thing"},
		},
		{
			name: "pods that need the hook", template: pod + postHook, cluster: fakeCluster{needsHooks: true},
			want: []string{"create pod", "try pod", "create post", "restart pod", "await pod"},
		},
		{
			name: "a hook that began too early", template: pod + postHook, cluster: fakeCluster{needsHooks: true, hookFailures: 1},
			want: []string{"create pod", "try pod", "create post", "await workloads of pod", "create post", "await pod"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := c.cluster.deployTo(t, storage.Init(driver.NewMemory()), c.template)
			check(t, err)
			if diff := cmp.Diff(c.want, c.cluster.calls); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAHookThatFailsWithReadyPodsIsNotRepeated(t *testing.T) {
	_, err := (&fakeCluster{hookFailures: 1}).deployTo(t, storage.Init(driver.NewMemory()), pod+postHook)
	if want := "the hook post: exit 1"; !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestASecondInstallIsAnUpgrade(t *testing.T) {
	const template = preHook + postHook +
		"---\napiVersion: v1\nkind: Pod\nmetadata:\n  name: r{{ .Release.Revision }}-{{ .Release.IsUpgrade }}"
	releases := storage.Init(driver.NewMemory())
	_, err := new(fakeCluster).deployTo(t, releases, template)
	check(t, err)
	second := &fakeCluster{}
	revision, err := second.deployTo(t, releases, template)
	check(t, err)
	if diff := cmp.Diff([]string{"update r2-true", "await r2-true"}, second.calls); diff != "" || revision != 2 {
		t.Errorf("revision %d: %s", revision, diff)
	}
}

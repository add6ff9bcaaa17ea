package controller

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/seatrial/seatrial/examples/peerpods/api/v1alpha1"
	"github.com/seatrial/seatrial/examples/peerpods/internal/manifests"
	"github.com/seatrial/seatrial/examples/peerpods/internal/podvm"
)

// cluster is a reconciler on a fake client, for what a real cluster cannot easily show.
type cluster struct {
	*reconciler
	t             *testing.T
	recorder      *events.FakeRecorder
	noCertManager bool
	statusWrites  int
	deleted       []string
}

func newCluster(t *testing.T, objects ...client.Object) *cluster {
	scheme, err := NewScheme()
	if err != nil {
		t.Fatal(err)
	}
	c := &cluster{t: t, recorder: events.NewFakeRecorder(100)}
	lacks := func(object client.Object) error {
		if kind := object.GetObjectKind().GroupVersionKind(); c.noCertManager && kind.Group == issuerKind.Group {
			return &meta.NoKindMatchError{GroupKind: kind.GroupKind()}
		}
		return nil
	}
	api := fake.NewClientBuilder().WithScheme(scheme).WithObjects(objects...).WithStatusSubresource(&v1alpha1.PeerPodConfig{}).
		WithInterceptorFuncs(interceptor.Funcs{
			Get: func(ctx context.Context, api client.WithWatch, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
				if err := lacks(object); err != nil {
					return err
				}
				return api.Get(ctx, key, object)
			},
			Delete: func(ctx context.Context, api client.WithWatch, object client.Object, _ ...client.DeleteOption) error {
				if err := lacks(object); err != nil {
					return err
				}
				c.deleted = append(c.deleted, describe(object))
				return api.Delete(ctx, object)
			},
			SubResourcePatch: func(
				ctx context.Context, api client.Client, _ string, object client.Object, patch client.Patch,
				_ ...client.SubResourcePatchOption,
			) error {
				c.statusWrites++
				return api.Status().Patch(ctx, object, patch)
			},
		}).Build()
	c.reconciler = &reconciler{
		Installation: Installation{Namespace: "operator", DaemonImage: "daemon", WebhookImage: "webhook"},
		client:       api, live: api, events: c.recorder, watchCertManager: func() error { return nil },
	}
	return c
}

func (c *cluster) pass() reconcile.Result {
	c.t.Helper()
	result, err := c.Reconcile(c.t.Context(), wholeCluster[0])
	if err != nil {
		c.t.Fatal(err)
	}
	return result
}

func (c *cluster) reason(config *v1alpha1.PeerPodConfig, conditionType string) string {
	c.t.Helper()
	if err := c.client.Get(c.t.Context(), client.ObjectKeyFromObject(config), config); err != nil {
		c.t.Fatal(err)
	}
	return meta.FindStatusCondition(config.Status.Conditions, conditionType).Reason
}

func configWithLimit(limit string) *v1alpha1.PeerPodConfig {
	return &v1alpha1.PeerPodConfig{
		ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "config", UID: "1"},
		Spec:       v1alpha1.PeerPodConfigSpec{Limit: limit},
	}
}

func TestASecondPassIsSilent(t *testing.T) {
	for _, limit := range []string{"2", "many"} {
		c := newCluster(t, configWithLimit(limit), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node"}})
		c.pass()
		writes, recorded := c.statusWrites, len(c.recorder.Events)
		if writes == 0 || recorded == 0 {
			t.Errorf("limit %s: the first pass made %d status writes and %d events, want some of each", limit, writes, recorded)
		}
		if result := c.pass(); !result.IsZero() || c.statusWrites != writes || len(c.recorder.Events) != recorded {
			t.Errorf("limit %s: the second pass returned %+v, with %d status writes and %d events",
				limit, result, c.statusWrites-writes, len(c.recorder.Events)-recorded)
		}
	}
}

func TestMissingCertManagerIsAConditionUntilItComes(t *testing.T) {
	config := configWithLimit("1")
	c := newCluster(t, config, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node"}})
	c.noCertManager = true
	if result := c.pass(); result.RequeueAfter == 0 {
		t.Error("cert-manager is not looked for again")
	}
	webhook, slots := c.reason(config, v1alpha1.WebhookReady), c.reason(config, v1alpha1.SlotsReady)
	if webhook != reasonCertManagerMissing || slots != "Advertised" {
		t.Errorf("the webhook is %s and the slots are %s", webhook, slots)
	}

	c.noCertManager = false
	if result := c.pass(); !result.IsZero() || c.reason(config, v1alpha1.WebhookReady) != "Issuing" {
		t.Errorf("with cert-manager got %+v and %+v", result, config.Status.Conditions)
	}
}

func TestWithdrawalStartsWithTheRegistration(t *testing.T) {
	for _, noCertManager := range []bool{false, true} {
		config := configWithLimit("1")
		c := newCluster(t, config)
		c.noCertManager = noCertManager
		c.pass()
		if err := c.client.Delete(t.Context(), config); err != nil {
			t.Fatal(err)
		}
		c.deleted = nil
		c.pass()
		if !strings.HasPrefix(c.deleted[0], "MutatingWebhookConfiguration ") ||
			!slices.Contains(c.deleted, "Service team/peerpodconfig-webhook") {
			t.Errorf("deleted in this order: %q", c.deleted)
		}
		if err := c.client.Get(t.Context(), client.ObjectKeyFromObject(config), config); err == nil {
			t.Errorf("the config is still there, with %q", config.Finalizers)
		}
	}
}

// That can happen only while the operator is not looking, since it puts the finalizer back.
func TestAConfigThatGoesWithoutItsFinalizerIsWithdrawn(t *testing.T) {
	config, node := configWithLimit("1"), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node"}}
	c := newCluster(t, config, node, manifests.Registration("team", "operator", manifests.Probing))
	c.pass()
	c.reason(config, v1alpha1.SlotsReady) // reads the config again
	if err := errors.Join(c.setFinalizer(t.Context(), config, false), c.client.Delete(t.Context(), config)); err != nil {
		t.Fatal(err)
	}
	c.pass()
	if err := c.client.Get(t.Context(), client.ObjectKeyFromObject(node), node); err != nil {
		t.Fatal(err)
	}
	if len(node.Status.Capacity) > 0 || !slices.Contains(c.deleted, "DaemonSet team/peerpodconfig-ctrl-caa-daemon") {
		t.Errorf("the node has %v, and these were deleted: %q", node.Status.Capacity, c.deleted)
	}
}

func TestWithNoConfigSlotsAreSomeoneElses(t *testing.T) {
	slots := corev1.ResourceList{podvm.DefaultSlotResource: resource.MustParse("3")}
	c := newCluster(t, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node"}, Status: corev1.NodeStatus{Capacity: slots}})
	c.pass()
	if c.statusWrites > 0 || len(c.deleted) > 0 {
		t.Errorf("made %d status writes and deleted %q", c.statusWrites, c.deleted)
	}
}

// The fake client calls no webhook, like an API server that cannot reach one.
func TestAReadyPodThatDoesNotAnswerIsGivenNoPods(t *testing.T) {
	webhook := manifests.NewWebhook("team", "webhook")
	registration := manifests.Registration("team", "operator", manifests.Probing)
	hooksOf(registration)[0]["clientConfig"].(map[string]any)["caBundle"] = "Q0E="
	webhook.Deployment.Object["status"] = map[string]any{"availableReplicas": int64(1)}
	config := configWithLimit("1")
	objects := []client.Object{config, registration, webhook.Deployment}
	for _, object := range webhook.Certificates {
		object.Object["status"] = map[string]any{"conditions": []any{map[string]any{"type": "Ready", "status": "True"}}}
		objects = append(objects, object)
	}
	c := newCluster(t, objects...)

	if _, err := c.Reconcile(t.Context(), wholeCluster[0]); err == nil {
		t.Error("the pass is not retried")
	}
	if reason := c.reason(config, v1alpha1.WebhookReady); reason != "NotAnswering" {
		t.Errorf("got the reason %s", reason)
	}
	live, err := c.find(t.Context(), registration)
	if err != nil || stageOf(live) != manifests.Probing || caBundle(live) != "Q0E=" {
		t.Errorf("got %v, %v; want a registration with its CA and no rule for pods", live, err)
	}
}

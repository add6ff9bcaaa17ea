package fastpath

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/kubernetes/pkg/controller/garbagecollector"
)

// These tests run on synctest's clock, which moves only when every goroutine is blocked.

func TestTheGarbageCollectorLearnsOfANewCRDAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newFakeCluster(t)
		c.resources.serve("v1", "secrets")
		c.startInformers()
		blocking := blockingDiscovery{ServerResourcesInterface: c.resources, served: c.discovery, ctx: t.Context()}
		look := func() (bool, time.Duration) {
			start := time.Now()
			found, err := garbagecollector.GetDeletableResources(t.Context(), discovery.ToServerResourcesInterfaceWithContext(blocking))
			c.must(err)
			_, hasThings := found[schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "things"}]
			return hasThings, time.Since(start)
		}
		if _, took := look(); took != 0 {
			t.Errorf("the first look takes %v", took)
		}
		if _, took := look(); took != stockSyncPeriod {
			t.Errorf("with no change, a look takes %v", took)
		}

		time.AfterFunc(time.Second, func() {
			c.must(c.objects.Tracker().Create(crds, &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: "things"}}, ""))
		})
		if _, took := look(); took != time.Second {
			t.Errorf("with a new CRD after 1s, a look takes %v", took)
		}
		// Discovery shows the CRD a little later than the watch does.
		c.resources.serve("example.com/v1", "things")
		if hasThings, took := look(); !hasThings || took != 0 {
			t.Errorf("the next look takes %v; it finds the resource: %t", took, hasThings)
		}
	})
}

func TestDiscoveryIsAskedAgainOnlyAfterAChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newFakeCluster(t)
		c.resources.serve("v1", "secrets")
		c.startInformers()
		readsAfterTwoCalls := func() int {
			for range 2 {
				_, err := c.discovery.cached()
				c.must(err)
			}
			return c.resources.reads
		}
		if reads := readsAfterTwoCalls(); reads != 1 {
			t.Errorf("with no change there are %d reads, want 1", reads)
		}
		c.must(c.objects.Tracker().Delete(apiServices, "", "v1."))
		synctest.Wait()
		if reads := readsAfterTwoCalls(); reads != 3 {
			t.Errorf("just after a change there are %d reads, want 3", reads)
		}
	})
}

func TestAResourceThatDiscoveryShowedLateIsStillDeleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newFakeCluster(t)
		c.resources.serve("v1", "secrets")
		c.startInformers()
		_, err := c.discovery.cached()
		c.must(err)
		c.resources.serve("example.com/v1", "things")
		lists, err := c.discovery.namespacedResources(sets.New(schema.GroupResource{Group: "example.com", Resource: "things"}))
		c.must(err)
		if len(lists) != 2 || len(lists[1].APIResources) != 1 {
			t.Errorf("got %v", lists)
		}
	})
}

func TestADeletedNamespaceIsEmptiedOfWhatItCanHold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "brief"}}
		namespace.Spec.Finalizers = []corev1.FinalizerName{corev1.FinalizerKubernetes}
		c := newFakeCluster(t, namespace)
		c.resources.serve("v1", "secrets", "podtemplates")
		c.resources.serve("aggregated.example.com/v1", "widgets")
		deleter := &NamespaceDeleter{Client: c.client, Objects: c.objects, Discovery: c.discovery, Tracker: &NamespaceTracker{}}
		run, err := deleter.Watch(c.informers)
		c.must(err)
		c.startInformers()
		c.objects.PrependReactor("list", "*", func(clienttesting.Action) (bool, runtime.Object, error) { return true, &metav1.List{}, nil })
		go run(t.Context())

		creation, finishCreation := context.WithCancel(t.Context())
		track(creation, t, deleter.Tracker, admission.Create, "brief", "secrets", "")
		namespace.DeletionTimestamp = new(metav1.Now())
		_, err = c.client.CoreV1().Namespaces().Update(t.Context(), namespace, metav1.UpdateOptions{})
		c.must(err)
		synctest.Wait()
		if emptied := c.emptiedResources(); len(emptied) > 0 {
			t.Errorf("during a creation it emptied %v", emptied)
		}

		finishCreation()
		<-time.After(10 * time.Millisecond)
		if emptied := c.emptiedResources(); !slices.Equal(emptied, []string{"secrets", "widgets"}) {
			t.Errorf("it emptied %v", emptied)
		}
		isFinalize := func(action clienttesting.Action) bool { return action.GetSubresource() == "finalize" }
		if !slices.ContainsFunc(c.client.Actions(), isFinalize) {
			t.Error("the namespace was not finalized")
		}
	})
}

func (c *fakeCluster) emptiedResources() []string {
	var emptied []string
	for _, action := range c.objects.Actions() {
		if action.GetVerb() == "delete-collection" {
			emptied = append(emptied, action.GetResource().Resource)
		}
	}
	slices.Sort(emptied)
	return emptied
}

func TestALeaseIsReleasedWhenItsDeletedPodHasStopped(t *testing.T) {
	for _, test := range []struct {
		name, holder string
		deleted      bool
		phase        corev1.PodPhase
		want         string
	}{
		{"deleted and stopped", "leader_1", true, corev1.PodFailed, ""},
		{"still running", "leader_1", true, corev1.PodRunning, "leader_1"},
		{"not deleted", "leader_1", false, corev1.PodFailed, "leader_1"},
		{"another pod's", "other_1", true, corev1.PodFailed, "other_1"},
	} {
		synctest.Test(t, func(t *testing.T) {
			name := metav1.ObjectMeta{Namespace: "default", Name: "leader"}
			pod := &corev1.Pod{ObjectMeta: name}
			held := &coordinationv1.Lease{ObjectMeta: name, Spec: coordinationv1.LeaseSpec{HolderIdentity: &test.holder}}
			c := newFakeCluster(t, pod, held)
			c.must(ReleaseLeases(t.Context(), c.client, c.informers))
			c.startInformers()

			pod.Status.Phase = test.phase
			if test.deleted {
				pod.DeletionTimestamp = new(metav1.Now())
			}
			_, err := c.client.CoreV1().Pods("default").Update(t.Context(), pod, metav1.UpdateOptions{})
			c.must(err)
			synctest.Wait()
			lease, err := c.client.CoordinationV1().Leases("default").Get(t.Context(), "leader", metav1.GetOptions{})
			c.must(err)
			if got := *lease.Spec.HolderIdentity; got != test.want {
				t.Errorf("%s: the holder is %q, want %q", test.name, got, test.want)
			}
		})
	}
}

func TestASlowNamespaceDoesNotKeepTheCAFromOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newFakeCluster(t, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "stuck"}})
		run, err := NewCAPublisher(fakeStuckClient{c.client, t.Context()}, c.informers, []byte("the CA"))
		c.must(err)
		c.startInformers()
		go run(t.Context())
		synctest.Wait()

		_, err = c.client.CoreV1().Namespaces().Create(
			t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "new"}}, metav1.CreateOptions{})
		c.must(err)
		synctest.Wait()
		published, err := c.client.CoreV1().ConfigMaps("new").Get(t.Context(), "kube-root-ca.crt", metav1.GetOptions{})
		c.must(err)
		if got := published.Data["ca.crt"]; got != "the CA" {
			t.Errorf("the new namespace has %q", got)
		}
	})
}

// fakeStuckClient holds each request for the ConfigMaps of the namespace "stuck" until ctx ends.
type fakeStuckClient struct {
	kubernetes.Interface
	ctx context.Context
}

func (f fakeStuckClient) CoreV1() typedcorev1.CoreV1Interface {
	return fakeStuckCore{f.Interface.CoreV1(), f.ctx}
}

type fakeStuckCore struct {
	typedcorev1.CoreV1Interface
	ctx context.Context
}

func (f fakeStuckCore) ConfigMaps(namespace string) typedcorev1.ConfigMapInterface {
	if namespace == "stuck" {
		<-f.ctx.Done()
	}
	return f.CoreV1Interface.ConfigMaps(namespace)
}

package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/examples/nsx/api/v1alpha1"
)

const patience = 10 * time.Minute

// cluster is a namespace of the benchmark's own, with a watch on its accounts.
type cluster struct {
	client.WithWatch
	b         *testing.B
	namespace string
	changes   <-chan watch.Event
	accounts  map[string]*v1alpha1.NSXServiceAccount // as the watch last saw them
}

// connect uses only the file that KUBECONFIG names, and only if the simulator runs there.
func connect(b *testing.B) *cluster {
	path := os.Getenv("KUBECONFIG")
	if path == "" {
		b.Fatal("KUBECONFIG is not set; name a test cluster, as `seatrial run . -- go test …` does")
	}
	config, err := clientcmd.BuildConfigFromFlags("", path)
	must(b, err)
	config.QPS = -1
	scheme := runtime.NewScheme()
	must(b, errors.Join(corev1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)))
	api, err := client.NewWithWatch(config, client.Options{Scheme: scheme})
	must(b, err)
	if err := api.Get(b.Context(), client.ObjectKey{Namespace: "nsx-system", Name: "nsx-simulator"}, &corev1.Service{}); err != nil {
		b.Fatalf("this does not look like a test cluster with config/simulated: %v", err)
	}

	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "bench-"}}
	must(b, api.Create(b.Context(), namespace))
	c := &cluster{WithWatch: api, b: b, namespace: namespace.Name, accounts: map[string]*v1alpha1.NSXServiceAccount{}}
	// The API server ends a watch that falls behind; this one then resumes where it was.
	watcher, err := watchtools.NewRetryWatcherWithContext(context.Background(), namespace.ResourceVersion, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return api.Watch(ctx, &v1alpha1.NSXServiceAccountList{}, &client.ListOptions{Namespace: c.namespace, Raw: &options})
		},
	})
	must(b, err)
	c.changes = watcher.ResultChan()
	b.Cleanup(func() {
		defer watcher.Stop()
		ctx, inNamespace := context.Background(), client.InNamespace(c.namespace)
		must(b, errors.Join(
			api.DeleteAllOf(ctx, &v1alpha1.NSXServiceAccount{}, inNamespace),
			api.DeleteAllOf(ctx, &corev1.Service{}, inNamespace),
			api.Delete(ctx, namespace),
		))
		c.awaitAll(0, nil)
	})
	return c
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (c *cluster) createAccounts(count int) {
	var group errgroup.Group
	group.SetLimit(8)
	for i := range count {
		group.Go(func() error {
			metadata := metav1.ObjectMeta{Namespace: c.namespace, Name: fmt.Sprint("guest-", i)}
			return c.Create(c.b.Context(), &v1alpha1.NSXServiceAccount{ObjectMeta: metadata})
		})
	}
	must(c.b, group.Wait())
}

// next takes one change from the watch. It returns false if the deadline comes first.
func (c *cluster) next(deadline <-chan time.Time) bool {
	select {
	case change := <-c.changes:
		account, ok := change.Object.(*v1alpha1.NSXServiceAccount)
		if !ok {
			c.b.Fatalf("the watch ended: %v", change.Object)
		}
		c.accounts[account.Name] = account
		if change.Type == watch.Deleted {
			delete(c.accounts, account.Name)
		}
		return true
	case <-deadline:
		return false
	}
}

// awaitAll returns once there are count accounts and all are done, with the number of writes that took.
func (c *cluster) awaitAll(count int, done func(v1alpha1.NSXServiceAccountStatus) bool) (writes int) {
	allDone := func() bool {
		for _, account := range c.accounts {
			if !done(account.Status) {
				return false
			}
		}
		return true
	}
	for deadline := time.After(patience); len(c.accounts) != count || !allDone(); writes++ {
		if !c.next(deadline) {
			c.b.Fatalf("the accounts did not settle within %v", patience)
		}
	}
	return writes
}

func (c *cluster) countWrites(during time.Duration) (writes int) {
	for deadline := time.After(during); c.next(deadline); {
		writes++
	}
	return writes
}

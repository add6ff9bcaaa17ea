//go:build !quick

package apiserver_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/embedded/apiserver/limits"
	"github.com/seatrial/seatrial/internal/kube"
)

var (
	budget = limits.Budget{History: 8 << 20, Objects: 16 << 20}
	large  = strings.Repeat("x", 500_000)
)

func newNamespace(t *testing.T) string {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "limits-"}}
	return must(shared.admin.Typed.CoreV1().Namespaces().Create(t.Context(), namespace, metav1.CreateOptions{})).Name
}

func createConfigMap(t *testing.T, client *kube.Client, namespace, name, value string) (*corev1.ConfigMap, error) {
	object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{"value": value}}
	return client.Typed.CoreV1().ConfigMaps(namespace).Create(t.Context(), object, metav1.CreateOptions{})
}

// loop writes so many megabytes to the ConfigMap "hot".
func loop(t *testing.T, namespace string, megabytes int) {
	objects := shared.alice.Typed.CoreV1().ConfigMaps(namespace)
	object := must(createConfigMap(t, shared.alice, namespace, "hot", large))
	for i := range 2 * megabytes {
		object.Labels = map[string]string{"count": fmt.Sprint(i)}
		object = must(objects.Update(t.Context(), object, metav1.UpdateOptions{}))
	}
}

func heapMegabytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc >> 20)
}

func etcdMegabytes() int64 {
	var bytes int64
	_ = filepath.WalkDir(filepath.Join(shared.dir, "etcd"), func(path string, _ fs.DirEntry, _ error) error {
		var stat syscall.Stat_t
		if syscall.Stat(path, &stat) == nil {
			bytes += stat.Blocks * 512
		}
		return nil
	})
	return bytes >> 20
}

func firstEvent(watcher watch.Interface, err error) watch.Event {
	check(err)
	defer watcher.Stop()
	return <-watcher.ResultChan()
}

func TestAHotLoopIsBoundedAndCostsOtherClientsNothing(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	hot, quiet := newNamespace(t), newNamespace(t)
	core := shared.admin.Typed.CoreV1()
	for _, name := range []string{"a", "b"} {
		must(createConfigMap(t, shared.admin, quiet, name, "early"))
	}
	firstPage := must(core.ConfigMaps(quiet).List(ctx, metav1.ListOptions{Limit: 1}))
	since := metav1.ListOptions{ResourceVersion: firstPage.ResourceVersion}
	event := &corev1.Event{ObjectMeta: metav1.ObjectMeta{Name: "early"}, InvolvedObject: corev1.ObjectReference{Namespace: quiet}}
	must(core.Events(quiet).Create(ctx, event, metav1.CreateOptions{}))

	readJournal(t, "after=-1")
	before := heapMegabytes()
	const written = 400
	loop(t, hot, written)
	// Any store that kept every write would hold all of it. What rightly stays is etcd's log of up to a hundred writes and
	// 16 MiB of the journal, once etcd has committed and compacted in the background.
	if err := kube.Poll(ctx, func() (bool, error) { return heapMegabytes()-before < written/2, nil }); err != nil {
		t.Fatalf("the heap has grown by %d MiB", heapMegabytes()-before)
	}
	if err := kube.Poll(ctx, func() (bool, error) { return etcdMegabytes() < 60, nil }); err != nil {
		t.Fatalf("etcd's files take %d MiB", etcdMegabytes())
	}

	must(createConfigMap(t, shared.admin, quiet, "c", "late"))
	rest := must(core.ConfigMaps(quiet).List(ctx, metav1.ListOptions{Continue: firstPage.Continue}))
	if len(rest.Items) != 1 || rest.Items[0].Name != "b" || rest.ResourceVersion != firstPage.ResourceVersion {
		t.Errorf("the list goes on with %v", rest)
	}
	if got := firstEvent(core.Events(quiet).Watch(ctx, since)); got.Type != watch.Added {
		t.Errorf("a watch of another resource gets %v", got)
	}
	if got := firstEvent(core.ConfigMaps(quiet).Watch(ctx, since)); got.Type != watch.Added || got.Object.(metav1.Object).GetName() != "c" {
		t.Errorf("a watch of another namespace gets %v", got)
	}
	for _, namespace := range []string{hot, metav1.NamespaceAll} {
		got := firstEvent(core.ConfigMaps(namespace).Watch(ctx, since))
		if got.Type != watch.Error || !apierrors.IsResourceExpired(apierrors.FromObject(got.Object)) {
			t.Errorf("a watch of %q, which has missed changes, gets an event of the type %s", namespace, got.Type)
		}
	}
}

func TestAFullStoreNamesTheWriterAndCanBeEmptied(t *testing.T) {
	namespace := newNamespace(t)
	objects := shared.alice.Typed.CoreV1().ConfigMaps(namespace)
	patch := func(name, text string) error {
		_, err := objects.Patch(t.Context(), name, types.MergePatchType, []byte(text), metav1.PatchOptions{})
		return err
	}
	fill := func(client *kube.Client, prefix string) (int, error) {
		for i := range 100 {
			if _, err := createConfigMap(t, client, namespace, fmt.Sprint(prefix, i), large); err != nil {
				return i, err
			}
		}
		return 100, nil
	}
	made, refusal := fill(shared.alice, "leak-")
	if made < 20 || made > 34 || !strings.Contains(fmt.Sprint(refusal), "the embedded cluster is full: alice wrote ") {
		t.Fatalf("after %d objects: %v", made, refusal)
	}
	var status journal.StoreStatus
	check(json.Unmarshal([]byte(get(t, journal.StorePath)), &status))
	if status.Message != refusal.Error() || status.Refused.IsZero() {
		t.Errorf("the status is %+v", status)
	}
	if err := patch("leak-0", `{"data": {"more": "`+large+`"}}`); err == nil {
		t.Error("an object may still grow")
	}
	if made, err := fill(shared.admin, "other-"); made < 3 || made > 5 || !strings.Contains(fmt.Sprint(err), "alice wrote") {
		t.Errorf("another writer makes %d objects: %v", made, err)
	}

	check(patch("leak-0", `{"metadata": {"finalizers": ["example.com/a"]}, "data": null}`))
	check(objects.DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	check(patch("leak-0", `{"metadata": {"finalizers": null}}`))
	must(createConfigMap(t, shared.alice, namespace, "new", large))
	left := must(objects.List(t.Context(), metav1.ListOptions{})).Items
	if slices.ContainsFunc(left, func(object corev1.ConfigMap) bool { return object.Name != "new" }) {
		t.Errorf("%d objects are left", len(left))
	}
}

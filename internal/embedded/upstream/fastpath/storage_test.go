package fastpath

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
)

// fakeStore refuses its first reads, as a watch cache does while it fills.
type fakeStore struct {
	storage.Interface
	refusals, answers int
	destroyed         bool
}

func (f *fakeStore) read() error {
	if f.refusals > 0 {
		f.refusals--
		return apierrors.NewTooManyRequests("storage is initializing", 1)
	}
	f.answers++
	return nil
}

func (f *fakeStore) GetList(context.Context, string, storage.ListOptions, runtime.Object) error {
	return f.read()
}

func (f *fakeStore) Watch(context.Context, string, storage.ListOptions) (watch.Interface, error) {
	return watch.NewEmptyWatch(), f.read()
}

func (f *fakeStore) open() (storage.Interface, factory.DestroyFunc, error) {
	return f, func() { f.destroyed = true }, nil
}

func TestEtcdAnswersTheListsThatMustBeCurrent(t *testing.T) {
	var cache, etcd fakeStore
	store := &directStore{Interface: &cache, openEtcd: etcd.open}
	for _, version := range []string{"", "0", "17"} {
		if err := store.GetList(t.Context(), "/pods", storage.ListOptions{ResourceVersion: version}, nil); err != nil {
			t.Fatal(err)
		}
	}
	store.closeEtcd()
	if etcd.answers != 1 || cache.answers != 2 || !etcd.destroyed {
		t.Errorf("etcd is %+v, and the cache %+v", etcd, cache)
	}
}

func TestTheCacheAnswersIfEtcdCannotBeOpened(t *testing.T) {
	var cache fakeStore
	fail := func() (storage.Interface, factory.DestroyFunc, error) { return nil, nil, errors.New("no socket") }
	store := &directStore{Interface: &cache, openEtcd: fail}
	defer store.closeEtcd()
	if err := store.GetList(t.Context(), "/pods", storage.ListOptions{}, nil); err != nil || cache.answers != 1 {
		t.Errorf("got %v, and %d answers from the cache", err, cache.answers)
	}
}

func TestReadsAreHeldWhileTheCacheFills(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache := fakeStore{refusals: 5}
		store := &directStore{Interface: &cache}
		if watcher, err := store.Watch(t.Context(), "/things", storage.ListOptions{}); watcher == nil || err != nil {
			t.Errorf("a watch gets %v, %v", watcher, err)
		}
		cache.refusals = 5
		if err := store.GetList(t.Context(), "/things", storage.ListOptions{ResourceVersion: "0"}, nil); err != nil {
			t.Errorf("a list gets %v", err)
		}
		cache.refusals = 1000
		if _, err := store.Watch(t.Context(), "/things", storage.ListOptions{}); !apierrors.IsTooManyRequests(err) {
			t.Errorf("a watch of a cache that never fills gets %v", err)
		}
	})
}

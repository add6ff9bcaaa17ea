package watchcache

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apiserver/pkg/storage/cacher/store"
)

func TestAWatchIsToldOfEveryEventThatWasDroppedBeneathIt(t *testing.T) {
	dropped := droppedEvents{knownSince: 5}
	dropped.add("/pods/quiet/a", 10)
	dropped.add("/pods/hot/a", 20)
	expect := func(path string, since uint64, want bool) {
		t.Helper()
		if got := dropped.noneSince(path, since); got != want {
			t.Errorf("%s since %d: got %t", path, since, got)
		}
	}
	expect("/pods/", 19, false)
	expect("/pods", 20, true)
	expect("/pods/quiet", 9, false)
	expect("/pods/quiet/", 10, true)
	expect("/pods/hot/a", 19, false)
	expect("/pods/hot/b", 5, true)
	expect("/pods/hot/b", 4, false)

	for i := range uint64(2 * maxPaths) {
		dropped.add(fmt.Sprint("/pods/hot/new-", i), 100+i)
	}
	expect("/pods/hot/a", 19, false)
	expect("/pods/quiet", 10, true)
	if names := len(dropped.levels[3].last); names > maxPaths {
		t.Errorf("it keeps %d names", names)
	}
}

func TestSnapshotsOutlastTheHistoryOnlyForListsThatNeedThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, objects := &snapshots{Snapshotter: store.NewSnapshotter()}, store.NewIndexer(nil)
		for revision := uint64(10); revision <= 50; revision += 10 {
			if err := objects.Add(&store.Element{Key: fmt.Sprint("/pods/", revision)}); err != nil {
				t.Fatal(err)
			}
			s.Add(revision, objects)
		}
		// A snapshot has one object for each ten of its revision.
		expect := func(counts map[uint64]int) {
			t.Helper()
			for revision, want := range counts {
				var items []any
				if snapshot, found := s.GetLessOrEqual(revision); found {
					items, _ = snapshot.OrderedListPrefix("/pods/", "")
				}
				if len(items) != want {
					t.Errorf("at %d there are %d objects, want %d", revision, len(items), want)
				}
			}
		}
		for _, revision := range []uint64{12, 15, 25} {
			s.pin(revision, 2)
		}
		s.RemoveLess(45)
		expect(map[uint64]int{12: 0, 15: 1, 25: 2, 35: 0, 44: 0, 45: 4, 50: 5})
		s.RemoveLess(60)
		s.releaseOldPins()
		expect(map[uint64]int{15: 1, 55: 0, 60: 5, 70: 5})
		<-time.After(6 * time.Minute)
		s.releaseOldPins()
		expect(map[uint64]int{15: 0, 60: 5})
		s.Reset()
		expect(map[uint64]int{60: 0})
	})
}

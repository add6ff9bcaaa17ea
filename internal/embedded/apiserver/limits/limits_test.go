package limits

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"
)

var (
	configMaps = schema.GroupResource{Resource: "configmaps"}
	secrets    = schema.GroupResource{Resource: "secrets"}
)

func TestEtcdForgetsWhatIsTooMuchAtOnceAndWhatIsOldLater(t *testing.T) {
	l := New(Budget{History: 1600}, nil)
	for revision := range uint64(16) {
		l.record(configMaps, revision+1, 100, 100)
	}
	expect := func(when string, horizon uint64) {
		t.Helper()
		if l.etcd.horizon != horizon {
			t.Errorf("%s the horizon is %d, want %d", when, l.etcd.horizon, horizon)
		}
	}
	l.expire(l.etcd.changes[0].at.Add(keptFor - time.Second))
	expect("within the budget", 0)
	l.record(configMaps, 17, 100, 100)
	expect("beyond the budget", 3)
	l.expire(time.Now().Add(time.Hour))
	expect("after a rest", 17)
	l.record(configMaps, 18, 100, 100)
	l.etcd.changes[0].at = l.etcd.largeUntil.Add(time.Second)
	l.expire(time.Now().Add(time.Hour))
	expect("with a small history", 17)
}

func TestTheLedgerDoesNotDependOnTheOrderInWhichWritesAreRecorded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		type write struct {
			key objectKey
			entry
		}
		var writes []write
		latest := map[objectKey]int64{}
		for revision := range rapid.Uint64Range(1, 30).Draw(t, "count") {
			key := objectKey{configMaps, rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "key")}
			latest[key] = rapid.Int64Range(0, 5).Draw(t, "bytes")
			writes = append(writes, write{key, entry{revision: revision + 1, bytes: latest[key], writer: fmt.Sprint(revision % 2)}})
		}
		l := newLedger(0)
		for _, w := range rapid.Permutation(writes).Draw(t, "order") {
			l.put(w.key, w.entry)
		}
		var want int64
		for _, bytes := range latest {
			want += bytes
		}
		if l.total != want || l.bytesOf(configMaps) != want {
			t.Fatalf("the total is %d and the shares are %v, want %d", l.total, l.shares, want)
		}
	})
}

func TestWhoAnswersForAnObject(t *testing.T) {
	l := newLedger(1)
	key := objectKey{secrets, "one"}
	for i, step := range []struct {
		writer string
		bytes  int64
		want   string
	}{{"creator", 100, "creator"}, {"labeller", 110, "creator"}, {"stuffer", 5000, "stuffer"}} {
		l.put(key, entry{revision: uint64(i + 1), bytes: step.bytes, writer: step.writer})
		if err := l.admit(objectKey{secrets, "two"}, "anyone", 1); !strings.Contains(fmt.Sprint(err), step.want+" wrote 1 secrets") {
			t.Errorf("after the write of %s: %v", step.writer, err)
		}
	}
	if err := l.admit(key, "stuffer", 5000); err != nil {
		t.Errorf("a write that adds nothing gets %v", err)
	}
	if _, changed := l.put(key, entry{revision: 3, bytes: 5000}); changed {
		t.Error("a write that changed nothing counts as history")
	}
}

func TestAnObjectThatEtcdExpiresMakesRoom(t *testing.T) {
	l, now := newLedger(100), time.Now()
	l.put(objectKey{secrets, "lasting"}, entry{revision: 1, bytes: 10})
	l.put(objectKey{secrets, "brief"}, entry{revision: 2, bytes: 90, expires: now.Add(time.Hour)})
	l.expire(now)
	if !l.isFull() {
		t.Error("it has room before the hour is up")
	}
	l.expire(now.Add(2 * time.Hour))
	if l.total != 10 || len(l.objects) != 1 {
		t.Errorf("it has %d objects of %d bytes", len(l.objects), l.total)
	}
}

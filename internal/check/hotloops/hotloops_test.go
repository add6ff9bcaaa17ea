package hotloops

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/journal/diff"
)

func TestFind(t *testing.T) {
	const account, loop = "system:serviceaccount:a:b", "hot loop: a/b wrote Widget one 20 times in 19ms, "
	constant := func(int) any { return 0 }
	for name, c := range map[string]struct {
		user  string
		count int
		every time.Duration
		value func(i int) any
		want  string
	}{
		"no change":   {account, 100, time.Millisecond, constant, loop + "changing nothing"},
		"just enough": {account, 20, time.Millisecond, constant, loop + "changing nothing"},
		"fight":       {account, 100, time.Millisecond, func(i int) any { return i % 2 }, loop + "going back and forth in size"},
		"timestamps":  {account, 100, time.Millisecond, func(i int) any { return 1900000000 + i }, loop + "changing only the time in size"},
		"too few":     {account, 19, time.Millisecond, constant, ""},
		"progress":    {account, 100, time.Millisecond, func(i int) any { return i / 3 }, ""},
		"long cycle":  {account, 100, time.Millisecond, func(i int) any { return i % (maxCycle + 1) }, ""},
		"slow":        {account, 100, time.Second, constant, ""},
		"not a pod":   {"alice", 100, time.Millisecond, constant, ""},
	} {
		var writes []journal.Write
		for i := range c.count {
			writes = append(writes, journal.Write{
				Time: time.Unix(0, 0).Add(time.Duration(i) * c.every), User: c.user, Verb: journal.Update, Kind: "Widget", Name: "one",
				Changes: diff.Objects(map[string]any{"size": c.value(i)}, map[string]any{"size": c.value(i + 1)}, false),
			})
		}
		if got := strings.Join(find(writes), "\n"); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestRestartsMakeNoHotLoop(t *testing.T) {
	for name, c := range map[string]struct {
		pod   func(i int) int
		loops int
	}{
		"each new pod flips a field and flips it back": {func(i int) int { return i / 10 }, 0},
		"two pods fight": {func(i int) int { return i % 2 }, 1},
	} {
		var writes []journal.Write
		for i := range 100 {
			writes = append(writes, journal.Write{
				User: "system:serviceaccount:a:b", Pod: fmt.Sprint("a/pod-", c.pod(i)), Verb: journal.Update, Kind: "Widget", Name: "one",
				Changes: diff.Objects(map[string]any{"size": i % 2}, map[string]any{"size": (i + 1) % 2}, false),
			})
		}
		if got := find(writes); len(got) != c.loops {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestWritesWithoutRestAreAHotLoopWhateverTheyChange(t *testing.T) {
	const account = "system:serviceaccount:a:b"
	for name, c := range map[string]struct {
		user  string
		count int
		every time.Duration
		want  string
	}{
		"a pod's":        {account, 601, time.Second / 10, "hot loop: a/b wrote Widget one 601 times in 1m0s, changing size"},
		"a script's":     {"seatrial-admin", 201, time.Second / 10, "hot loop: kubectl wrote Widget one 201 times in 20s, changing size"},
		"short but fast": {account, 1001, time.Millisecond, "hot loop: a/b wrote Widget one 1001 times in 1s, changing size"},
		"a burst":        {account, 999, time.Millisecond, ""},
		"too few":        {account, 199, time.Second / 10, ""},
		"with rests":     {account, 2000, 2 * time.Second, ""},
		"Kubernetes'":    {"system:kube-controller-manager", 2000, time.Second / 10, ""},
	} {
		var writes []journal.Write
		for i := range c.count {
			writes = append(writes, journal.Write{
				Time: time.Unix(0, 0).Add(time.Duration(i) * c.every), User: c.user, Agent: "kubectl", Verb: journal.Update,
				Kind: "Widget", Name: "one", Changes: diff.Objects(map[string]any{"size": i}, map[string]any{"size": i + 1}, false),
			})
		}
		if got := strings.Join(find(writes), "\n"); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestALoopIsDescribedByMostOfItsWrites(t *testing.T) {
	create := journal.Write{User: "alice", Verb: journal.Create, Kind: "Widget", Name: "one"}
	update, remove := create, create
	update.Verb, update.Changes = journal.Update, diff.Objects(map[string]any{"size": 1}, map[string]any{"size": 2}, false)
	remove.Verb = journal.Delete
	for want, writes := range map[string][]journal.Write{
		"changing size":            append(slices.Repeat([]journal.Write{update}, hugeStreak), remove),
		"deleting and creating it": slices.Repeat([]journal.Write{remove, create, update}, hugeStreak),
	} {
		if got := find(writes); len(got) != 1 || !strings.HasSuffix(got[0], want) {
			t.Errorf("got %q, want one that ends in %q", got, want)
		}
	}
}

func TestALoopIsReportedOnce(t *testing.T) {
	write := journal.Write{User: "system:serviceaccount:a:b", Verb: journal.Update, Kind: "Widget", Name: "one"}
	if got := find(slices.Repeat([]journal.Write{write}, 5000)); len(got) != 1 || !strings.HasSuffix(got[0], "changing nothing") {
		t.Errorf("got %q", got)
	}
}

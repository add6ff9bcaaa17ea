package suite

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestBalancedShardsDifferByOneTestAtMost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seconds := rapid.SliceOfN(rapid.IntRange(1, 100), 1, 30).Draw(t, "seconds")
		count := rapid.IntRange(1, len(seconds)).Draw(t, "shards")
		var tests []Test
		for i := range seconds {
			tests = append(tests, Test{Name: fmt.Sprint(i), Line: i})
		}
		times := func(_ Suite, test Test) (time.Duration, bool) {
			return time.Duration(seconds[test.Line]) * time.Second, true
		}
		var seen, loads []int
		var divisions []string
		for index := range count {
			s := &listed{tests: tests}
			divisions = append(divisions, Shard{Index: index, Count: count}.Apply([]Suite{s}, times))
			load := 0
			for _, test := range s.tests {
				seen, load = append(seen, test.Line), load+seconds[test.Line]
			}
			loads = append(loads, load)
		}
		slices.Sort(seen)
		if len(seen) != len(tests) || len(slices.Compact(seen)) != len(tests) || len(slices.Compact(divisions)) != 1 {
			t.Fatalf("the shards have %v, of the divisions %v", seen, divisions)
		}
		if slices.Min(loads) == 0 || slices.Max(loads)-slices.Min(loads) > slices.Max(seconds) {
			t.Fatalf("the shards take %v", loads)
		}
	})
}

func TestTestsThatRunAloneAreSpreadFirst(t *testing.T) {
	tests := []Test{{Name: "long", Concurrent: true}, {Name: "alone"}, {Name: "also alone"}}
	times := func(_ Suite, test Test) (time.Duration, bool) { return time.Hour, test.Concurrent }
	for index := range 2 {
		s := &listed{tests: tests}
		Shard{Index: index, Count: 2}.Apply([]Suite{s}, times)
		if alone := slices.DeleteFunc(s.tests, func(test Test) bool { return test.Concurrent }); len(alone) != 1 {
			t.Errorf("shard %d runs %v alone", index, alone)
		}
	}
}

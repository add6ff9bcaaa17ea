package suite

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"
)

// Shard is one of Count runs that share the tests. The zero Shard has them all.
type Shard struct{ Index, Count int }

// Times returns how long a test took in an earlier run, and false if that is not known.
type Times func(Suite, Test) (time.Duration, bool)

// unit is a test with all its scenarios, which stay together.
type unit struct {
	name       string
	concurrent bool
	time       time.Duration
	isTimed    bool
	shard      int
}

// Apply narrows the suites to the shard's tests. With times, the shards get equal shares of those, and
// otherwise runs of consecutive tests. It returns a text that is the same for all shards of one division.
func (s Shard) Apply(suites []Suite, times Times) (division string) {
	if s.Count == 0 {
		return ""
	}
	units, unitOf := unitsOf(suites, times)
	if times == nil {
		for shard := range s.Count {
			for _, u := range units[len(units)*shard/s.Count : len(units)*(shard+1)/s.Count] {
				u.shard = shard
			}
		}
	} else {
		balance(units, s.Count)
	}
	for i, suite := range suites {
		suite.Narrow(func(index int) bool { return unitOf[i][index].shard == s.Index })
	}
	hash := sha256.New()
	for _, u := range units {
		_, _ = fmt.Fprintf(hash, "%q %d\n", u.name, u.shard)
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

// unitsOf also returns the unit of each suite's tests.
func unitsOf(suites []Suite, times Times) (units []*unit, unitOf [][]*unit) {
	unitOf = make([][]*unit, len(suites))
	for i, suite := range suites {
		for _, test := range suite.Tests() {
			if !test.WithPrevious || len(units) == 0 {
				units = append(units, &unit{name: suite.Name() + " " + test.Name, concurrent: test.Concurrent})
			}
			u := units[len(units)-1]
			unitOf[i] = append(unitOf[i], u)
			if times != nil {
				took, isTimed := times(suite, test)
				u.time, u.isTimed = u.time+took, u.isTimed || isTimed || test.Skipped
			}
		}
	}
	return units, unitOf
}

// balance gives the longest test first to the shard that has least. The tests that run
// alone and those that run together are balanced apart, since their times do not add up alike.
func balance(units []*unit, count int) {
	var total, timed time.Duration
	for _, u := range units {
		if u.isTimed {
			total, timed = total+u.time, timed+1
		}
	}
	for _, u := range units {
		if !u.isTimed {
			u.time = total / max(timed, 1)
		}
	}
	serial, concurrent := make([]time.Duration, count), make([]time.Duration, count)
	for _, u := range slices.SortedStableFunc(slices.Values(units), func(a, b *unit) int { return cmp.Compare(b.time, a.time) }) {
		own, other := serial, concurrent
		if u.concurrent {
			own, other = concurrent, serial
		}
		for shard := range count {
			if cmp.Or(cmp.Compare(own[shard], own[u.shard]), cmp.Compare(other[shard], other[u.shard])) < 0 {
				u.shard = shard
			}
		}
		own[u.shard] += max(u.time, time.Millisecond)
	}
}

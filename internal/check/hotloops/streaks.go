package hotloops

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/api/journal"
)

// A streak is a hot loop if it has longStreak writes and lasts for loopWindow, or has hugeStreak
// writes. A status that counts an operator's progress through its work stays below that.
const (
	longStreak = 200
	hugeStreak = 1000
	// rest is the pause that ends a streak.
	rest = 2 * time.Second
)

// streak is a series of writes of one object with no rest between them.
type streak struct {
	began   time.Time
	last    journal.Write
	count   int
	writers sets.Set[string]
	// A test's own create and delete often enclose a loop of updates, and must not describe it.
	updates    int
	lastUpdate journal.Write
}

// findStreaks returns those that are hot loops, in the order in which they became one.
func findStreaks(writes []journal.Write) []*streak {
	var hot []*streak
	current := map[string]*streak{}
	for _, write := range writes {
		if write.ByCluster() {
			continue
		}
		key := keyOf(write)
		s := current[key]
		if s == nil || write.Time.Sub(s.last.Time) >= rest {
			s = &streak{began: write.Time, writers: sets.New[string]()}
			current[key] = s
		}
		wasHot := s.isHot()
		s.add(write)
		if s.isHot() && !wasHot {
			hot = append(hot, s)
		}
	}
	return hot
}

func (s *streak) add(write journal.Write) {
	s.last = write
	s.count++
	s.writers.Insert(write.Writer())
	if write.Verb == journal.Update {
		s.updates++
		s.lastUpdate = write
	}
}

func (s *streak) isHot() bool {
	return s.count >= hugeStreak || s.count >= longStreak && s.last.Time.Sub(s.began) >= loopWindow
}

func (s *streak) describe() string {
	fields := sets.New[string]()
	for _, change := range s.lastUpdate.Changes {
		fields.Insert(change.Path)
	}
	how := "changing " + nameFields(fields)
	switch {
	case s.updates < s.count/2:
		how = "deleting and creating it"
	case fields.Len() == 0:
		how = "changing nothing"
	}
	return fmt.Sprintf("hot loop: %s wrote %s %d times in %s, %s",
		strings.Join(sets.List(s.writers), " and "), s.last.Object(), s.count, s.last.Time.Sub(s.began).Round(time.Millisecond), how)
}

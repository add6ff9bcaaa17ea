package panics

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/operator/panics"
)

const (
	// maxGroups bounds the distinct panics that are kept. The rest are only counted.
	maxGroups = 50
	// maxShownRunes bounds a panic's message.
	maxShownRunes = 300
)

// tally counts the occurrences of each distinct panic. It is safe for concurrent use.
type tally struct {
	mu     sync.Mutex
	groups map[groupKey]*group
	others int
}

// groupKey has no pod, so that replicas and replacements count together.
type groupKey struct {
	namespace, container, panic string
	fatal                       bool
}

type group struct {
	first  panics.Panic
	source check.Container
	counts map[check.Container]int
}

func (t *tally) add(source check.Container, p panics.Panic) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.groups == nil {
		t.groups = map[groupKey]*group{}
	}
	key := groupKey{source.Namespace, source.Name, p.Key(), p.Fatal}
	g := t.groups[key]
	switch {
	case g == nil && len(t.groups) == maxGroups:
		t.others++
		return
	case g == nil:
		g = &group{first: p, source: source, counts: map[check.Container]int{}}
		t.groups[key] = g
	case p.Time.Before(g.first.Time):
		g.first, g.source = p, source
	}
	g.counts[source]++
}

// describe returns a warning for each distinct panic, the earliest first. It leaves
// out the fatal ones of the containers whose restarts have been reported.
func (t *tally) describe(restarted []check.Container, mask func(string) string) []event.Warning {
	t.mu.Lock()
	defer t.mu.Unlock()
	byTime := func(a, b *group) int {
		return cmp.Or(a.first.Time.Compare(b.first.Time), cmp.Compare(a.first.Key(), b.first.Key()))
	}
	var warnings []event.Warning
	for _, g := range slices.SortedFunc(maps.Values(t.groups), byTime) {
		count := 0
		for source, n := range g.counts {
			if !g.first.Fatal || !slices.Contains(restarted, source) {
				count += n
			}
		}
		if count > 0 {
			warnings = append(warnings, event.Warning{Text: g.headline(count, mask), Detail: mask(g.first.Stack)})
		}
	}
	if t.others > 0 {
		warnings = append(warnings, event.Warning{Text: fmt.Sprintf("the components also panicked %s in other places", times(t.others))})
	}
	return warnings
}

func (g *group) headline(count int, mask func(string) string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "the container %s of the component's Pod %s/%s", g.source.Name, g.source.Namespace, g.source.Pod)
	if len(g.counts) > 1 {
		fmt.Fprintf(&text, " (the first of %d pods)", len(g.counts))
	}
	if g.first.Exception == "" {
		text.WriteString(" panicked ")
	} else {
		text.WriteString(" had an uncaught exception ")
	}
	text.WriteString(times(count))
	if g.first.Place != "" {
		text.WriteString(" at " + g.first.Place)
	}
	// A secret that was cut in two could not be masked.
	message := []rune(mask(g.first.Message))
	if len(message) > maxShownRunes {
		message = append(message[:maxShownRunes], '…')
	}
	if len(message) > 0 {
		text.WriteString(": " + string(message))
	}
	return text.String()
}

func times(count int) string {
	if count == 1 {
		return "once"
	}
	return fmt.Sprintf("%d times", count)
}

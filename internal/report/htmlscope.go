package report

import (
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
)

// generatedPrefix starts the name of a namespace that was made for one test.
const generatedPrefix = "chainsaw-"

// timelineIndex picks out of a run's timeline what belongs to each test.
type timelineIndex struct {
	entries []event.TimelineEntry
	results []event.Result
	// owned lists what each object owns.
	owned map[event.ObjectRef]map[event.ObjectRef]bool
}

func newTimelineIndex(entries []event.TimelineEntry, results []event.Result) timelineIndex {
	index := timelineIndex{entries: entries, results: results, owned: map[event.ObjectRef]map[event.ObjectRef]bool{}}
	for _, entry := range entries {
		for _, owner := range entry.Owners {
			// An owner is either in its dependent's namespace or in none.
			for _, owner.Namespace = range []string{entry.Object.Namespace, ""} {
				if index.owned[owner] == nil {
					index.owned[owner] = map[event.ObjectRef]bool{}
				}
				index.owned[owner][entry.Object] = true
			}
		}
	}
	return index
}

// during returns the range of the entries from the time that the test ran.
func (x timelineIndex) during(test event.Result) (from, to int) {
	firstAt := func(t time.Time) int {
		i, _ := slices.BinarySearchFunc(x.entries, t, func(e event.TimelineEntry, t time.Time) int { return e.Time.Compare(t) })
		return i
	}
	return firstAt(test.Started), firstAt(test.Started.Add(test.Elapsed + 1))
}

// own returns the positions, within the test's range, of the entries that are about it.
// It returns nil for a test of which no namespace or object is known, such as a case of a command suite.
func (x timelineIndex) own(test event.Result) []int {
	if test.Namespace == "" && len(test.Operations) == 0 {
		return nil
	}
	s := x.scopeOf(test)
	from, to := x.during(test)
	positions := []int{}
	for i, entry := range x.entries[from:to] {
		if s.includes(entry) {
			positions = append(positions, i)
		}
	}
	return positions
}

// testScope is what a test has to do with.
type testScope struct {
	namespaces []string
	// objects are those that the test named, and all that they own.
	objects map[event.ObjectRef]bool
	// outside are the objects that are in none of the namespaces.
	outside []event.ObjectRef
	// foreign are the namespaces of the other tests that ran at the same time.
	foreign []string
}

func (x timelineIndex) scopeOf(test event.Result) *testScope {
	s := &testScope{objects: map[event.ObjectRef]bool{}}
	sharers := 0
	for _, other := range x.results {
		if other.Namespace == "" || !overlap(test, other) {
			continue
		}
		if other.Namespace == test.Namespace {
			sharers++
		} else {
			s.foreign = append(s.foreign, other.Namespace)
		}
	}
	// A namespace that tests share does not tell them apart.
	if test.Namespace != "" && sharers <= 1 {
		s.namespaces = append(s.namespaces, test.Namespace)
	}
	for _, operation := range test.Operations {
		if object, isNamed := parseSubject(operation.Subject); isNamed {
			x.addWithOwned(s, object, operation.Verb == "create" || operation.Verb == "apply")
		}
	}
	for object := range s.objects {
		if !slices.Contains(s.namespaces, object.Namespace) {
			s.outside = append(s.outside, object)
		}
	}
	return s
}

func overlap(a, b event.Result) bool {
	return a.Started.Before(b.Started.Add(b.Elapsed)) && b.Started.Before(a.Started.Add(a.Elapsed))
}

// addWithOwned also adds all that is in a namespace, if the test made that or owns it.
func (x timelineIndex) addWithOwned(s *testScope, object event.ObjectRef, made bool) {
	if made && object.Kind == "Namespace" {
		s.namespaces = append(s.namespaces, object.Name)
	}
	if s.objects[object] {
		return
	}
	s.objects[object] = true
	for dependent := range x.owned[object] {
		x.addWithOwned(s, dependent, true)
	}
}

// parseSubject reads "KIND NAME" and "KIND NAMESPACE/NAME".
func parseSubject(subject string) (object event.ObjectRef, isNamed bool) {
	object.Kind, object.Name, isNamed = strings.Cut(subject, " ")
	if namespace, name, isNamespaced := strings.Cut(object.Name, "/"); isNamespaced {
		object.Namespace, object.Name = namespace, name
	}
	return object, isNamed
}

func (s *testScope) includes(entry event.TimelineEntry) bool {
	if entry.Kind != event.LogEntry {
		// Operators name what they make elsewhere after the namespace, since an owner reference cannot leave it.
		namedAfter := func(namespace string) bool { return isGenerated(namespace) && mentions(entry.Object.Name, namespace) }
		return slices.Contains(s.namespaces, entry.Namespace) || s.objects[entry.Object] || slices.ContainsFunc(s.namespaces, namedAfter)
	}
	inLine := func(name string) bool { return mentions(entry.Message, name) }
	if slices.ContainsFunc(s.namespaces, inLine) {
		return true
	}
	named := slices.ContainsFunc(s.outside, func(object event.ObjectRef) bool {
		return inLine(object.Name) && (object.Namespace == "" || inLine(object.Namespace))
	})
	return named && !slices.ContainsFunc(s.foreign, inLine)
}

func isGenerated(namespace string) bool { return strings.HasPrefix(namespace, generatedPrefix) }

// mentions reports whether text has name as a whole word. A generated name also counts as part of a longer one with hyphens.
func mentions(text, name string) bool {
	inWord := func(i int) bool {
		if i < 0 || i >= len(text) {
			return false
		}
		c := text[i]
		return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' && !isGenerated(name)
	}
	for from := 0; from < len(text); {
		offset := strings.Index(text[from:], name)
		if offset < 0 {
			break
		}
		start := from + offset
		if !inWord(start-1) && !inWord(start+len(name)) {
			return true
		}
		from = start + 1
	}
	return false
}

package chainsaw

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite"
)

// A thousand tests may get the same kind of warning, which must not hide the others.
const (
	maxAlikeWarnings = 3
	maxWarnings      = 15
)

// variableParts matches the names and numbers in which warnings of one kind differ.
var variableParts = regexp.MustCompile(`"[^"]*"|\d+`)

// warningLog holds warnings until they are shown, and shows each only once.
type warningLog struct {
	mu      sync.Mutex
	seen    map[string]bool
	pending []event.Warning
}

func (w *warningLog) add(err error) { w.addPrefixed("", err) }

// addPrefixed leaves the prefix out of the comparison, since many tests may share one faulty file.
func (w *warningLog) addPrefixed(prefix string, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.seen[err.Error()] {
		return
	}
	if w.seen == nil {
		w.seen = map[string]bool{}
	}
	w.seen[err.Error()] = true
	warning := event.Warning{Text: prefix + err.Error()}
	if mistake, ok := errors.AsType[*input.Error](err); ok {
		warning = event.Warning{Text: prefix + mistake.Message, File: input.Display(mistake.Position.File), Line: mistake.Position.Line}
	}
	w.pending = append(w.pending, warning)
}

// flush emits the first few warnings of each kind and counts the others, unless all are wanted.
func (w *warningLog) flush(emit event.Sink, all bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	alike := map[string]int{}
	shown := 0
	for _, warning := range w.pending {
		kind := variableParts.ReplaceAllString(warning.Text, "")
		alike[kind]++
		if all || alike[kind] <= maxAlikeWarnings && shown < maxWarnings {
			emit(warning)
			shown++
		}
	}
	if hidden := len(w.pending) - shown; hidden > 0 {
		emit(event.Warning{Text: fmt.Sprintf("and %d more about the tests' files; `seatrial test --list --verbose` shows all", hidden)})
	}
	w.pending = nil
}

// Review emits the warnings and run errors of the selected tests. As in Chainsaw, a
// test with a run error fails when it gets there and stops no other. But if no test
// could pass, Review returns the run errors, so that no cluster is started in vain.
func Review(suites []suite.Suite, emit event.Sink, verbose bool) error {
	var own []*Suite
	var runErrors []error
	someCanPass := false
	for _, each := range suites {
		s, isChainsaw := each.(*Suite)
		if !isChainsaw {
			someCanPass = someCanPass || len(each.Tests()) > 0
			continue
		}
		own = append(own, s)
		for _, c := range s.casesToRun() {
			runErrors = append(runErrors, c.RunErrors...)
			someCanPass = someCanPass || len(c.RunErrors) == 0
		}
	}
	if len(runErrors) > 0 && !someCanPass {
		return errors.Join(distinct(runErrors)...)
	}
	// One log for all, so that the limits hold however many suites there are.
	log := &warningLog{}
	for _, s := range own {
		s.warnings = log
		for _, c := range s.casesToRun() {
			for _, runError := range c.RunErrors {
				log.addPrefixed(fmt.Sprintf("the test %q will fail: ", c.Name), runError)
			}
		}
	}
	for _, s := range own {
		for _, warning := range s.fileWarnings() {
			log.add(warning)
		}
	}
	log.flush(emit, verbose)
	return nil
}

func (s *Suite) casesToRun() []testCase {
	return slices.DeleteFunc(slices.Clone(s.cases), func(c testCase) bool { return c.Skip })
}

func (s *Suite) fileWarnings() []error {
	all := slices.Clone(s.loadWarnings)
	for _, c := range s.casesToRun() {
		all = append(all, c.Warnings...)
	}
	return all
}

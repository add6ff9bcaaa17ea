package watch

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
)

var (
	code   = regexp.MustCompile(`(?i)(\.(go|py|sh|mk)|/Makefile|/seatrial\.(ya?ml|json))$`)
	source = regexp.MustCompile(`(?i)\.(ya?ml|tpl|toml|env|mod|work)$|(Docker|Container)file$`)
)

// How many runs in a row a file may start by changing during each.
const (
	rerunsForOther    = 1
	rerunsForSource   = 2
	rerunsForHandmade = 10
	// rerunsForNew is shared by all new files, since their names may differ each time.
	rerunsForNew = 3
)

// authors tells the user's saves from what a run writes itself. The kernel does
// not say who wrote, so it goes by each file's past: in doubt a change starts
// another run, but no file can do that for ever.
type authors struct {
	files map[string]*past
	// run counts from 1.
	run int
	// arrivals counts the runs in a row that a new file has started.
	arrivals streak
}

type past struct {
	// changed and prepared count the runs in a row in which it changed, and did so during `prepare`.
	changed, prepared streak
	// saved is set for a file that has changed between runs, and born for one that appeared during one.
	saved, born bool
	// output is set once it is taken for the runs' own.
	output bool
	// doubted is set for such a source, which starts a run if it is saved again, even unchanged.
	doubted bool
}

type streak struct{ last, length int }

func (s *streak) extend(run int) int {
	if s.last != run {
		*s = streak{last: run, length: s.upTo(run-1) + 1}
	}
	return s.length
}

func (s streak) upTo(run int) int {
	if s.last != run {
		return 0
	}
	return s.length
}

func (a *authors) of(path string) *past {
	if a.files[path] == nil {
		a.files[path] = &past{}
	}
	return a.files[path]
}

// byPrepare judges a change during `prepare`. The rest of the run reads it in
// any case, so it matters only for a file that `prepare` may have read before.
func (a *authors) byPrepare(path string, isNew bool) bool {
	file := a.of(path)
	file.born = file.born || isNew
	return file.prepared.extend(a.run) > 1 || file.born && !file.saved || isGenerated(path) || !file.saved && !code.MatchString(path)
}

// duringRun reports whether a change during the run may be a save, and if not,
// whether that is news.
func (a *authors) duringRun(path string, isNew bool) (maybeSave, news bool) {
	file := a.of(path)
	file.born = file.born || isNew
	length := file.changed.extend(a.run)
	if file.output {
		return false, false
	}
	allowed := rerunsForOther
	switch {
	case file.saved:
		allowed = rerunsForHandmade
	case isNew && (!isSource(path) || a.arrivals.extend(a.run) > rerunsForNew):
		allowed = 0
	case !isSource(path), file.born && !code.MatchString(path):
	case length < a.run:
		// A whole run has left it alone.
		allowed = rerunsForHandmade
	default:
		allowed = rerunsForSource
	}
	file.output = length > allowed
	file.doubted = file.output && isSource(path)
	return !file.output, file.output
}

// betweenRuns reports whether a change after a run is a save. It is not for a
// log that goes on growing.
func (a *authors) betweenRuns(path string, grew bool) bool {
	file := a.of(path)
	if length := file.changed.upTo(a.run); length > 0 && !isSource(path) {
		return !grew || !file.output || length < 2
	}
	*file = past{saved: true, prepared: file.prepared}
	return true
}

func isSource(path string) bool { return code.MatchString(path) || source.MatchString(path) }

func isGenerated(path string) bool {
	if filepath.Ext(path) != ".go" {
		return false
	}
	head, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.PackageClauseOnly|parser.ParseComments)
	return err == nil && ast.IsGenerated(head)
}

package watch

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
)

var (
	codeFile   = regexp.MustCompile(`(?i)(\.(go|py|sh|mk)|/Makefile|/seatrial\.(ya?ml|json))$`)
	configFile = regexp.MustCompile(`(?i)\.(ya?ml|tpl|toml|env|mod|work)$|(Docker|Container)file$`)
)

// A file that changes during a run starts another. These limit how many times in a row it may do so.
const (
	rerunsForOther  = 1
	rerunsForSource = 2
	rerunsForEdited = 10
	// rerunsForNew is shared by all new files, since their names may differ each time.
	rerunsForNew = 3
)

// history tells the user's saves from the files that a run writes itself. The kernel does
// not say who wrote a file, so history judges by when the file changed before. When in
// doubt it starts another run, but only a limited number of times for each file.
type history struct {
	files map[string]*fileHistory
	// run is the number of the current run, from 1.
	run int
	// newFiles counts the consecutive runs in which a new source file appeared.
	newFiles streak
}

type fileHistory struct {
	// changed counts the consecutive runs during which the file changed.
	changed streak
	// prepared counts the consecutive runs during whose `prepare` it changed.
	prepared streak
	// saved says that it has changed between runs, so a user edits it.
	saved bool
	// created says that it appeared during a run.
	created bool
	// output says that it is considered an output of the runs.
	output bool
	// uncertain marks an output that looks like a source. Saving it starts a run, even with the same content.
	uncertain bool
}

// streak counts consecutive runs. last is the number of the latest.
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

func (h *history) of(path string) *fileHistory {
	if h.files[path] == nil {
		h.files[path] = &fileHistory{}
	}
	return h.files[path]
}

// writtenByPrepare reports whether a change during `prepare` was probably made by it.
// If not, the user may have saved the file after `prepare` read it, and another run is needed.
func (h *history) writtenByPrepare(path string, isNew bool) bool {
	file := h.of(path)
	file.created = file.created || isNew
	if file.prepared.extend(h.run) > 1 || isGenerated(path) {
		return true
	}
	return !file.saved && (file.created || !codeFile.MatchString(path))
}

// duringRun reports whether a change during the run may be a save, or else
// whether it is the change that makes the file count as an output.
func (h *history) duringRun(path string, isNew bool) (maybeSave, newOutput bool) {
	file := h.of(path)
	file.created = file.created || isNew
	length := file.changed.extend(h.run)
	if file.output {
		return false, false
	}
	var allowed int
	switch {
	case file.saved:
		allowed = rerunsForEdited
	case isNew && (!isSource(path) || h.newFiles.extend(h.run) > rerunsForNew):
		allowed = 0
	case !isSource(path), file.created && !codeFile.MatchString(path):
		allowed = rerunsForOther
	case length < h.run:
		// An earlier run did not change it, so it is probably not an output.
		allowed = rerunsForEdited
	default:
		allowed = rerunsForSource
	}
	file.output = length > allowed
	file.uncertain = file.output && isSource(path)
	return !file.output, file.output
}

// betweenRuns reports whether a change after a run is a save. It is not for a
// log that goes on growing.
func (h *history) betweenRuns(path string, grew bool) bool {
	file := h.of(path)
	if length := file.changed.upTo(h.run); length > 0 && !isSource(path) {
		return !grew || !file.output || length < 2
	}
	*file = fileHistory{saved: true, prepared: file.prepared}
	return true
}

func isSource(path string) bool { return codeFile.MatchString(path) || configFile.MatchString(path) }

func isGenerated(path string) bool {
	if filepath.Ext(path) != ".go" {
		return false
	}
	head, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.PackageClauseOnly|parser.ParseComments)
	return err == nil && ast.IsGenerated(head)
}

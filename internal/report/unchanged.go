package report

// unchangedLines holds back the progress lines of steps that changed nothing. They
// are printed only if the run fails, when they help to tell what was tested.
type unchangedLines struct {
	enabled bool
	// failed is set from a run's first failure on. No line is held after that.
	failed bool
	lines  []string
	// notes has, by the name of an open step, the notes that wait for its outcome.
	notes map[string][]string
}

func (u *unchangedLines) holding() bool { return u.enabled && !u.failed }

// HideUnchanged leaves out the steps that changed nothing, and their notes, unless the run fails.
func (t *Terminal) HideUnchanged() { t.unchanged = unchangedLines{enabled: true} }

func (t *Terminal) printNote(step, line string) {
	if t.quiet {
		return
	}
	if !t.unchanged.holding() || t.find(step) < 0 {
		t.print(t.err, line)
		return
	}
	if t.unchanged.notes == nil {
		t.unchanged.notes = map[string][]string{}
	}
	t.unchanged.notes[step] = append(t.unchanged.notes[step], line)
}

// printStep prints a finished step's line after its notes, or holds them all back.
func (t *Terminal) printStep(step, line string, unchanged bool) {
	lines := append(t.unchanged.notes[step], line)
	delete(t.unchanged.notes, step)
	if unchanged && t.unchanged.holding() {
		t.unchanged.lines = append(t.unchanged.lines, lines...)
		return
	}
	for _, line := range lines {
		t.print(t.err, line)
	}
}

// revealUnchanged is called before a failure is printed.
func (t *Terminal) revealUnchanged() {
	for _, line := range t.unchanged.lines {
		t.print(t.err, line)
	}
	t.unchanged.lines = nil
	t.unchanged.failed = true
}

package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html/template"
	"maps"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
)

const (
	explorationFormat = 1
	// shownNotes bounds those on the terminal. The files have all.
	shownNotes = 10
)

// Bug prints one finding of an exploration.
func (t *Terminal) Bug(bug event.Bug) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if bug.Accepted != "" {
		t.print(t.out, t.out.paint(yellow, "ACCEPTED ")+plain(bug.ID+": "+bug.Accepted))
		return
	}
	text := fmt.Sprintf("%s   %s, in %s\n%s", bug.ID, bug.Kind, bug.Workload, indent(bug.Story(), "  "))
	t.print(t.out, "\n"+t.out.paint(red, "FINDING ")+plain(text))
	t.annotate("error", "", 0, bug.ID, bug.Story())
}

// Remarks prints what an exploration has left out, and what it found that may be deliberate.
func (t *Terminal) Remarks(e event.Exploration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	list := func(heading string, lines []string) {
		if more := len(lines) - shownNotes; more > 0 {
			lines = append(slices.Clone(lines[:shownNotes]), fmt.Sprintf("and %d more", more))
		}
		if len(lines) > 0 {
			t.print(t.out, "\n"+heading+"\n"+plain(indent(strings.Join(lines, "\n"), "  ")))
		}
	}
	list("Workloads that were left out:", e.LeftOut)
	list("Notes, on what may be deliberate:", e.Notes)
}

// Line prints a result.
func (t *Terminal) Line(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.print(t.out, plain(text))
}

// ExplorationSummary says in one line what was found, what was tried, and what was not.
func ExplorationSummary(e event.Exploration) string {
	failing := len(e.Failing())
	text := counted(failing, "finding")
	if failing == 0 {
		text = "no findings"
	}
	if accepted := len(e.Findings) - failing; accepted > 0 {
		text += fmt.Sprintf(" and %d accepted", accepted)
	}
	text += fmt.Sprintf(" in %s of %s", counted(e.TrialCount(), "trial"), counted(e.Workloads, "workload"))
	if e.TrialCount() == 0 && len(e.Findings) == 0 {
		text = "nothing was judged"
	}
	text += fmt.Sprintf(", in %s with seed %d", duration(e.Elapsed), e.Seed)
	if e.Interrupted {
		text += ", interrupted"
	}
	if e.Void > 0 {
		text += "; void: " + counted(e.Void, "trial")
	}
	return text + "; not tried: " + notTried(e)
}

func notTried(e event.Exploration) string {
	var parts, kinds []string
	total := 0
	for _, kind := range slices.Sorted(maps.Keys(e.NotTried)) {
		total += e.NotTried[kind]
		kinds = append(kinds, fmt.Sprintf("%s %d", kind, e.NotTried[kind]))
	}
	if total > 0 {
		parts = append(parts, counted(total, "trial")+" ("+strings.Join(kinds, ", ")+")")
	}
	if e.WorkloadsLeft > 0 {
		parts = append(parts, counted(e.WorkloadsLeft, "workload"))
	}
	if e.RecordingCut {
		parts = append(parts, "the rest of the tests")
	}
	if e.Pending > 0 {
		parts = append(parts, "the confirmation of "+counted(e.Pending, "suspect"))
	}
	if len(parts) == 0 {
		return "nothing"
	}
	return strings.Join(parts, ", ")
}

func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

// ExplorationFile is explore.json. Its fields are only ever added to.
type ExplorationFile struct {
	Format             int            `json:"format"`
	Seed               int64          `json:"seed"`
	Seconds            float64        `json:"seconds"`
	Interrupted        bool           `json:"interrupted"`
	Workloads          int            `json:"workloads"`
	Trials             int            `json:"trials"`
	TrialsByKind       map[string]int `json:"trialsByKind"`
	MedianTrialSeconds float64        `json:"medianTrialSeconds"`
	Void               int            `json:"void"`
	Unconfirmed        int            `json:"unconfirmed"`
	NotTried           jsonNotTried   `json:"notTried"`
	Findings           []JSONFinding  `json:"findings"`
	Accepted           []JSONFinding  `json:"accepted"`
	Notes              []string       `json:"notes"`
	LeftOut            []string       `json:"leftOut"`
}

type jsonNotTried struct {
	Trials        map[string]int `json:"trials"`
	Workloads     int            `json:"workloads"`
	Tests         bool           `json:"tests"`
	Confirmations int            `json:"confirmations"`
}

// JSONFinding is a finding in an ExplorationFile.
type JSONFinding struct {
	ID          string         `json:"id"`
	Kind        string         `json:"kind"`
	Summary     string         `json:"summary"`
	Workload    string         `json:"workload"`
	Steps       []string       `json:"steps"`
	Differences []string       `json:"differences"`
	LastWrites  []string       `json:"lastWrites,omitempty"`
	AlsoShownBy map[string]int `json:"alsoShownBy,omitempty"`
	Shrunk      bool           `json:"shrunk"`
	Reason      string         `json:"reason,omitempty"`
}

// WriteExplorationJSON writes an ExplorationFile.
func WriteExplorationJSON(path string, e event.Exploration) error {
	file := ExplorationFile{
		Format: explorationFormat, Seed: e.Seed, Seconds: milliseconds(e.Elapsed) / 1000, Interrupted: e.Interrupted,
		Workloads: e.Workloads, Trials: e.TrialCount(), TrialsByKind: e.Trials, MedianTrialSeconds: milliseconds(e.MedianTrial) / 1000,
		Void: e.Void, Unconfirmed: e.Unconfirmed, NotTried: jsonNotTried{e.NotTried, e.WorkloadsLeft, e.RecordingCut, e.Pending},
		Findings: []JSONFinding{}, Accepted: []JSONFinding{},
		Notes: append([]string{}, e.Notes...), LeftOut: append([]string{}, e.LeftOut...),
	}
	for _, bug := range e.Findings {
		entry := JSONFinding{
			ID: bug.ID, Kind: bug.Kind, Summary: bug.Summary, Workload: bug.Workload, Steps: bug.Steps, Differences: bug.Differences,
			LastWrites: bug.LastWrites, AlsoShownBy: bug.AlsoShownBy, Shrunk: bug.Shrunk, Reason: bug.Accepted,
		}
		if bug.Accepted == "" {
			file.Findings = append(file.Findings, entry)
		} else {
			file.Accepted = append(file.Accepted, entry)
		}
	}
	encoded, err := json.MarshalIndent(file, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Publish(path, append(encoded, '\n'))
}

// WriteExplorationHTML writes a page that shows each finding's run beside its reference. It has no script.
func WriteExplorationHTML(path, heading string, e event.Exploration) error {
	page, err := template.New("").Parse(pageFile("explore.html"))
	if err != nil {
		return err
	}
	var text bytes.Buffer
	data := struct {
		Heading string
		event.Exploration
	}{heading, e}
	if err := page.Execute(&text, data); err != nil {
		return err
	}
	return atomicfile.Publish(path, text.Bytes())
}

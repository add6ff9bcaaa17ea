package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

const (
	redrawEvery = 100 * time.Millisecond
	// Off a terminal, a step that takes this long says what it is waiting for.
	remindEvery  = 10 * time.Second
	maxOpenShown = 8
)

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// activity is an open step or test.
type activity struct {
	key, name, waiting string
	started, reminded  time.Time
	unchanged          bool
}

func (t *Terminal) find(key string) int {
	return slices.IndexFunc(t.open, func(a *activity) bool { return a.key == key })
}

func (t *Terminal) begin(key, name string) {
	now := time.Now()
	t.open = append(t.open, &activity{key: key, name: name, started: now, reminded: now})
	if t.ticker == nil {
		t.ticker = time.AfterFunc(redrawEvery, t.tick)
	}
}

func (t *Terminal) end(key string) {
	if i := t.find(key); i >= 0 {
		t.open = slices.Delete(t.open, i, i+1)
	}
}

// tick redraws the spinners on a terminal. Elsewhere it prints what slow steps wait for, at doubling intervals.
func (t *Terminal) tick() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.open) == 0 {
		t.ticker = nil
		return
	}
	t.ticker.Reset(redrawEvery)
	if t.err.live {
		t.frame++
		t.erase()
		t.draw()
		return
	}
	for _, a := range t.open {
		if a.waiting != "" && time.Since(a.reminded) >= max(remindEvery, a.reminded.Sub(a.started)) {
			a.reminded = time.Now()
			t.print(t.err, "...  "+a.describe())
		}
	}
}

func (a *activity) describe() string {
	return strings.ReplaceAll(plain(fmt.Sprintf("%-44s %6s  %s", a.name, duration(time.Since(a.started)), a.waiting)), "\n", " ")
}

func (t *Terminal) print(s screen, text string) {
	if t.workspace != "" {
		text = escapeWorkflowCommands(text)
	}
	t.erase()
	_, _ = fmt.Fprintln(s, text)
	t.draw()
}

func (t *Terminal) erase() {
	if t.drawn > 0 {
		_, _ = fmt.Fprintf(t.err, "\x1b[%dA\r\x1b[J", t.drawn)
		t.drawn = 0
	}
}

func (t *Terminal) draw() {
	if !t.err.live || t.paused {
		return
	}
	var lines strings.Builder
	for _, a := range t.open[:min(len(t.open), maxOpenShown)] {
		// A line that wrapped could not be erased.
		fmt.Fprintf(&lines, "%s\n", shorten(fmt.Sprintf("%c    %s", spinner[t.frame%len(spinner)], a.describe()), t.err.width()-1))
		t.drawn++
	}
	_, _ = io.WriteString(t.err, lines.String())
}

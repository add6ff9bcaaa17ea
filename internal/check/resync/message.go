package resync

import (
	"fmt"
	"strings"

	"github.com/seatrial/seatrial/internal/api/journal"
)

// How much a failure's message shows.
const (
	maxObjects  = 5
	maxFields   = 5
	maxTriggers = 3
)

// describe says what a restart changed, and which triggers the operator had not reacted to.
func describe(changed []difference, triggers []journal.Write) string {
	lines := []string{fmt.Sprintf("missed event: only after a restart did %s change", changed[0].write.Writer())}
	lines = append(lines, describeDifferences(changed)...)
	lines = append(lines, "it had not reacted when")
	for _, write := range firstN(triggers, maxTriggers) {
		lines = append(lines, fmt.Sprintf("  %s %sd %s", write.Writer(), write.Verb, write.Object()))
		if write.Verb != journal.Update {
			continue
		}
		for _, change := range firstN(write.Changes, maxFields) {
			lines = append(lines, "    "+change.String())
		}
	}
	return strings.Join(lines, "\n")
}

func describeDifferences(changed []difference) []string {
	var objects []string
	byObject := map[string][]difference{}
	for _, d := range changed {
		object := d.write.Object()
		if byObject[object] == nil {
			objects = append(objects, object)
		}
		byObject[object] = append(byObject[object], d)
	}
	var lines []string
	for _, object := range firstN(objects, maxObjects) {
		lines = append(lines, "  "+object)
		for _, d := range firstN(byObject[object], maxFields) {
			if d.isWholeObject() {
				lines = append(lines, "    "+d.write.Verb+"d it")
			} else {
				lines = append(lines, "    "+d.String())
			}
		}
	}
	if len(objects) > maxObjects {
		lines = append(lines, fmt.Sprintf("  and %d more objects", len(objects)-maxObjects))
	}
	return lines
}

func firstN[T any](items []T, n int) []T { return items[:min(len(items), n)] }

package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// PlanStep is a component, after those that it waits for.
type PlanStep struct {
	Name, What string
	After      []PlanReason
}

// PlanReason names an earlier step, and says why it is waited for.
type PlanReason struct{ Name, Reason string }

// Plan lists the steps, numbered by their depth in the graph of dependencies.
// Steps with the same number are installed together.
func Plan(steps []PlanStep) string {
	if len(steps) == 0 {
		return "there are no components\n"
	}
	depth := map[string]int{}
	for _, step := range steps {
		for _, earlier := range step.After {
			depth[step.Name] = max(depth[step.Name], depth[earlier.Name]+1)
		}
	}
	var text strings.Builder
	byDepth := func(a, b PlanStep) int { return depth[a.Name] - depth[b.Name] }
	for _, step := range slices.SortedStableFunc(slices.Values(steps), byDepth) {
		fmt.Fprintf(&text, "%d  %s: %s\n", depth[step.Name]+1, step.Name, step.What)
		for _, earlier := range step.After {
			fmt.Fprintf(&text, "     after %s: %s\n", earlier.Name, earlier.Reason)
		}
	}
	return plain(text.String())
}

// mermaidSyntax matches the characters that may have a meaning in a quoted label.
var mermaidSyntax = regexp.MustCompile(`[^\pL\pN ./:,_-]`)

// Mermaid draws the steps as a flowchart.
func Mermaid(steps []PlanStep) string {
	label := func(text string) string {
		return `"` + mermaidSyntax.ReplaceAllStringFunc(text, func(c string) string { return fmt.Sprintf("#%d;", []rune(c)[0]) }) + `"`
	}
	var text strings.Builder
	text.WriteString("flowchart TD\n")
	ids := map[string]int{}
	for i, step := range steps {
		ids[step.Name] = i
		fmt.Fprintf(&text, "  c%d[%s]\n", i, label(step.Name))
		for _, earlier := range step.After {
			fmt.Fprintf(&text, "  c%d -->|%s| c%d\n", ids[earlier.Name], label(earlier.Reason), i)
		}
	}
	return text.String()
}

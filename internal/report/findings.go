package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
)

// Findings prints the findings of the checks that were asked for, and the stubs.
func (t *Terminal) Findings(findings event.Findings) {
	var lines []string
	list := func(title string, items []string) {
		if len(items) > 0 {
			lines = append(lines, "  "+title, indent(strings.Join(items, "\n"), "    "))
		}
	}
	for _, permissions := range findings.Permissions {
		counts := fmt.Sprintf("%d denied", len(permissions.Denied))
		if !permissions.OnlyDenials {
			counts += fmt.Sprintf(", %d unused", len(permissions.Unused))
		}
		lines = append(lines, permissions.Subject()+": "+counts)
		list("denied:", permissions.Denied)
		list("granted and never used:", permissions.Unused)
	}
	if found := findings.Coverage; found != nil {
		lines = append(lines, "coverage: "+found.Total.String())
		for _, name := range slices.Sorted(maps.Keys(found.Packages)) {
			lines = append(lines, fmt.Sprintf("  %5.1f%%  %s", found.Packages[name].Percent(), name))
		}
		if found.Since != "" {
			lines = append(lines, fmt.Sprintf("coverage of the changes since %s: %s", found.Since, found.Patch))
			list("not covered:", found.Uncovered)
		}
	}
	if len(findings.Stubs) > 0 {
		lines = append(lines, "stubs, which ran nothing: "+strings.Join(findings.Stubs, ", "))
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(lines) > 0 {
		t.print(t.out, plain(strings.Join(lines, "\n")))
	}
}

// ReactionTime sums up how long awaited states took after the writes that they
// follow. Of several waits after one write, each counts. It is empty if there were none.
func ReactionTime(results []event.Result) string {
	var all []time.Duration
	slowest, longest := "", time.Duration(0)
	for _, result := range results {
		for _, operation := range result.Operations {
			if operation.Reaction > longest {
				slowest, longest = title(result)+" › "+operation.Step, operation.Reaction
			}
			if operation.Reaction > 0 {
				all = append(all, operation.Reaction)
			}
		}
	}
	if len(all) == 0 {
		return ""
	}
	slices.Sort(all)
	median := all[len(all)/2]
	return fmt.Sprintf("reaction time: median %s (n=%d); slowest %s, in %s", duration(median), len(all), duration(longest), slowest)
}

package command

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	countsFailure = regexp.MustCompile(`\b[1-9]\d* (failed|failures?|errors?)\b`)
	countsError   = regexp.MustCompile(`\b[1-9]\d* errors?\b`)
	gotestsumRuns = regexp.MustCompile(`^DONE (\d+) runs, `)
	// pytestRefusal is what pytest prints when it does not get as far as a test.
	pytestRefusal = regexp.MustCompile(`^(ERROR: (file or directory not found: |not found: |usage: .*py\.?test)|` +
		`ImportError while loading conftest |INTERNALERROR> )`)
	foundNoTests = regexp.MustCompile(`\[no tests to run\]$|\[no test files\]$|^testing: warning: no tests to run$|` +
		`^go: warning: .* matched no packages$|^Ran 0 of \d+ Specs |^(=+ )?(no tests ran|\d+ deselected) in \d`)
	makeLine      = regexp.MustCompile(`^g?make(\[\d+\])?: (\*\*\* )?`)
	cachedPackage = regexp.MustCompile(`^ok +\t(\S+)\t\(cached\)`)
)

// remarks are what single lines say about a command's tests as a whole.
type remarks struct {
	foundNoTests bool
	// refusal is pytest's first.
	refusal string
	// makeFailure is the error with which make gave up, if the output ends with one.
	makeFailure string
	// cached has the packages whose results Go took from an earlier run.
	cached []string
}

func (r *remarks) read(line string) {
	line = withoutEscapes(line)
	if strings.Contains(line, "no ") || strings.Contains(line, "Ran 0") || strings.Contains(line, "deselected") {
		r.foundNoTests = r.foundNoTests || foundNoTests.MatchString(line)
	}
	if r.refusal == "" && pytestRefusal.MatchString(line) {
		r.refusal = line
	}
	switch groups := makeLine.FindStringSubmatch(line); {
	case groups == nil && strings.TrimSpace(line) != "":
		r.makeFailure = ""
	case groups != nil && groups[2] != "":
		r.makeFailure = line
	}
	if groups := cachedPackage.FindStringSubmatch(line); groups != nil && !strings.Contains(line, "[no tests to run]") {
		r.cached = append(r.cached, groups[1])
	}
}

// failedSummary returns the line in which pytest or gotestsum counted a failure, if there is one.
func failedSummary(marks []*mark, kind markKind) string {
	var failed string
	for i, m := range marks {
		if m.kind != kind {
			continue
		}
		if runs := gotestsumRuns.FindStringSubmatch(m.line); runs != nil {
			// This line sums up the earlier ones, and also counts the failures that a later run made good.
			failed = ""
			if count, _ := strconv.Atoi(runs[1]); !countsError.MatchString(m.line) && !failedInRerun(marks[:i], count-1) {
				continue
			}
		}
		if countsFailure.MatchString(m.line) {
			failed = strings.Trim(m.line, "= ")
		}
	}
	return failed
}

func failedInRerun(marks []*mark, rerun int) bool {
	pattern := regexp.MustCompile(fmt.Sprintf(`(?m)^=== FAIL: .* \(re-run %d\) `, rerun))
	for _, m := range marks {
		if pattern.MatchString(m.after.String()) {
			return true
		}
	}
	return false
}

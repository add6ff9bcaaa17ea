package coverage

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/tools/cover"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/input"
)

var hunkHeader = regexp.MustCompile(`^@@ -\S+ \+(\d+)(?:,(\d+))? @@`)

// lineRange includes both ends.
type lineRange struct{ from, to int }

func (r lineRange) String() string {
	if r.from == r.to {
		return strconv.Itoa(r.from)
	}
	return fmt.Sprintf("%d-%d", r.from, r.to)
}

// changedLines returns, by absolute path, the lines that the working tree has added
// to Go files since it branched from a revision.
func changedLines(ctx context.Context, dir, revision string) (map[string][]lineRange, error) {
	root, base, err := branchPoint(ctx, dir, revision)
	if err != nil {
		return nil, input.Errorf(input.Position{},
			"--cover-diff cannot find where HEAD left %q: %v; in a shallow clone, fetch more history", revision, err)
	}
	// The flags override whatever the user's configuration may say of the format.
	diff, err := git(ctx, root, "diff", "--unified=0", "--inter-hunk-context=0", "--find-renames", "--no-color",
		"--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/", base, "--", "*.go")
	if err != nil {
		return nil, err
	}
	untracked, err := git(ctx, root, "ls-files", "-z", "--others", "--exclude-standard", "--", "*.go")
	if err != nil {
		return nil, err
	}
	changed := parseDiff(root, diff)
	for name := range strings.SplitSeq(untracked, "\x00") {
		if name != "" {
			changed[filepath.Join(root, name)] = []lineRange{{1, math.MaxInt}}
		}
	}
	return changed, nil
}

// branchPoint returns the repository's root folder, and the commit at which HEAD branched from a revision.
func branchPoint(ctx context.Context, dir, revision string) (root, commit string, err error) {
	root, err = git(ctx, dir, "rev-parse", "--show-toplevel")
	if err != nil {
		return "", "", err
	}
	commit, err = git(ctx, dir, "merge-base", "--end-of-options", revision, "HEAD")
	return root, commit, err
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	text, err := output(ctx, dir, "git", args...)
	return strings.TrimSuffix(text, "\n"), err
}

// parseDiff reads a diff that has no lines of context.
func parseDiff(root, diff string) map[string][]lineRange {
	changed := map[string][]lineRange{}
	var file string
	// An added line may start with "+++ " too, so a name counts only in a file's header.
	inHeader := false
	for line := range strings.SplitSeq(diff, "\n") {
		if strings.HasPrefix(line, "diff --git ") {
			inHeader = true
		}
		if name, isName := strings.CutPrefix(line, "+++ "); isName && inHeader {
			file = filepath.Join(root, parseFileName(name))
		}
		hunk := hunkHeader.FindStringSubmatch(line)
		if hunk == nil {
			continue
		}
		inHeader = false
		// The pattern has matched only digits.
		from, _ := strconv.Atoi(hunk[1])
		count, _ := strconv.Atoi(cmp.Or(hunk[2], "1"))
		if count > 0 {
			changed[file] = append(changed[file], lineRange{from, from + count - 1})
		}
	}
	return changed
}

// parseFileName undoes git's prefix, its quoting, and the tab after a name that has a space.
func parseFileName(name string) string {
	name = strings.TrimSuffix(name, "\t")
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}
	return strings.TrimPrefix(name, "b/")
}

// patchCoverage counts the statements of the blocks that a change touches, and
// names the changed lines of those that did not run.
func patchCoverage(profiles []*cover.Profile, packageDirs map[string]string, changed map[string][]lineRange) (event.Statements, []string) {
	var statements event.Statements
	var uncovered []string
	for _, profile := range profiles {
		// Git gives real paths. A package that is not the project's has no folder, and matches no change.
		dir, _ := filepath.EvalSymlinks(packageDirs[path.Dir(profile.FileName)])
		file := filepath.Join(dir, path.Base(profile.FileName))
		var missed []lineRange
		for _, block := range profile.Blocks {
			touched := changedWithin(block, changed[file])
			if len(touched) == 0 || block.NumStmt == 0 {
				continue
			}
			statements = addBlock(statements, block)
			if block.Count == 0 {
				missed = append(missed, touched...)
			}
		}
		for _, lines := range joinAdjacent(missed) {
			uncovered = append(uncovered, fmt.Sprintf("%s:%s", input.Display(file), lines))
		}
	}
	return statements, uncovered
}

func changedWithin(block cover.ProfileBlock, changed []lineRange) []lineRange {
	var overlaps []lineRange
	for _, lines := range changed {
		if overlap := (lineRange{max(lines.from, block.StartLine), min(lines.to, block.EndLine)}); overlap.from <= overlap.to {
			overlaps = append(overlaps, overlap)
		}
	}
	return overlaps
}

// joinAdjacent takes ranges in ascending order.
func joinAdjacent(ranges []lineRange) []lineRange {
	var joined []lineRange
	for _, next := range ranges {
		if last := len(joined) - 1; last >= 0 && next.from <= joined[last].to+1 {
			joined[last].to = next.to
		} else {
			joined = append(joined, next)
		}
	}
	return joined
}

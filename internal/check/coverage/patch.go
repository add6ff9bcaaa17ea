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

var hunk = regexp.MustCompile(`^@@ -\S+ \+(\d+)(?:,(\d+))? @@`)

// lines has both ends within it.
type lines struct{ from, to int }

// changedLines returns, by absolute path, what the working tree has added to Go
// files since it branched from a revision.
func changedLines(ctx context.Context, dir, revision string) (map[string][]lines, error) {
	var failure error
	git := func(dir string, args ...string) string {
		text, err := output(ctx, dir, "git", args...)
		failure = cmp.Or(failure, err)
		return strings.TrimSuffix(text, "\n")
	}
	root := git(dir, "rev-parse", "--show-toplevel")
	base := git(dir, "merge-base", "--end-of-options", revision, "HEAD")
	if failure != nil {
		return nil, input.Errorf(input.Position{}, "--cover-diff cannot find where HEAD left %q: %v; in a shallow clone, fetch more history", revision, failure)
	}
	changed := parseDiff(root, git(root, "diff", "--unified=0", "--inter-hunk-context=0", "--find-renames", "--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/", base, "--", "*.go"))
	for name := range strings.SplitSeq(git(root, "ls-files", "-z", "--others", "--exclude-standard", "--", "*.go"), "\x00") {
		changed[filepath.Join(root, name)] = []lines{{1, math.MaxInt}}
	}
	return changed, failure
}

func parseDiff(root, diff string) map[string][]lines {
	changed := map[string][]lines{}
	file, inHeader := "", false
	for line := range strings.SplitSeq(diff, "\n") {
		if name, isName := strings.CutPrefix(line, "+++ "); isName && inHeader {
			if name = strings.TrimSuffix(name, "\t"); name[0] == '"' {
				name, _ = strconv.Unquote(name)
			}
			file = filepath.Join(root, strings.TrimPrefix(name, "b/"))
		} else if parts := hunk.FindStringSubmatch(line); parts != nil {
			from, _ := strconv.Atoi(parts[1])
			count, _ := strconv.Atoi(cmp.Or(parts[2], "1"))
			if inHeader = false; count > 0 {
				changed[file] = append(changed[file], lines{from, from + count - 1})
			}
		}
		inHeader = inHeader || strings.HasPrefix(line, "diff --git ")
	}
	return changed
}

// ofPatch counts the blocks that a change touches, and names the changed lines of those that did not run.
func ofPatch(profiles []*cover.Profile, folders map[string]string, changed map[string][]lines) (share event.Statements, uncovered []string) {
	for _, profile := range profiles {
		folder, _ := filepath.EvalSymlinks(folders[path.Dir(profile.FileName)])
		file := filepath.Join(folder, path.Base(profile.FileName))
		var missed []lines
		for _, block := range profile.Blocks {
			touched := false
			for _, added := range changed[file] {
				both := lines{max(added.from, block.StartLine), min(added.to, block.EndLine)}
				if both.from > both.to || block.NumStmt == 0 {
					continue
				}
				switch touched = true; {
				case block.Count > 0:
				case len(missed) > 0 && both.from <= missed[len(missed)-1].to+1:
					missed[len(missed)-1].to = both.to
				default:
					missed = append(missed, both)
				}
			}
			if touched {
				share = with(share, block)
			}
		}
		for _, span := range missed {
			uncovered = append(uncovered, strings.TrimSuffix(fmt.Sprintf("%s:%d-%d", input.Display(file), span.from, span.to), fmt.Sprintf("-%d", span.from)))
		}
	}
	return share, uncovered
}

package coverage

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/tools/cover"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/sys/process"
)

const profileHeader = "mode: atomic\n"

// merge adds up the counts of each block, whatever the profiles' modes.
func merge(files []string, packageDirs map[string]string) ([]*cover.Profile, error) {
	var all strings.Builder
	all.WriteString(profileHeader)
	layouts := map[string]string{}
	for _, file := range files {
		profiles, err := cover.ParseProfiles(file)
		if err != nil {
			return nil, input.Errorf(input.Position{File: file},
				"cannot merge this: %v; name a file from `go test -coverprofile`", input.Cause(err))
		}
		for _, profile := range profiles {
			profile.FileName = byImportPath(profile.FileName, packageDirs)
			layout := layoutOf(profile)
			if known, seen := layouts[profile.FileName]; seen && known != layout {
				return nil, input.Errorf(input.Position{File: file},
					"this profile is of another version of %s; make it again", profile.FileName)
			}
			layouts[profile.FileName] = layout
		}
		all.WriteString(formatBlocks(profiles))
	}
	return cover.ParseProfilesFromReader(strings.NewReader(all.String()))
}

// byImportPath renames a source file that a profile names by its path, as that
// of a program built from a list of files does.
func byImportPath(file string, packageDirs map[string]string) string {
	for importPath, dir := range packageDirs {
		if filepath.Dir(file) == dir {
			return importPath + "/" + filepath.Base(file)
		}
	}
	return file
}

// layoutOf is the same for profiles of the same version of a source file.
func layoutOf(profile *cover.Profile) string {
	var layout strings.Builder
	for _, block := range profile.Blocks {
		block.Count = 0
		fmt.Fprint(&layout, block)
	}
	return layout.String()
}

func formatBlocks(profiles []*cover.Profile) string {
	var text strings.Builder
	for _, profile := range profiles {
		for _, b := range profile.Blocks {
			fmt.Fprintf(&text, "%s:%d.%d,%d.%d %d %d\n", profile.FileName, b.StartLine, b.StartCol, b.EndLine, b.EndCol, b.NumStmt, b.Count)
		}
	}
	return text.String()
}

func summarize(profiles []*cover.Profile) *event.Coverage {
	coverage := &event.Coverage{Packages: map[string]event.Statements{}, Profile: profileHeader + formatBlocks(profiles)}
	for _, profile := range profiles {
		importPath := path.Dir(profile.FileName)
		for _, block := range profile.Blocks {
			if block.NumStmt == 0 {
				continue // A package with only such blocks would count as wholly covered.
			}
			coverage.Total = addBlock(coverage.Total, block)
			coverage.Packages[importPath] = addBlock(coverage.Packages[importPath], block)
		}
	}
	return coverage
}

func addBlock(statements event.Statements, block cover.ProfileBlock) event.Statements {
	statements.All += block.NumStmt
	if block.Count > 0 {
		statements.Covered += block.NumStmt
	}
	return statements
}

// output runs a program and returns what it prints. The error quotes its standard error.
func output(ctx context.Context, dir, program string, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	if err := process.Run(ctx, cmd); err != nil {
		return "", fmt.Errorf("%s %s: %s", program, args[0], cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	return stdout.String(), nil
}

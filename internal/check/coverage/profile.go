package coverage

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/cover"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/sys/process"
)

// Options are the command line's.
type Options struct {
	Enabled bool
	// Merge has other profiles, as from unit tests.
	Merge []string
	// Diff is a git revision.
	Diff string
	Min  float64
}

// Validate finds what would otherwise fail only after the tests.
func (o Options) Validate(ctx context.Context, project *config.Config) error {
	if !slices.ContainsFunc(project.Images, func(spec config.Image) bool { return spec.Go != "" }) {
		return input.Errorf(input.Position{File: project.File}, `--cover needs an image that is built from "go"`)
	}
	for _, file := range o.Merge {
		// A command of the project's may yet write it.
		_, missing := os.Stat(file)
		mayCome := len(project.Prepare) > 0 || slices.ContainsFunc(project.Tests, func(s config.Suite) bool { return s.Run != "" })
		if _, err := merge([]string{file}, nil); err != nil && (missing == nil || !mayCome) {
			return err
		}
	}
	if o.Diff == "" {
		return nil
	}
	_, err := changedLines(ctx, project.Dir, o.Diff)
	return err
}

// Finish returns the coverage so far. It needs a folder of its own.
func (c *Collector) Finish(ctx context.Context, project *config.Config, options Options, scratch string, emit event.Sink) (*event.Coverage, error) {
	saved, err := c.save(ctx, scratch)
	if err != nil {
		return nil, err
	}
	folders, err := c.foldersOf(ctx, project, emit)
	if err != nil {
		return nil, err
	}
	if saved == 0 {
		return nil, input.Errorf(input.Position{File: project.File}, `--cover has nothing to report: no pod ran a "go" image of the project's own module`)
	}
	text := filepath.Join(scratch, "profile")
	if _, err := output(ctx, project.Dir, "go", "tool", "covdata", "textfmt", "-i="+scratch, "-o="+text); err != nil {
		return nil, err
	}
	profiles, err := merge(append([]string{text}, options.Merge...), folders)
	if err != nil {
		return nil, err
	}
	result := summarize(profiles)
	if result.Since = options.Diff; options.Diff != "" {
		changed, err := changedLines(ctx, project.Dir, options.Diff)
		if err != nil {
			return nil, err
		}
		result.Patch, result.Uncovered = ofPatch(profiles, folders, changed)
	}
	return result, nil
}

// foldersOf has that of each package, by import path. It warns of images that count for nothing.
func (c *Collector) foldersOf(ctx context.Context, project *config.Config, emit event.Sink) (map[string]string, error) {
	folders := map[string]string{}
	for _, spec := range project.Images {
		if spec.Go == "" {
			continue
		}
		packages, err := image.OwnPackages(ctx, project.Dir, spec)
		if err != nil {
			return nil, err
		}
		for _, own := range packages {
			folders[own.ImportPath] = own.Dir
		}
		if len(packages) == 0 {
			emit(event.Warning{Text: fmt.Sprintf("%s has no coverage, since its program is of another module", spec.Name)})
		} else if !c.ran[spec.Name] {
			emit(event.Warning{Text: fmt.Sprintf("no pod ran %s, so code that is only in it is not counted", spec.Name)})
		}
	}
	return folders, nil
}

// merge adds up the counts of each block, whatever the profiles' modes.
func merge(files []string, folders map[string]string) ([]*cover.Profile, error) {
	all := []string{"mode: atomic\n"}
	blocks := map[string]string{}
	for _, file := range files {
		profiles, err := cover.ParseProfiles(file)
		if err != nil {
			return nil, input.Errorf(input.Position{File: file}, "cannot merge this: %v; name a file from `go test -coverprofile`", input.Cause(err))
		}
		for _, profile := range profiles {
			// A program that is built from a list of files has their paths.
			for name, folder := range folders {
				if filepath.Dir(profile.FileName) == folder {
					profile.FileName = name + "/" + filepath.Base(profile.FileName)
				}
			}
			var shape strings.Builder
			for _, block := range profile.Blocks {
				block.Count = 0
				fmt.Fprint(&shape, block)
			}
			if blocks[profile.FileName] = cmp.Or(blocks[profile.FileName], shape.String()); blocks[profile.FileName] != shape.String() {
				return nil, input.Errorf(input.Position{File: file}, "this profile is of another version of %s; make it again", profile.FileName)
			}
		}
		all = append(all, blocksOf(profiles))
	}
	return cover.ParseProfilesFromReader(strings.NewReader(strings.Join(all, "")))
}

func blocksOf(profiles []*cover.Profile) string {
	var text strings.Builder
	for _, profile := range profiles {
		for _, b := range profile.Blocks {
			fmt.Fprintf(&text, "%s:%d.%d,%d.%d %d %d\n", profile.FileName, b.StartLine, b.StartCol, b.EndLine, b.EndCol, b.NumStmt, b.Count)
		}
	}
	return text.String()
}

func summarize(profiles []*cover.Profile) *event.Coverage {
	result := &event.Coverage{Packages: map[string]event.Statements{}, Profile: "mode: atomic\n" + blocksOf(profiles)}
	for _, profile := range profiles {
		name := path.Dir(profile.FileName)
		for _, block := range profile.Blocks {
			result.Total, result.Packages[name] = with(result.Total, block), with(result.Packages[name], block)
		}
	}
	return result
}

func with(share event.Statements, block cover.ProfileBlock) event.Statements {
	return event.Statements{Covered: share.Covered + min(block.Count, 1)*block.NumStmt, All: share.All + block.NumStmt}
}

func output(ctx context.Context, dir, program string, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	if err := process.Run(ctx, cmd); err != nil {
		return "", fmt.Errorf("%s %s: %s", program, args[0], cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	return stdout.String(), nil
}

// Package coverage measures which statements of the project's Go images the tests ran.
// The images are built with an agent that hands Go's counters over a forwarded port.
package coverage

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

type checker struct {
	check.Base
	options   check.CoverOptions
	collector *collector
	run       *check.Run
}

// New returns the check of --cover.
func New(options check.Options) check.Check {
	if !options.Cover.Enabled {
		return nil
	}
	return &checker{options: options.Cover, collector: newCollector()}
}

// Validate finds what would otherwise fail only after the tests.
func (c *checker) Validate(ctx context.Context, project *config.Config) error {
	if !slices.ContainsFunc(project.Images, func(spec config.Image) bool { return spec.Go != "" }) {
		return input.Errorf(input.Position{File: project.File}, `--cover needs an image that is built from "go"`)
	}
	hasCommands := len(project.Prepare) > 0 || slices.ContainsFunc(project.Tests, func(s config.Suite) bool { return s.Run != "" })
	for _, file := range c.options.Merge {
		if _, err := os.Stat(file); err != nil && hasCommands {
			continue // One of the project's commands may yet write it.
		}
		if _, err := merge([]string{file}, nil); err != nil {
			return err
		}
	}
	if c.options.Diff == "" {
		return nil
	}
	_, err := changedLines(ctx, project.Dir, c.options.Diff)
	return err
}

func (c *checker) BeforeBuild(project *config.Config) {
	for i := range project.Images {
		project.Images[i].Cover = c.collector.token
	}
}

func (c *checker) ImagesLoaded(ctx context.Context, client *kube.Client, goImages imageset.Set) {
	c.collector.follow(ctx, client, goImages)
}

func (c *checker) Start(_ context.Context, run *check.Run) { c.run = run }

func (c *checker) Finish(ctx context.Context, report *check.Report) error {
	if ctx.Err() != nil {
		report.NothingJudged("--cover", "the run was cut short")
		return ctx.Err()
	}
	coverage, err := c.measure(ctx, &report.Usage)
	if err != nil {
		report.NothingJudged("--cover", "the coverage could not be measured")
		return err
	}
	judge(coverage, c.options.Min, report)
	return nil
}

// Merge adds the coverage of several runs' profiles to a report, and judges it.
func Merge(files []string, minimum float64, report *check.Report) error {
	if len(files) == 0 && minimum == 0 {
		return nil
	}
	profiles, err := merge(files, nil)
	if err != nil {
		return err
	}
	judge(summarize(profiles), minimum, report)
	return nil
}

// judge lets a change with no statements pass, since there is nothing in it to cover.
func judge(coverage *event.Coverage, minimum float64, report *check.Report) {
	if coverage.Total.All == 0 {
		report.NothingJudged("--cover", "the programs that ran have no statements in the project's own module")
		if minimum > 0 {
			report.Fail("checks", "coverage", fmt.Sprintf("no statement was measured, so the --cover-min of %g%% is not met", minimum))
		}
		return
	}
	if coverage.Since != "" && coverage.Patch.All == 0 {
		report.NothingJudged("--cover-diff", "none of the measured statements has changed since "+coverage.Since)
	}
	report.Coverage = coverage
	report.Fail("checks", "coverage", shortfall(coverage, minimum)...)
}

func (c *checker) measure(ctx context.Context, usage *check.Usage) (*event.Coverage, error) {
	project := c.run.Project
	saved, err := c.collector.save(ctx, c.run.Scratch)
	if err != nil {
		return nil, err
	}
	packageDirs, err := c.packageDirs(ctx)
	if err != nil {
		return nil, err
	}
	if saved == 0 {
		return nil, input.Errorf(input.Position{File: project.File},
			`--cover has nothing to report: no pod ran a "go" image of the project's own module`)
	}
	profile := filepath.Join(c.run.Scratch, "profile")
	if _, err := output(ctx, project.Dir, "go", "tool", "covdata", "textfmt", "-i="+c.run.Scratch, "-o="+profile); err != nil {
		return nil, err
	}
	earlier, err := c.shareProfiles(profile, usage)
	if err != nil {
		return nil, err
	}
	profiles, err := merge(slices.Concat([]string{profile}, earlier, c.options.Merge), packageDirs)
	if err != nil {
		return nil, err
	}
	coverage := summarize(profiles)
	if c.options.Diff == "" {
		return coverage, nil
	}
	changed, err := changedLines(ctx, project.Dir, c.options.Diff)
	if err != nil {
		return nil, err
	}
	coverage.Since = c.options.Diff
	coverage.Patch, coverage.Uncovered = patchCoverage(profiles, packageDirs, changed)
	return coverage, nil
}

// shareProfiles keeps this run's profile for the clusters that finish later, and returns files with those of earlier ones.
func (c *checker) shareProfiles(profile string, usage *check.Usage) ([]string, error) {
	own, err := os.ReadFile(profile)
	if err != nil {
		return nil, err
	}
	usage.CoverProfiles = []string{string(own)}
	var files []string
	for i, text := range c.run.Earlier.CoverProfiles {
		file := fmt.Sprintf("%s-%d", profile, i+1)
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

// packageDirs returns the folder of each of the project's own packages, by import path.
// It warns of the images that add nothing to the coverage.
func (c *checker) packageDirs(ctx context.Context) (map[string]string, error) {
	dirs := map[string]string{}
	for _, spec := range c.run.Project.Images {
		if spec.Go == "" {
			continue
		}
		packages, err := image.OwnPackages(ctx, c.run.Project.Dir, spec)
		if err != nil {
			return nil, err
		}
		for _, own := range packages {
			dirs[own.ImportPath] = own.Dir
		}
		if len(packages) == 0 {
			c.run.Emit(event.Warning{Text: fmt.Sprintf("%s has no coverage, since its program is of another module", spec.Name)})
		} else if !c.collector.ran(spec.Name) {
			c.run.Emit(event.Warning{Text: fmt.Sprintf("no pod ran %s, so code that is only in it is not counted", spec.Name)})
		}
	}
	return dirs, nil
}

// shortfall returns a message if the coverage is below the minimum.
func shortfall(coverage *event.Coverage, minimum float64) []string {
	what, statements := "coverage", coverage.Total
	if coverage.Since != "" {
		what, statements = "coverage of the changes since "+coverage.Since, coverage.Patch
	}
	if statements.All == 0 || statements.Percent() >= minimum {
		return nil
	}
	return []string{fmt.Sprintf("%s is %s, below the --cover-min of %g%%", what, statements, minimum)}
}

// Package check defines the plug-ins that watch a test run and report more than its
// verdicts. Each check is a package beneath this one. To add one, implement Check
// there and add its Factory to the list in package testrun.
package check

import (
	"context"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/suite"
)

// Factory makes a check for one run. It returns nil if the options turn the check off.
type Factory func(Options) Check

// Check takes part in one run. Its methods are called in the order in which they are
// listed. Embed Base to implement only some of them.
type Check interface {
	Requirements() Requirements
	// Validate is called before anything is built or started, to refuse bad input early.
	Validate(ctx context.Context, project *config.Config) error
	// BeforeBuild may change how the images of one of the run's profiles are built.
	BeforeBuild(project *config.Config)
	// ImagesLoaded is called each time that the project's Go images have reached the
	// cluster, before the components are installed. ctx lasts until the run ends.
	ImagesLoaded(ctx context.Context, client *kube.Client, goImages imageset.Set)
	// Start is called once the components are ready. ctx lasts until Finish has returned.
	Start(ctx context.Context, run *Run)
	// BeforeSuite may add to the hooks that the suite calls. An error ends the run.
	BeforeSuite(ctx context.Context, next Suite, hooks *suite.Hooks) error
	// Finish adds what the check has found to the report. It is also called after an
	// interrupt, when ctx has ended. An error means that the check could not be made.
	Finish(ctx context.Context, report *Report) error
}

// Requirements are what a check needs of the run.
type Requirements struct {
	// Flag turns the check on. It is named in the error if the cluster lacks what the check needs.
	Flag string
	// Writes asks that Run.Recorder record writes, as well as the cluster allows.
	Writes bool
	// Journal asks that Run.Recorder read the API server's journal, which not every cluster has.
	Journal bool
}

// Suite describes the suite that is about to run.
type Suite struct {
	// Project has the suite's profile applied.
	Project *config.Config
	// Entry is the suite's, in seatrial.yaml.
	Entry config.Suite
	// GoImages are those of the project's images that were built from Go.
	GoImages imageset.Set
}

// Base implements every method of Check by doing nothing.
type Base struct{}

var _ Check = Base{}

// Requirements asks for nothing.
func (Base) Requirements() Requirements { return Requirements{} }

// Validate accepts every project.
func (Base) Validate(context.Context, *config.Config) error { return nil }

// BeforeBuild does nothing.
func (Base) BeforeBuild(*config.Config) {}

// ImagesLoaded does nothing.
func (Base) ImagesLoaded(context.Context, *kube.Client, imageset.Set) {}

// Start does nothing.
func (Base) Start(context.Context, *Run) {}

// BeforeSuite adds no hook.
func (Base) BeforeSuite(context.Context, Suite, *suite.Hooks) error { return nil }

// Finish reports nothing.
func (Base) Finish(context.Context, *Report) error { return nil }

package testrun

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/check/coverage"
	"github.com/seatrial/seatrial/internal/check/rbac"
	"github.com/seatrial/seatrial/internal/check/restarts"
	"github.com/seatrial/seatrial/internal/check/resync"
	"github.com/seatrial/seatrial/internal/check/timeline"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/install/users"
	"github.com/seatrial/seatrial/internal/journal"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite"
)

// Checks are what a run does besides its tests.
type Checks struct {
	Cover        coverage.Options
	RBAC, Resync bool
	// NoRecord does without the timeline and the search for hot loops.
	NoRecord bool
}

// validate comes before any cluster starts.
func (c Checks) validate(ctx context.Context, p *project.Project) error {
	if (c.RBAC || c.Resync) && !p.Traits().Journal {
		flag := map[bool]string{true: "--check-rbac", false: "--check-resync"}[c.RBAC]
		return input.Errorf(input.Position{}, "%s needs the API server's audit log, which seatrial does not have on the provider %s; use --provider embedded", flag, p.Cluster.Provider)
	}
	if c.Cover.Enabled {
		return c.Cover.Validate(ctx, p.Config)
	}
	return nil
}

// goImages returns those of a project's builds that are from Go.
func goImages(p *project.Project, built imageset.Set) imageset.Set {
	return slices.DeleteFunc(slices.Clone(built), func(one imageset.Image) bool {
		return !slices.ContainsFunc(p.Images, func(spec config.Image) bool { return spec.Name == one.Name && spec.Go != "" })
	})
}

// observer watches one run.
type observer struct {
	*environment.Environment
	Checks
	// began is when the command did, so that what the install set off counts too.
	began    time.Time
	cover    *coverage.Collector
	journal  *journal.Recorder
	timeline *timeline.Gatherer
	restarts *restarts.Watcher
	resync   *resync.Checker
}

// instrument has the rounds' Go images built for coverage, and their pods followed until ctx ends.
func (o *observer) instrument(ctx context.Context, rounds []round) {
	if !o.Cover.Enabled {
		return
	}
	o.cover = coverage.New()
	for _, r := range rounds {
		for i := range r.project.Images {
			r.project.Images[i].Cover = o.cover.Token
		}
		r.project.OnImagesLoaded = func(client *kube.Client, images imageset.Set) {
			o.cover.Follow(ctx, client, goImages(r.project, images))
		}
	}
}

// start goes on until ctx ends.
func (o *observer) start(ctx context.Context, p *project.Project) (err error) {
	o.restarts = restarts.Watch(ctx, o.Client())
	if o.NoRecord && !o.RBAC && !o.Resync {
		o.journal, o.timeline = &journal.Recorder{}, &timeline.Gatherer{}
		return nil
	}
	if o.Traits().Journal {
		if o.journal, err = journal.Record(ctx, o.Client()); err != nil && (o.RBAC || o.Resync) {
			return input.Errorf(input.Position{}, "%v", err)
		}
	}
	if o.journal == nil {
		o.journal = journal.Observe(ctx, o.Client(), p.Plan.CustomResources())
	}
	o.timeline = timeline.Gather(ctx, o.Client())
	return nil
}

// beginRound returns what a suite is to call after each step, if anything.
func (o *observer) beginRound(ctx context.Context, p *project.Project) ([]suite.StepHook, error) {
	if !o.Resync {
		return nil, nil
	}
	built := goImages(p, o.State().Images)
	if o.resync == nil {
		o.resync = &resync.Checker{Client: o.Client(), Journal: o.journal, Emit: o.Emit}
	}
	o.resync.Settings, o.resync.IsBuilt = p.Resync, func(name string) bool {
		_, found := built.Running(name)
		return found
	}
	return []suite.StepHook{o.resync}, o.resync.Begin(ctx)
}

// finish returns what was found, and a failed test for each check that did not pass.
func (o *observer) finish(ctx context.Context, p *project.Project, options TestOptions, scratch string) (insight event.Findings, failed []event.Result, err error) {
	fail := func(suite, name string, messages ...string) {
		result := event.Result{Suite: suite, Name: name, Verdict: event.Failed, Started: time.Now()}
		for _, message := range messages {
			result.Failures = append(result.Failures, event.Failure{Message: message})
		}
		if len(messages) > 0 {
			o.Emit(event.TestFinished{Result: result})
			failed = append(failed, result)
		}
	}
	page, journalErr := o.journal.Sync(ctx, map[bool]string{true: "rights"}[o.RBAC])
	writes, _ := o.journal.Writes()
	insight.Timeline = func() []event.TimelineEntry { return o.timeline.With(writes, o.Secrets().Mask) }
	warnings := journal.HotLoops(writes)
	if restarted := o.restarts.Finish(ctx); options.FailOnRestart {
		fail("components", "no component restarts", restarted...)
	} else {
		warnings = append(warnings, restarted...)
	}
	for _, warning := range warnings {
		o.Emit(event.Warning{Text: warning})
	}
	if ctx.Err() != nil {
		return insight, failed, ctx.Err()
	}
	if o.resync != nil && o.resync.Restarts == 0 {
		o.Emit(event.Warning{Text: "--check-resync judged nothing: no step wrote what the operator reads"})
	} else if o.resync != nil {
		o.Emit(event.Note{Text: fmt.Sprintf("restarts that --check-resync judged: %d", o.resync.Restarts)})
	}
	var rbacErr, coverErr error
	if o.RBAC {
		if rbacErr = journalErr; rbacErr == nil {
			insight.Permissions, rbacErr = rbac.Check(ctx, o.Client(), page.Rights, o.subjects(), o.began)
		}
		fail("checks", "no service account is denied", denials(insight.Permissions)...)
	}
	if o.cover != nil {
		if insight.Coverage, coverErr = o.cover.Finish(ctx, p.Config, o.Cover, scratch, o.Emit); coverErr == nil {
			fail("checks", "coverage", shortfall(insight.Coverage, o.Cover.Min)...)
		}
	}
	return insight, failed, errors.Join(rbacErr, coverErr)
}

func (o *observer) subjects() (subjects []rbac.Subject) {
	for _, credential := range o.State().Users {
		subject := rbac.Subject{Person: credential.Name, User: credential.Name, Groups: credential.Groups}
		if credential.Token {
			subject.User, subject.Groups = users.Account(o.InstallOwner(), credential.Name), nil
		}
		subjects = append(subjects, subject)
	}
	return subjects
}

// denials leaves out users', which tests bring about on purpose.
func denials(all []event.Permissions) (messages []string) {
	for _, rights := range all {
		for i := 0; !rights.IsUser && i < len(rights.Denied); i++ {
			messages = append(messages, rights.Subject()+" was denied to "+rights.Denied[i])
		}
	}
	return messages
}

func shortfall(found *event.Coverage, minimum float64) []string {
	what, share := "coverage", found.Total
	if found.Since != "" {
		what, share = "coverage of the changes since "+found.Since, found.Patch
	}
	if share.Percent() >= minimum {
		return nil
	}
	return []string{fmt.Sprintf("%s is %s, below the --cover-min of %g%%", what, share, minimum)}
}

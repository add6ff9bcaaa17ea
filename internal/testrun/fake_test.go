package testrun

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/fakeapi"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/state"
	"github.com/seatrial/seatrial/internal/suite"
)

func TestMain(m *testing.M) {
	cluster.Register(cluster.Provider{Name: "fake"}, cluster.Provider{Name: "fake-journal", Traits: cluster.Traits{Journal: true}})
	cluster.Register(cluster.Provider{Name: "fake-versions", Traits: cluster.Traits{ChoosesVersion: true}})
	cluster.Register(cluster.Provider{Name: "fake-linked", Traits: cluster.Traits{LinkedKubernetes: true}})
	os.Exit(m.Run())
}

// fixture runs a project with the built-in checks and formats, a fake one of each, and a fake environment.
type fixture struct {
	t       *testing.T
	options TestOptions
	check   fakeCheck
	// dir and home last from run to run.
	dir  string
	home state.Home
	// calls has what the fakes were asked to do, in order.
	calls []string
	// interrupt ends the run's context.
	interrupt context.CancelFunc
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, dir: t.TempDir(), home: state.Home{State: t.TempDir(), Cache: t.TempDir()}}
	f.check.fixture = f
	f.options.Checks.EvidenceDir = t.TempDir()
	return f
}

func (f *fixture) called(format string, args ...any) {
	f.calls = append(f.calls, fmt.Sprintf(format, args...))
}

// wantCalls compares those that start with any of the prefixes.
func (f *fixture) wantCalls(prefixes []string, want ...string) {
	f.t.Helper()
	got := slices.DeleteFunc(slices.Clone(f.calls), func(call string) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(call, prefix) })
	})
	if !slices.Equal(got, want) {
		f.t.Errorf("got the calls\n  %s\nwant\n  %s", strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}

func (f *fixture) run(provider, tests string) (Outcome, error) {
	f.t.Helper()
	const template = "apiVersion: seatrial/v1\ncluster: {provider: %s}\nprofiles: {other: {components: []}}\ntests: [%s]\n"
	file := fmt.Sprintf(template, provider, tests)
	if err := os.WriteFile(filepath.Join(f.dir, "seatrial.yaml"), []byte(file), 0o600); err != nil {
		f.t.Fatal(err)
	}
	p, err := project.Load(f.dir, config.Options{})
	if err != nil {
		f.t.Fatal(err)
	}
	plugins := builtins()
	plugins.checks = append(plugins.checks, func(check.Options) check.Check { return &f.check })
	plugins.formats = slices.Insert(plugins.formats, 0, func(Selection) suite.Format { return fakeFormat{f} })

	ctx, cancel := context.WithCancel(f.t.Context())
	defer cancel()
	f.interrupt = cancel
	m := environment.Manager{Home: f.home, Emit: event.Discard}
	if len(f.options.Kubernetes) > 1 {
		return plugins.testVersions(ctx, m, p, f.options, f.open)
	}
	return plugins.test(ctx, m, p, f.options, f.open)
}

// brokenVersion is one for which the fake environment cannot be opened.
const brokenVersion = "v1.13"

func (f *fixture) open(ctx context.Context, _ environment.Manager, p *project.Project) (testEnvironment, func(), error) {
	if p.Cluster.Version == brokenVersion {
		return nil, nil, errors.New("the cluster did not start")
	}
	empty := fakeapi.Static(map[string]any{"/api/v1/pods": fakeapi.List[any]("Pod"), "/api/v1/secrets": fakeapi.List[any]("Secret")})
	e := &fakeEnvironment{fixture: f, client: fakeapi.Serve(f.t, empty)}
	return e, func() { f.called("close") }, e.Converge(ctx, p)
}

// fakeEnvironment has a cluster on which nothing can be found.
type fakeEnvironment struct {
	*fixture
	client  *kube.Client
	secrets secret.Set
}

func (e *fakeEnvironment) Converge(_ context.Context, p *project.Project) error {
	e.called("converge")
	p.OnImagesLoaded(e.client, nil)
	return nil
}

func (e *fakeEnvironment) Emit(happened event.Event) {
	switch happened := happened.(type) {
	case event.TestFinished:
		e.called("finished %s", happened.Result.Name)
	case event.Paused:
		e.called("paused at %s", happened.Result.Name)
	case event.Warning:
		e.called("warning: %s", happened.Text)
	}
}

func (*fakeEnvironment) WhileUp(ctx context.Context, work func(context.Context) error) error {
	return work(ctx)
}

func (e *fakeEnvironment) Client() *kube.Client                            { return e.client }
func (e *fakeEnvironment) Secrets() *secret.Set                            { return &e.secrets }
func (e *fakeEnvironment) MakeScratch() (string, error)                    { return e.t.TempDir(), nil }
func (*fakeEnvironment) CertManagerExited(context.Context) bool            { return false }
func (*fakeEnvironment) Cluster() cluster.Cluster                          { return nil }
func (*fakeEnvironment) Traits() cluster.Traits                            { return cluster.Traits{} }
func (*fakeEnvironment) FastPaths() bool                                   { return false }
func (*fakeEnvironment) State() state.State                                { return state.State{} }
func (*fakeEnvironment) InstallOwner() string                              { return "owner" }
func (*fakeEnvironment) UsedStubs(context.Context) []string                { return []string{"used"} }
func (*fakeEnvironment) KnownStubs() []string                              { return []string{"known", "used"} }
func (*fakeEnvironment) Kubectl() string                                   { return "kubectl" }
func (*fakeEnvironment) TestKubeconfig() string                            { return "kubeconfig" }
func (*fakeEnvironment) UserEnv(string) ([]string, error)                  { return nil, nil }
func (*fakeEnvironment) TestEnv(context.Context, string) ([]string, error) { return os.Environ(), nil }

// fakeCheck is also its own step hook.
type fakeCheck struct {
	*fixture
	needs check.Requirements
	// stepErr fails its hook, and failure the run.
	stepErr error
	failure []string
	// idle is why it judged nothing.
	idle string
	// earlier has the number of profiles that each run was handed. Each adds one.
	earlier []int
	run     *check.Run
}

func (c *fakeCheck) Requirements() check.Requirements { return c.needs }
func (c *fakeCheck) BeforeBuild(*config.Config)       { c.called("check: before build") }
func (*fakeCheck) Name() string                       { return "fake" }
func (*fakeCheck) Expectation() string                { return "nothing odd" }

func (c *fakeCheck) Start(_ context.Context, run *check.Run) {
	c.called("check: start")
	c.run = run
}

func (c *fakeCheck) Validate(context.Context, *config.Config) error {
	c.called("check: validate")
	return nil
}

func (c *fakeCheck) ImagesLoaded(context.Context, *kube.Client, imageset.Set) {
	c.called("check: images loaded")
}

func (c *fakeCheck) BeforeSuite(_ context.Context, _ check.Suite, hooks *suite.Hooks) error {
	c.called("check: before suite")
	hooks.Step = append(hooks.Step, c)
	return nil
}

func (c *fakeCheck) AfterStep(context.Context) error {
	c.called("check: after step")
	return c.stepErr
}

func (c *fakeCheck) AfterTest(_ context.Context, verify bool) error {
	c.called("check: after test, verify %v", verify)
	return c.stepErr
}

func (c *fakeCheck) Finish(_ context.Context, report *check.Report) error {
	c.called("check: finish")
	c.earlier = append(c.earlier, len(c.run.Earlier.CoverProfiles))
	report.Usage.CoverProfiles = []string{"fake"}
	if report.Incomplete {
		c.called("check: incomplete")
	}
	report.Fail("checks", "fake check", c.failure...)
	if c.idle != "" {
		report.NothingJudged("--fake", c.idle)
	}
	return nil
}

// fakeFormat takes the entries whose command is "fake" and one of pass, fail, skip, interrupt or invalid.
type fakeFormat struct{ *fixture }

func (fakeFormat) Handles(entry config.Suite) bool { return strings.HasPrefix(entry.Run, "fake ") }

func (f fakeFormat) Load(_ *config.Config, entry config.Suite) (suite.Suite, error) {
	if entry.Run == "fake invalid" {
		return nil, errors.New(entry.Name + " is invalid")
	}
	return &fakeSuite{fixture: f.fixture, entry: entry, tests: []suite.Test{{Name: entry.Name}}}, nil
}

func (f fakeFormat) Review(suites []suite.Suite, _ event.Sink) error {
	f.called("review %d suites", len(suites))
	return nil
}

// fakeSuite has one test, with one step.
type fakeSuite struct {
	*fixture
	entry config.Suite
	tests []suite.Test
}

func (s *fakeSuite) Name() string        { return s.entry.Name }
func (s *fakeSuite) Tests() []suite.Test { return s.tests }
func (*fakeSuite) ReportFile() suite.ReportFile {
	return suite.ReportFile{Format: "JSON", Name: "fake"}
}

func (s *fakeSuite) Narrow(keep func(index int) bool) {
	if len(s.tests) > 0 && !keep(0) {
		s.tests = nil
	}
}

func (s *fakeSuite) Run(ctx context.Context, target suite.Target, options suite.Options, _ event.Sink) []event.Result {
	result := s.tests[0].Result(s.Name(), 0)
	if options.SkipRemaining {
		result.SkipReason = suite.FailedFast
	}
	if options.SkipRemaining || s.entry.Run == "fake skip" {
		s.called("skip %s", s.Name())
		return []event.Result{result}
	}
	s.called("run %s, %d at once", s.Name(), options.Parallel)
	for _, hook := range options.Hooks.Step {
		_ = hook.AfterStep(ctx)
	}
	result.Verdict, result.Output = event.Passed, "the password is hunter22"
	target.Secrets.Add("hunter22")
	switch s.entry.Run {
	case "fake interrupt":
		s.interrupt()
	case "fake fail":
		result.Verdict = event.Failed
		if options.Pause != nil {
			options.Pause(ctx, result)
		}
	}
	return []event.Result{result}
}

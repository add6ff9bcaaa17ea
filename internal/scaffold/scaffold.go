// Package scaffold is `seatrial init`. It reads an operator's repository, and writes a
// seatrial.yaml and a first test for it.
package scaffold

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/fetch"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/scaffold/recipe"
)

// Options say what to read.
type Options struct {
	Dir string
	// From is the kustomization, chart or manifests to install, if they are not to be looked for.
	From string
	// Cache is seatrial's, for the dependencies of charts.
	Cache string
	Emit  event.Sink
}

// repository is the folder that is read. Its methods take and return paths
// relative to it, with slashes, as seatrial.yaml has them.
type repository struct {
	dir     string
	fetcher fetch.Fetcher
	emit    event.Sink
	// names are what the project is called, the best first.
	names  []string
	recipe *recipe.Reader
	builds recipe.Builds
	source goSource
	// koImages has the names in the manifests, such as ko://example.com/operator, by the names that replace them.
	koImages map[string]string
	builtIns []builtInCRDs
}

// settings are what goes into seatrial.yaml.
type settings struct {
	Prepare prepare
	Images  []image
	// OtherImages are those that the repository builds and its manifests do not name.
	OtherImages []image
	CertManager bool
	BuiltInCRDs []builtInCRDs
	Components  []*component
	// Alternatives are the other things that could be installed.
	Alternatives []string
	Suites       []suite
	GoSuites     []goSuite
}

// Init returns the files that it wrote. It writes both or neither, and replaces none.
func Init(ctx context.Context, options Options) ([]string, error) {
	dir, err := config.Resolve(options.Dir)
	if err != nil {
		return nil, err
	}
	r := &repository{dir: dir, emit: options.Emit, fetcher: fetch.Fetcher{Cache: options.Cache, Project: dir, Emit: options.Emit}}
	r.recipe = recipe.NewReader(dir)
	r.koImages = map[string]string{}
	r.names = r.projectNames()
	testFile := path.Join(r.firstSuite(), "samples", "chainsaw-test.yaml")
	if err := r.refuseToReplace(testFile); err != nil {
		return nil, err
	}
	if r.builtIns, err = readBuiltInCRDs(); err != nil {
		return nil, err
	}
	r.readRecipes(ctx)
	s, err := r.chooseComponents(ctx, options.From)
	if err != nil {
		return nil, err
	}
	s.Images, s.OtherImages = r.images(ctx, objectsOf(s.Components))
	watched := r.watchedKinds(objectsOf(s.Components))
	s.Components = append(r.watchedCRDs(ctx, watched), s.Components...)
	installed := objectsOf(s.Components)
	r.warnOfUnknownKinds(installed)
	s.Suites = r.suites(ctx, s.Components)
	s.GoSuites = r.goSuites(ctx, s.Images)
	r.undoImageEdits(s.GoSuites, s.Components)
	s.CertManager = s.CertManager || installed.needCertManager() || watchesCertManager(watched) ||
		r.testsNeed(s.Suites, certManagerGroup, installsCertManager) || goSuitesMention(s.GoSuites, certManagerGroup)
	s.BuiltInCRDs = r.neededBuiltInCRDs(s, watched)
	test := r.firstTest(path.Dir(testFile), installed, r.samples(ctx, installed))
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return create([]file{{r.abs(config.FileName), "seatrial.yaml.tmpl", s}, {r.abs(testFile), "chainsaw-test.yaml.tmpl", test}})
}

// readRecipes reads how the repository builds itself, and what its Go code does.
func (r *repository) readRecipes(ctx context.Context) {
	if err := r.recipe.MakefileError(ctx); err != nil {
		r.warn(r.at("Makefile"), "%v; what it builds, installs and tests may be missing here", err)
	}
	r.builds = r.recipe.Builds(ctx)
	for _, problem := range r.builds.Problems {
		r.warn(input.Position{}, "%v; what it describes is not carried over", problem)
	}
	r.source = r.readGoSource()
}

func (r *repository) refuseToReplace(testFile string) error {
	for _, name := range []string{config.FileName, "seatrial.yml", "seatrial.json", testFile} {
		if _, err := os.Lstat(r.abs(name)); err == nil {
			return alreadyThere(r.abs(name))
		}
	}
	return nil
}

func (r *repository) abs(name string) string { return filepath.Join(r.dir, name) }

func (r *repository) at(name string) input.Position { return input.Position{File: r.abs(name)} }

func (r *repository) has(name string) bool {
	_, err := os.Stat(r.abs(name))
	return err == nil
}

func (r *repository) text(name string) string { return r.recipe.Text(name) }

func (r *repository) note(format string, args ...any) {
	r.emit(event.Note{Text: fmt.Sprintf(format, args...)})
}

func (r *repository) warn(at input.Position, format string, args ...any) {
	r.emit(event.Warning{File: at.File, Line: at.Line, Text: fmt.Sprintf(format, args...)})
}

// someOf shortens a list for a message.
func someOf(items []string) string {
	const most = 3
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

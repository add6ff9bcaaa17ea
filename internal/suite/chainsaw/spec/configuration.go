package spec

import (
	"cmp"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/kyverno/chainsaw/pkg/apis/v1alpha1"
	"github.com/kyverno/chainsaw/pkg/apis/v1alpha2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite"
)

// Configuration is what holds for a whole suite, from a file or from flags. Nil
// and empty fields are unset.
type Configuration struct {
	Settings
	Namespace Namespace
	// Catch runs first in any step that fails.
	Catch              []Operation
	TestFile           string
	FullName, FailFast *bool
	Include, Exclude   *suite.Pattern
	Parallel           int
	RepeatCount        int
	Report             Report
	// Warnings are about the file that it was read from.
	Warnings []error
}

// Report asks for a report file, if it has a Format.
type Report struct{ Format, Dir, Name string }

// ReportFormats are those that a Report may have.
var ReportFormats = []string{"JSON", "XML", "JUNIT-TEST", "JUNIT-STEP", "JUNIT-OPERATION"}

// Defaults returns Chainsaw's default configuration.
func Defaults() Configuration {
	seconds := func(n time.Duration) *metav1.Duration { return &metav1.Duration{Duration: n * time.Second} }
	return Configuration{
		Settings: Settings{
			Compiler:    v1alpha1.EngineJP,
			Template:    new(true),
			SkipDelete:  new(false),
			Propagation: metav1.DeletePropagationBackground,
			Timeouts: v1alpha1.Timeouts{
				Apply:   seconds(5),
				Assert:  seconds(30),
				Cleanup: seconds(30),
				Delete:  seconds(15),
				Error:   seconds(30),
				Exec:    seconds(5),
			},
		},
		Namespace:   Namespace{FastDelete: new(false)},
		TestFile:    "chainsaw-test",
		FullName:    new(false),
		FailFast:    new(false),
		RepeatCount: 1,
		// More than Chainsaw's one for each core, since tests mostly wait.
		Parallel: max(8, runtime.GOMAXPROCS(0)),
		Report:   Report{Name: "chainsaw-report"},
	}
}

// Over returns c with its unset fields taken from outer.
func (c Configuration) Over(outer Configuration) Configuration {
	return Configuration{
		Settings:    c.Settings.Over(outer.Settings),
		Namespace:   c.Namespace.Over(outer.Namespace),
		Catch:       slices.Concat(outer.Catch, c.Catch),
		TestFile:    cmp.Or(c.TestFile, outer.TestFile),
		FullName:    cmp.Or(c.FullName, outer.FullName),
		FailFast:    cmp.Or(c.FailFast, outer.FailFast),
		Include:     cmp.Or(c.Include, outer.Include),
		Exclude:     cmp.Or(c.Exclude, outer.Exclude),
		Parallel:    cmp.Or(c.Parallel, outer.Parallel),
		RepeatCount: cmp.Or(c.RepeatCount, outer.RepeatCount),
		Warnings:    slices.Concat(outer.Warnings, c.Warnings),
		Report: Report{
			Format: cmp.Or(c.Report.Format, outer.Report.Format),
			Dir:    cmp.Or(c.Report.Dir, outer.Report.Dir),
			Name:   cmp.Or(c.Report.Name, outer.Report.Name),
		},
	}
}

// ReadConfiguration reads a Configuration of either version. Its paths are
// relative to dir, the folder in which Chainsaw would be run.
func ReadConfiguration(file, dir string) (Configuration, error) {
	document, err := readOnlyDocument(file, "Configuration")
	if err != nil {
		return Configuration{}, err
	}
	l := loader{dir: dir}
	c := l.configuration(document)
	if !filepath.IsAbs(c.Report.Dir) {
		c.Report.Dir = filepath.Join(dir, c.Report.Dir)
	}
	c.Warnings = l.Warnings
	// A run error in the configuration would fail every test, so it counts as a load error.
	return c, errors.Join(slices.Concat(l.loadErrors, l.RunErrors)...)
}

func (l *loader) configuration(document input.Node) Configuration {
	version, _ := child(document, "apiVersion").Text()
	if version == apiVersion {
		if !l.wellFormed(document, "Configuration", apiVersion, &v1alpha1.Configuration{}) {
			return Configuration{}
		}
		return l.configurationV1alpha1(child(document, "spec"))
	}
	if !l.wellFormed(document, "Configuration", group+"/v1alpha2", &v1alpha2.Configuration{}) {
		return Configuration{}
	}
	return l.configurationV1alpha2(child(document, "spec"))
}

func (l *loader) configurationV1alpha1(body input.Node) Configuration {
	c := l.discoveryAndExecution(body, body)
	c.Settings, _ = l.settings(body, Settings{})
	c.Namespace = l.flatNamespace(body, c.Settings)
	c.Catch = l.catch(child(body, "catch"), c.Over(Defaults()).Settings)
	c.Report = Report{
		Format: l.choice(body, "reportFormat", ReportFormats...),
		Dir:    field[string](l, body, "reportPath"),
		Name:   field[string](l, body, "reportName"),
	}
	return c
}

func (l *loader) configurationV1alpha2(body input.Node) Configuration {
	cleanup, execution, templating := child(body, "cleanup"), child(body, "execution"), child(body, "templating")
	c := l.discoveryAndExecution(child(body, "discovery"), execution)
	c.Settings = Settings{
		Compiler:           l.compiler(templating, "compiler"),
		Template:           field[*bool](l, templating, "enabled"),
		SkipDelete:         field[*bool](l, cleanup, "skipDelete"),
		Propagation:        metav1.DeletionPropagation(l.choice(child(body, "deletion"), "propagation", Propagations...)),
		Timeouts:           l.timeouts(child(body, "timeouts")),
		TerminationGrace:   field[*metav1.Duration](l, execution, "forceTerminationGracePeriod"),
		DelayBeforeCleanup: field[*metav1.Duration](l, cleanup, "delayBeforeCleanup"),
		Clusters:           l.clusters(child(body, "clusters")),
	}
	c.Namespace = l.namespace(child(body, "namespace"), c.Settings, "name", "template", "compiler", "fastDelete")
	c.Catch = l.catch(child(child(body, "error"), "catch"), c.Over(Defaults()).Settings)
	if node := child(body, "report"); !node.IsNull() {
		c.Report = Report{
			Format: cmp.Or(l.choice(node, "format", ReportFormats...), "JSON"),
			Dir:    field[string](l, node, "path"),
			Name:   field[string](l, node, "name"),
		}
	}
	return c
}

func (l *loader) discoveryAndExecution(discovery, execution input.Node) Configuration {
	return Configuration{
		TestFile:    field[string](l, discovery, "testFile"),
		FullName:    field[*bool](l, discovery, "fullName"),
		Include:     l.pattern(discovery, "includeTestRegex"),
		Exclude:     l.pattern(discovery, "excludeTestRegex"),
		FailFast:    field[*bool](l, execution, "failFast"),
		Parallel:    l.count(execution, "parallel"),
		RepeatCount: l.count(execution, "repeatCount"),
	}
}

func (l *loader) pattern(node input.Node, key string) *suite.Pattern {
	pattern, err := suite.ParsePattern(field[string](l, node, key))
	if err != nil {
		l.loadError(input.Errorf(child(node, key).Position(), "%q is not a regular expression: %v", key, err))
	}
	return pattern
}

func (l *loader) count(node input.Node, key string) int {
	count := field[int](l, node, key)
	if count < 1 && !child(node, key).IsNull() {
		l.loadError(child(node, key).Mismatch(strconv.Quote(key), "1 or more"))
	}
	return count
}

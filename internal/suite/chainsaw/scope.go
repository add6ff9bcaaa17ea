package chainsaw

import (
	"context"
	"fmt"
	"time"

	"github.com/kyverno/chainsaw/pkg/apis"
	"github.com/kyverno/chainsaw/pkg/apis/v1alpha1"
	"github.com/kyverno/chainsaw/pkg/engine/bindings"
	"github.com/kyverno/chainsaw/pkg/engine/templating"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/suite/chainsaw/match"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

// noLimit is what Chainsaw means by a clean-up time-out of 0s.
const noLimit = 365 * 24 * time.Hour

// scope is the settings and bindings in force at some place in a test.
type scope struct {
	match.Matcher
	settings spec.Settings
	cluster  *cluster
}

// These are the built-in bindings $test, $step, $operation and $timeouts.
// Expressions find their fields by name.
//
//nolint:revive,staticcheck // Chainsaw spells it Id.
type (
	testInfo struct {
		Id, ScenarioId int
		Metadata       map[string]any
	}
	stepInfo      struct{ Id int }
	operationInfo struct{ Id, ResourceId int }
	timeoutInfo   struct{ Apply, Assert, Cleanup, Delete, Error, Exec time.Duration }
)

// baseScope has what the configuration and the flags say.
func (r *testRun) baseScope() scope {
	matcher := match.Matcher{Compilers: match.Languages(r.target.Env), Bindings: apis.NewBindings(), Secrets: r.target.Secrets}
	s := scope{Matcher: matcher}
	return s.with(r.configuration.Settings).bind("values", r.values).on(asUser(r.target, r.target.As))
}

func (s scope) with(settings spec.Settings) scope {
	s.settings = settings.Over(s.settings)
	if s.settings.Timeouts.Cleanup.Duration == 0 {
		s.settings.Timeouts.Cleanup = &metav1.Duration{Duration: noLimit}
	}
	s.Compilers = s.Compilers.WithDefaultCompiler(string(s.settings.Compiler))
	t := s.settings.Timeouts
	return s.bind("timeouts", timeoutInfo{
		Apply:   t.Apply.Duration,
		Assert:  t.Assert.Duration,
		Cleanup: t.Cleanup.Duration,
		Delete:  t.Delete.Duration,
		Error:   t.Error.Duration,
		Exec:    t.Exec.Duration,
	})
}

func (s scope) bind(name string, value any) scope {
	s.Bindings = bindings.RegisterBinding(s.Bindings, name, value)
	return s
}

// bindError sets $error, which is null after a success.
func (s scope) bindError(err error) scope {
	if err == nil {
		return s.bind("error", nil)
	}
	return s.bind("error", err.Error())
}

// configured applies all of settings but their bindings.
func (r *testRun) configured(ctx context.Context, s scope, settings spec.Settings) (scope, error) {
	s = s.with(settings)
	if settings.Cluster != nil {
		name, err := s.text(ctx, "cluster", *settings.Cluster)
		if err != nil {
			return s, err
		}
		chosen, err := r.clusters.open(name, s.settings.Clusters, r.target)
		if err != nil {
			return s, err
		}
		s = s.on(chosen)
	}
	r.noteCluster(s.cluster.admin)
	return s, nil
}

// enter returns the scope inside a step or an operation.
func (r *testRun) enter(ctx context.Context, s scope, settings spec.Settings) (scope, error) {
	s, err := r.configured(ctx, s, settings)
	if err != nil {
		return s, err
	}
	return s.bindAll(ctx, settings.Bindings)
}

// text evaluates the value of a key, which may be an expression.
func (s scope) text(ctx context.Context, key, written string) (string, error) {
	text, err := match.GuardValue(func() (string, error) { return v1alpha1.Expression(written).Value(ctx, s.Compilers, s.Bindings) })
	if err != nil {
		return "", fmt.Errorf("cannot work out %q: %w", key, err)
	}
	return text, nil
}

// mergeTemplate evaluates the expressions in template, and merges the result into object.
func (s scope) mergeTemplate(ctx context.Context, object unstructured.Unstructured, template any) (*unstructured.Unstructured, error) {
	return match.GuardValue(func() (*unstructured.Unstructured, error) {
		merged, err := templating.TemplateAndMerge(ctx, s.Compilers, object, s.Bindings, v1alpha1.NewProjection(template))
		return &merged, err
	})
}

func (s scope) bindAll(ctx context.Context, all []spec.Binding) (scope, error) {
	for _, binding := range all {
		name, value, err := s.resolve(ctx, binding, nil)
		if err != nil {
			return s, err
		}
		s = s.bind(name, value)
	}
	return s, nil
}

func (s scope) resolve(ctx context.Context, binding spec.Binding, input any) (name string, value any, err error) {
	err = match.Guard(func() (err error) {
		name, value, err = bindings.ResolveBinding(ctx, s.Compilers, s.Bindings, input, binding.Binding)
		return err
	})
	if err != nil {
		return "", nil, fmt.Errorf("%s: cannot work out %q: %w", binding.At, binding.Name, err)
	}
	return name, value, nil
}

// outputs evaluates an operation's outputs over its result.
func (s scope) outputs(ctx context.Context, outputs []spec.Output, result any) (map[string]any, error) {
	values := map[string]any{}
	for _, output := range outputs {
		if !output.When.Absent() {
			matched, err := s.Matches(ctx, output.When, result)
			if err != nil {
				return nil, fmt.Errorf(`%s: cannot evaluate the output's "match": %w`, output.At, err)
			}
			if !matched {
				continue
			}
		}
		name, value, err := s.resolve(ctx, output.Binding, result)
		if err != nil {
			return nil, err
		}
		values[name] = value
		s = s.bind(name, value)
	}
	return values, nil
}

// timeout returns the limit of the operation whose scope s is.
func (s scope) timeout(op spec.Operation) time.Duration {
	return (*op.Verb.TimeoutIn(&s.settings.Timeouts)).Duration
}

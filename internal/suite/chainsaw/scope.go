package chainsaw

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/kyverno/chainsaw/pkg/apis"
	"github.com/kyverno/chainsaw/pkg/apis/v1alpha1"
	"github.com/kyverno/chainsaw/pkg/engine/bindings"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/suite/chainsaw/match"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

// scope is the settings and bindings in force at some place in a test.
type scope struct {
	match.Matcher
	template    bool
	skipDelete  bool
	propagation metav1.DeletionPropagation
	timeouts    v1alpha1.Timeouts
}

// These are the built-in bindings $test, $step and $operation. Expressions find
// their fields by name.
//
//nolint:revive,staticcheck // Chainsaw spells it Id.
type (
	testInfo struct {
		Id, ScenarioId int
		Metadata       map[string]any
	}
	stepInfo      struct{ Id int }
	operationInfo struct{ Id, ResourceId int }
)

// defaultScope has Chainsaw's defaults.
func defaultScope() scope {
	seconds := func(n time.Duration) *metav1.Duration { return &metav1.Duration{Duration: n * time.Second} }
	return scope{
		Matcher:     match.Matcher{Compilers: apis.DefaultCompilers, Bindings: apis.NewBindings()},
		template:    true,
		propagation: metav1.DeletePropagationBackground,
		timeouts: v1alpha1.Timeouts{
			Apply: seconds(5), Assert: seconds(30), Cleanup: seconds(30), Delete: seconds(15), Error: seconds(30), Exec: seconds(5),
		},
	}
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
func (s scope) configured(settings spec.Settings) scope {
	s.Compilers = settings.Compilers(s.Compilers)
	s.template = *cmp.Or(settings.Template, &s.template)
	s.skipDelete = *cmp.Or(settings.SkipDelete, &s.skipDelete)
	s.propagation = cmp.Or(settings.Propagation, s.propagation)
	own, outer := settings.Timeouts, s.timeouts
	s.timeouts = v1alpha1.Timeouts{
		Apply: cmp.Or(own.Apply, outer.Apply), Assert: cmp.Or(own.Assert, outer.Assert), Cleanup: cmp.Or(own.Cleanup, outer.Cleanup),
		Delete: cmp.Or(own.Delete, outer.Delete), Error: cmp.Or(own.Error, outer.Error), Exec: cmp.Or(own.Exec, outer.Exec),
	}
	return s
}

func (s scope) enter(ctx context.Context, settings spec.Settings) (scope, error) {
	s = s.configured(settings)
	for _, binding := range settings.Bindings {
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
		s, values[name] = s.bind(name, value), value
	}
	return values, nil
}

func (s scope) timeout(op spec.Operation) time.Duration {
	limit := s.timeouts.Apply
	switch op.Verb {
	case spec.Assert:
		limit = s.timeouts.Assert
	case spec.Error:
		limit = s.timeouts.Error
	case spec.Delete:
		limit = s.timeouts.Delete
	case spec.Script, spec.Command:
		limit = s.timeouts.Exec
	}
	return cmp.Or(op.Timeout, limit).Duration
}

package spec

import (
	"github.com/kyverno/chainsaw/pkg/apis/v1alpha1"
	"github.com/kyverno/kyverno-json/pkg/core/compilers"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/input"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/match"
)

// dialect is how the expressions at some place in a test will be read.
type dialect struct {
	compilers compilers.Compilers
	template  bool
}

func (d dialect) with(settings Settings) dialect {
	d.compilers = settings.Compilers(d.compilers)
	if settings.Template != nil {
		d.template = *settings.Template
	}
	return d
}

// settings reads the keys that tests, steps and operations share.
func (l *loader) settings(node input.Node, outer dialect) (Settings, dialect) {
	settings := Settings{
		Compiler:    l.compiler(node),
		Template:    field[*bool](l, node, "template"),
		SkipDelete:  field[*bool](l, node, "skipDelete"),
		Propagation: metav1.DeletionPropagation(l.choice(node, "deletionPropagationPolicy", "Background", "Foreground", "Orphan")),
		Timeouts:    field[v1alpha1.Timeouts](l, node, "timeouts"),
	}
	timeouts := child(node, "timeouts")
	for _, key := range timeouts.Keys() {
		name, _ := key.Text()
		l.timeout(timeouts, name)
	}
	inside := outer.with(settings)
	settings.Bindings = l.bindings(child(node, "bindings"), inside)
	return settings, inside
}

func (l *loader) compiler(node input.Node) v1alpha1.Compiler {
	return v1alpha1.Compiler(l.choice(node, "compiler", string(v1alpha1.EngineJP), string(v1alpha1.EngineCEL)))
}

func (l *loader) timeout(node input.Node, key string) *metav1.Duration {
	timeout := field[*metav1.Duration](l, node, key)
	if timeout != nil && timeout.Duration <= 0 {
		l.fail(input.Errorf(child(node, key).Position(), "a time-out must be longer than 0s"))
	}
	return timeout
}

func (l *loader) bindings(list input.Node, in dialect) []Binding {
	var bindings []Binding
	for _, item := range list.Items() {
		binding := Binding{At: item.Position()}
		l.fail(item.Decode(&binding.Binding))
		l.checkBinding(item, binding.Binding, in)
		bindings = append(bindings, binding)
	}
	return bindings
}

func (l *loader) outputs(list input.Node, in dialect) []Output {
	var outputs []Output
	for _, item := range list.Items() {
		var output v1alpha1.Output
		l.fail(item.Decode(&output))
		l.checkBinding(item, output.Binding, in)
		outputs = append(outputs, Output{
			Binding: Binding{Binding: output.Binding, At: item.Position()},
			When:    l.assertion(child(item, "match"), in),
		})
	}
	return outputs
}

func (l *loader) checkBinding(node input.Node, binding v1alpha1.Binding, in dialect) {
	if l.require(node, "the binding", "name") && binding.CheckName() != nil {
		l.fail(child(node, "name").Mismatch(`"name"`, "letters, digits and underscores, or an (expression)"))
	}
	l.fail(match.ValidateTemplate(child(node, "name"), in.compilers))
	value, found := node.Get("value")
	if !found {
		l.fail(input.Errorf(node.Position(), `the binding needs "value"`))
	}
	l.fail(match.ValidateTemplate(value, in.with(Settings{Compiler: l.compiler(node)}).compilers))
}

// assertion reads an assertion tree, which may be absent.
func (l *loader) assertion(node input.Node, in dialect) match.Tree {
	value, err := node.Value()
	l.fail(err)
	l.fail(match.ValidateAssertion(node, in.compilers))
	return match.Tree{Value: value, Node: node}
}

package spec

import (
	"github.com/kyverno/chainsaw/pkg/apis/v1alpha1"

	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/match"
)

func (l *loader) bindings(list input.Node, in Settings) []Binding {
	var bindings []Binding
	for _, item := range list.Items() {
		binding := Binding{At: item.Position()}
		l.loadError(item.Decode(&binding.Binding))
		l.checkBinding(item, binding.Binding, in)
		bindings = append(bindings, binding)
	}
	return bindings
}

func (l *loader) outputs(list input.Node, in Settings) []Output {
	var outputs []Output
	for _, item := range list.Items() {
		var output v1alpha1.Output
		l.loadError(item.Decode(&output))
		outputs = append(outputs, l.output(item, output, in))
	}
	return outputs
}

func (l *loader) output(node input.Node, output v1alpha1.Output, in Settings) Output {
	when := l.assertion(child(node, "match"), in)
	if !when.Absent() {
		defer l.optional()()
	}
	l.checkBinding(node, output.Binding, in)
	return Output{Binding: Binding{Binding: output.Binding, At: node.Position()}, When: when}
}

func (l *loader) checkBinding(node input.Node, binding v1alpha1.Binding, in Settings) {
	if l.require(node, "the binding", "name") && binding.CheckName() != nil {
		l.loadError(child(node, "name").Mismatch(`"name"`, "letters, digits and underscores, or an (expression)"))
	}
	l.runError(match.ValidateTemplate(child(node, "name"), in.languages()))
	value, found := node.Get("value")
	if !found {
		l.loadError(input.Errorf(node.Position(), `the binding needs "value"`))
	}
	settings := Settings{Compiler: l.compiler(node, "compiler")}.Over(in)
	l.runError(match.ValidateTemplate(value, settings.languages()))
}

// assertion reads an assertion tree, which may be absent.
func (l *loader) assertion(node input.Node, in Settings) match.Tree {
	value, err := node.Value()
	l.loadError(err)
	l.runError(match.ValidateAssertion(node, in.languages()))
	return match.Tree{Value: value, Node: node}
}

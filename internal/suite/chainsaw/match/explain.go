package match

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kyverno/chainsaw/pkg/engine/bindings"
	"github.com/kyverno/kyverno-json/pkg/core/compilers"
	"github.com/kyverno/kyverno-json/pkg/core/expression"
	"github.com/kyverno/kyverno-json/pkg/core/matching"

	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/secret"
)

// explainer walks a tree as the matcher does, but in the file's order, and goes
// on past a part that cannot be evaluated.
type explainer struct {
	languages  compilers.Compilers
	found      Differences
	emptyLoops Differences
}

func (e *explainer) report(p place, problem, hint string) {
	e.found = append(e.found, Difference{Path: p.path, At: p.at, Problem: problem, Hint: hint})
}

func (e *explainer) differ(p place, want, got any, hint string) {
	// Masked first, since part of a secret could not be recognised.
	want, got = fromDifference(p.secrets.MaskValue(want), p.secrets.MaskValue(got))
	e.report(p, fmt.Sprintf("want %s, got %s", p.show(want), p.show(got)), hint)
}

func (e *explainer) compare(p place, want, got any) {
	if secret.Is(got) {
		p.secrecy = inSecret
	}
	switch want := want.(type) {
	case map[string]any:
		e.compareFields(p, want, got)
	case []any:
		e.compareItems(p, want, got)
	default:
		e.compareLeaf(p, want, got)
	}
}

func (e *explainer) compareLeaf(p place, want, got any) {
	want, err := e.wanted(p, want, got)
	if err != nil {
		e.report(p, p.showError(err), "")
		return
	}
	var equal bool
	err = Guard(func() (err error) { equal, err = matching.Match(want, got); return err })
	switch {
	case equal:
	case err != nil && p.secrecy != hidden && Show(want) == Show(got):
		e.report(p, p.showError(err), "")
	default:
		e.differ(p, want, got, p.operand)
	}
}

// wanted returns the value that a leaf stands for.
func (e *explainer) wanted(p place, leaf, got any) (any, error) {
	text, isText := leaf.(string)
	if !isText {
		return leaf, nil
	}
	parsed := expression.Parse(text)
	if e.languages.Compiler(parsed.Compiler) == nil {
		return parsed.Statement, nil
	}
	return e.evaluate(p, parsed, got)
}

func (e *explainer) evaluate(p place, parsed expression.Expression, value any) (result any, err error) {
	err = Guard(func() error {
		result, err = compilers.Execute(parsed.Statement, value, p.bindings, e.languages.Compiler(parsed.Compiler))
		return err
	})
	return result, err
}

func (e *explainer) compareItems(p place, want []any, got any) {
	items, isList := asList(got)
	switch {
	case !isList:
		e.differ(p, want, got, "")
	case len(items) != len(want):
		e.report(p, lengthProblem(p, want, items), filterHint(p, want, items))
	default:
		for i := range want {
			e.compare(p.item(i), want[i], items[i])
		}
	}
}

func (e *explainer) compareFields(p place, want map[string]any, got any) {
	if len(want) == 0 && got == nil {
		e.differ(p, want, got, "")
	}
	fields, isMap := asMap(got)
	for _, key := range keysInOrder(want, p.node) {
		parsed := expression.Parse(key)
		computed := e.languages.Compiler(parsed.Compiler) != nil
		if !computed && !isMap {
			e.differ(p, want, got, "")
			return
		}
		inner := p.field(key, parsed, computed)
		value, found := fields[parsed.Statement]
		if computed {
			var err error
			if value, err = e.evaluate(p, parsed, got); err != nil {
				e.report(inner, inner.showError(err), "")
				continue
			}
			inner.operand = e.operandHint(inner, parsed, got)
		} else if !found {
			e.missing(inner, want[key], fields)
			continue
		}
		if parsed.Binding != "" {
			p.bindings = bindings.RegisterBinding(p.bindings, parsed.Binding, value)
			inner.bindings = p.bindings
		}
		if parsed.Foreach {
			e.compareEach(inner, parsed.ForeachName, want[key], value)
		} else {
			e.compare(inner, want[key], value)
		}
	}
}

func (e *explainer) missing(p place, want any, siblings map[string]any) {
	hint := ""
	if near, ok := input.Nearest(p.key, slices.Sorted(maps.Keys(siblings))); ok {
		hint = fmt.Sprintf("did you mean %q?", near)
	} else if want == nil {
		hint = fmt.Sprintf("null does not match an absent field; write (%s): null", identifier(p.key))
	}
	if value, err := e.wanted(p, want, nil); err == nil {
		want = value
	}
	e.report(p, fmt.Sprintf("want %s, but the field is absent", p.show(want)), hint)
}

func (e *explainer) compareEach(p place, indexName string, want, collection any) {
	visited := false
	visit := func(index, item any) {
		visited = true
		inner := p
		inner.path = fmt.Sprintf("%s[%v]", p.path, index)
		if indexName != "" {
			inner.bindings = bindings.RegisterBinding(p.bindings, indexName, index)
		}
		e.compare(inner, want, item)
	}
	if items, isList := asList(collection); isList {
		for i, item := range items {
			visit(i, item)
		}
	} else if fields, isMap := asMap(collection); isMap {
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			visit(name, fields[name])
		}
	} else {
		e.report(p, "want a list or a mapping to loop over, got "+p.show(collection), "")
	}
	if !visited {
		e.emptyLoops = append(e.emptyLoops, Difference{Path: p.path, At: p.at})
	}
}

// keysInOrder returns the keys that the file has in its order, then the others.
func keysInOrder(fields map[string]any, node input.Node) []string {
	var keys []string
	others := maps.Clone(fields)
	for _, key := range node.Keys() {
		name, _ := key.Text()
		if _, present := others[name]; present {
			keys = append(keys, name)
			delete(others, name)
		}
	}
	return append(keys, slices.Sorted(maps.Keys(others))...)
}

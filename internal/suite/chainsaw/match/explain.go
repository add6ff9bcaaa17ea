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

// explainer walks an assertion tree as Chainsaw's matcher does, but visits keys in
// the file's order and continues after an expression that cannot be evaluated.
type explainer struct {
	languages  compilers.Compilers
	found      Differences
	emptyLoops Differences
}

func (e *explainer) report(c cursor, problem, hint string) {
	e.found = append(e.found, Difference{Path: c.path, At: c.at, Problem: problem, Hint: hint})
}

func (e *explainer) reportMismatch(c cursor, want, got any, hint string) {
	// Mask before trimming, because a trimmed secret would not be recognised.
	want, got = trimCommonPrefix(c.secrets.MaskValue(want), c.secrets.MaskValue(got))
	e.report(c, fmt.Sprintf("want %s, got %s", c.show(want), c.show(got)), hint)
}

func (e *explainer) compare(c cursor, want, got any) {
	if secret.Is(got) {
		c.sensitivity = inSecret
	}
	switch want := want.(type) {
	case map[string]any:
		e.compareFields(c, want, got)
	case []any:
		e.compareItems(c, want, got)
	default:
		e.compareLeaf(c, want, got)
	}
}

func (e *explainer) compareLeaf(c cursor, want, got any) {
	want, err := e.expected(c, want, got)
	if err != nil {
		e.report(c, c.showError(err), "")
		return
	}
	equal, err := GuardValue(func() (bool, error) { return matching.Match(want, got) })
	switch {
	case equal:
		return
	case err != nil && c.sensitivity != hidden && Show(want) == Show(got):
		e.report(c, c.showError(err), "")
	default:
		e.reportMismatch(c, want, got, c.operandHint)
	}
}

// expected returns the value that a leaf of the assertion stands for.
func (e *explainer) expected(c cursor, leaf, got any) (any, error) {
	text, isText := leaf.(string)
	if !isText {
		return leaf, nil
	}
	parsed := expression.Parse(text)
	if e.languages.Compiler(parsed.Compiler) == nil {
		return parsed.Statement, nil
	}
	return e.evaluate(c, parsed, got)
}

func (e *explainer) evaluate(c cursor, parsed expression.Expression, value any) (any, error) {
	return GuardValue(func() (any, error) {
		return compilers.Execute(parsed.Statement, value, c.bindings, e.languages.Compiler(parsed.Compiler))
	})
}

func (e *explainer) compareItems(c cursor, want []any, got any) {
	items, isList := asList(got)
	switch {
	case !isList:
		e.reportMismatch(c, want, got, "")
	case len(items) != len(want):
		e.report(c, lengthProblem(c, want, items), filterHint(c, want, items))
	default:
		for i := range want {
			e.compare(c.item(i), want[i], items[i])
		}
	}
}

func (e *explainer) compareFields(c cursor, want map[string]any, got any) {
	if len(want) == 0 && got == nil {
		e.reportMismatch(c, want, got, "")
	}
	fields, isMap := asMap(got)
	for _, key := range keysInOrder(want, c.node) {
		parsed := expression.Parse(key)
		computed := e.languages.Compiler(parsed.Compiler) != nil
		if !computed && !isMap {
			e.reportMismatch(c, want, got, "")
			return
		}
		inner := c.field(key, parsed, computed)
		value, found := fields[parsed.Statement]
		before := len(e.found)
		if computed {
			var err error
			value, err = e.evaluate(c, parsed, got)
			if err != nil {
				e.report(inner, inner.showError(err), "")
				e.noteEmptyFilter(inner, parsed, got, e.found[before:])
				continue
			}
			inner.operandHint = e.operandHint(inner, parsed, got)
		} else if !found {
			e.reportMissing(inner, want[key], fields)
			continue
		}
		if parsed.Binding != "" {
			c.bindings = bindings.RegisterBinding(c.bindings, parsed.Binding, value)
			inner.bindings = c.bindings
		}
		if parsed.Foreach {
			e.compareEach(inner, parsed.ForeachName, want[key], value)
		} else {
			e.compare(inner, want[key], value)
		}
		e.noteEmptyFilter(inner, parsed, got, e.found[before:])
	}
}

func (e *explainer) reportMissing(c cursor, want any, siblings map[string]any) {
	hint := ""
	if near, ok := input.Nearest(c.key, slices.Sorted(maps.Keys(siblings))); ok {
		hint = fmt.Sprintf("did you mean %q?", near)
	} else if want == nil {
		hint = fmt.Sprintf("null does not match an absent field; write (%s): null", identifier(c.key))
	}
	if value, err := e.expected(c, want, nil); err == nil {
		want = value
	}
	e.report(c, fmt.Sprintf("want %s, but the field is absent", c.show(want)), hint)
}

// compareEach handles a "~" key, which asserts want for every item of a collection.
func (e *explainer) compareEach(c cursor, indexName string, want, collection any) {
	visited := false
	visit := func(index, item any) {
		visited = true
		inner := c
		inner.path = fmt.Sprintf("%s[%v]", c.path, index)
		if indexName != "" {
			inner.bindings = bindings.RegisterBinding(c.bindings, indexName, index)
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
		e.report(c, "want a list or a mapping to loop over, got "+c.show(collection), "")
	}
	if !visited {
		e.emptyLoops = append(e.emptyLoops, Difference{Path: c.path, At: c.at})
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

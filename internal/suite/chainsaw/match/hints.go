package match

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/jmespath-community/go-jmespath/pkg/parsing"
	"github.com/kyverno/kyverno-json/pkg/core/compilers/jp"
	"github.com/kyverno/kyverno-json/pkg/core/expression"
)

var bareIdentifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// lengthProblem names items by their identifying field where they have one,
// because whole items rarely fit on a line.
func lengthProblem(p place, want, got []any) string {
	key, _ := identity(want)
	var names []any
	for _, item := range got {
		if fields, _ := asMap(item); fields[key] != nil {
			names = append(names, fields[key])
		}
	}
	if len(names) == 0 || len(names) < len(got) {
		return fmt.Sprintf("want %s, got %s", p.show(want), p.show(got))
	}
	noun := "items"
	if len(want) == 1 {
		noun = "item"
	}
	return fmt.Sprintf("want %d %s, got %d, with %s %s", len(want), noun, len(got), key, p.show(names))
}

// filterHint offers the expression for someone who listed only the items they
// care about.
func filterHint(p place, want, got []any) string {
	if len(want) == 0 || len(want) > len(got) || p.key == "" || p.computed || p.secrecy != public {
		return ""
	}
	const rule = "a list must match in full; to check one item, write "
	if key, value := identity(want); key != "" {
		return fmt.Sprintf("%s(%s[?%s == %s]): in place of %s:", rule, identifier(p.key), key, literal(value), p.key)
	}
	if text, isText := want[0].(string); isText {
		return fmt.Sprintf("%s(contains(%s, %s)): true", rule, identifier(p.key), literal(text))
	}
	return ""
}

// identity returns the field by which the first of some items is known.
func identity(items []any) (key, value string) {
	if len(items) == 0 {
		return "", ""
	}
	fields, _ := items[0].(map[string]any)
	for _, key := range []string{"type", "name", "key", "kind"} {
		if value, isText := fields[key].(string); isText {
			return key, value
		}
	}
	return "", ""
}

// identifier spells a field's name in JMESPath.
func identifier(name string) string {
	if bareIdentifier.MatchString(name) {
		return name
	}
	return strconv.Quote(name)
}

// literal spells a leaf of an assertion in JMESPath.
func literal(leaf string) string {
	if IsTemplate(leaf) {
		return leaf
	}
	return "'" + strings.ReplaceAll(leaf, "'", `\'`) + "'"
}

// operandHint shows the left side of a comparison, since "want true, got
// false" alone says nothing new.
func (e *explainer) operandHint(p place, parsed expression.Expression, value any) string {
	tree, isJMESPath := syntaxTree(parsed, e.languages)
	if !isJMESPath || tree.NodeType != parsing.ASTComparator {
		return ""
	}
	left := tree.Children[0]
	if left.NodeType == parsing.ASTVariable && left.Value == "$error" {
		return "" // the operation reports its error in full
	}
	var operand any
	err := Guard(func() (err error) {
		operand, err = jp.Execute(left, value, p.bindings, e.languages.Jp.Options()...)
		return err
	})
	if err != nil {
		return ""
	}
	hint := "the left side is " + p.show(operand)
	if whole, isInteger := operand.(int64); isInteger && p.secrecy == public && tree.Children[1].Value == any(float64(whole)) {
		hint += fmt.Sprintf(", an integer, which == never equates with a `literal`; write (left side): %d", whole)
	}
	return hint
}

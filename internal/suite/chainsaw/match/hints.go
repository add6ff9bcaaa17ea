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

// lengthProblem describes two lists of different lengths. It names items by their
// identifying field if they have one, because whole items rarely fit on a line.
func lengthProblem(c cursor, want, got []any) string {
	key, _ := identity(want)
	var names []any
	for _, item := range got {
		if fields, _ := asMap(item); fields[key] != nil {
			names = append(names, fields[key])
		}
	}
	if len(names) == 0 || len(names) < len(got) {
		return fmt.Sprintf("want %s, got %s", c.show(want), c.show(got))
	}
	noun := "items"
	if len(want) == 1 {
		noun = "item"
	}
	return fmt.Sprintf("want %d %s, got %d, with %s %s", len(want), noun, len(got), key, c.show(names))
}

// filterHint suggests a filter expression when the assertion seems to list only
// the items that its author cares about.
func filterHint(c cursor, want, got []any) string {
	if len(want) == 0 || len(want) > len(got) || c.key == "" || c.computed || c.sensitivity != public {
		return ""
	}
	const rule = "a list must match in full; to check one item, write "
	if key, value := identity(want); key != "" {
		return fmt.Sprintf("%s(%s[?%s == %s]): in place of %s:", rule, identifier(c.key), key, literal(value), c.key)
	}
	if text, isText := want[0].(string); isText {
		return fmt.Sprintf("%s(contains(%s, %s)): true", rule, identifier(c.key), literal(text))
	}
	return ""
}

// identity returns the field that identifies the first item, such as a condition's type.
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
func (e *explainer) operandHint(c cursor, parsed expression.Expression, value any) string {
	tree, isJMESPath := syntaxTree(parsed, e.languages)
	if !isJMESPath || tree.NodeType != parsing.ASTComparator {
		return ""
	}
	left := tree.Children[0]
	if left.NodeType == parsing.ASTVariable && left.Value == "$error" {
		return "" // the operation reports its error in full
	}
	operand, err := GuardValue(func() (any, error) { return jp.Execute(left, value, c.bindings, e.languages.Jp.Options()...) })
	if err != nil {
		return ""
	}
	hint := "the left side is " + c.show(operand)
	// A JMESPath literal is a float64, and the library's == does not convert between the two.
	whole, isInteger := operand.(int64)
	if isInteger && c.sensitivity == public && tree.Children[1].Value == any(float64(whole)) {
		hint += fmt.Sprintf(", an integer, which == never equates with a `literal`; write (left side): %d", whole)
	}
	return hint
}

package match

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jmespath-community/go-jmespath/pkg/parsing"
	"github.com/kyverno/kyverno-json/pkg/core/compilers/jp"
	"github.com/kyverno/kyverno-json/pkg/core/expression"

	"github.com/seatrial/seatrial/internal/secret"
)

// maxListedItems is how many of a filter's candidates a hint shows.
const maxListedItems = 20

// noteEmptyFilter adds a hint to the first of the differences that an expression has led to,
// if one of its filters, such as conditions[?type == 'Ready'], selects nothing.
func (e *explainer) noteEmptyFilter(c cursor, key expression.Expression, value any, differences Differences) {
	if len(differences) == 0 || c.sensitivity != public {
		return
	}
	tree, isJMESPath := syntaxTree(key, e.languages)
	if !isJMESPath {
		return
	}
	if hint := e.emptyFilterHint(c, tree, value); hint != "" {
		differences[0].Hint = strings.TrimPrefix(differences[0].Hint+"; "+hint, "; ")
	}
}

// emptyFilterHint describes the first filter in tree that has items to choose from, and selects none.
func (e *explainer) emptyFilterHint(c cursor, tree parsing.ASTNode, value any) string {
	for _, operand := range operands(tree) {
		if hint := e.emptyFilterHint(c, operand, value); hint != "" {
			return hint
		}
	}
	if tree.NodeType == parsing.ASTPipe || tree.NodeType == parsing.ASTSubexpression {
		return e.emptyFilterHint(c, tree.Children[1], e.execute(c, tree.Children[0], value))
	}
	if tree.NodeType != parsing.ASTFilterProjection {
		return ""
	}
	list, condition := tree.Children[0], tree.Children[2]
	items, _ := asList(e.execute(c, list, value))
	tree.Children = []parsing.ASTNode{list, {NodeType: parsing.ASTIdentity}, condition}
	selected, evaluated := asList(e.execute(c, tree, value))
	if len(items) == 0 || !evaluated || len(selected) > 0 || slices.ContainsFunc(items, secret.Is) {
		return ""
	}
	return "the filter matches none of " + e.describeItems(c, items, fieldsRead(condition))
}

// describeItems shows only the given fields of each item, since a whole one rarely fits on a line.
func (e *explainer) describeItems(c cursor, items []any, fields []parsing.ASTNode) string {
	var shown []string
	for _, item := range items[:min(len(items), maxListedItems)] {
		var parts []string
		for _, field := range fields {
			part := fieldPath(field) + ": " + c.show(e.execute(c, field, item))
			if !slices.Contains(parts, part) {
				parts = append(parts, part)
			}
		}
		if len(parts) == 0 {
			shown = append(shown, c.show(item))
		} else {
			shown = append(shown, "{"+strings.Join(parts, ", ")+"}")
		}
	}
	if more := len(items) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(shown, ", ")
}

// execute returns nil for a part of an expression that cannot be evaluated.
func (e *explainer) execute(c cursor, tree parsing.ASTNode, value any) any {
	result, _ := GuardValue(func() (any, error) { return jp.Execute(tree, value, c.bindings, e.languages.Jp.Options()...) })
	return result
}

// operands returns the parts of tree that are evaluated on the same value as tree itself.
func operands(tree parsing.ASTNode) []parsing.ASTNode {
	switch tree.NodeType {
	case parsing.ASTSubexpression, parsing.ASTPipe, parsing.ASTIndexExpression,
		parsing.ASTProjection, parsing.ASTFilterProjection, parsing.ASTValueProjection:
		return tree.Children[:1]
	case parsing.ASTExpRef:
		return nil
	default:
		return tree.Children
	}
}

// fieldsRead returns the paths, such as metadata.name, that tree reads from its value.
func fieldsRead(tree parsing.ASTNode) []parsing.ASTNode {
	if fieldPath(tree) != "" {
		return []parsing.ASTNode{tree}
	}
	var fields []parsing.ASTNode
	for _, operand := range operands(tree) {
		fields = append(fields, fieldsRead(operand)...)
	}
	return fields
}

// fieldPath spells a tree that is only a path of fields. For any other it returns "".
func fieldPath(tree parsing.ASTNode) string {
	if name, isText := tree.Value.(string); isText && tree.NodeType == parsing.ASTField {
		return identifier(name)
	}
	if tree.NodeType != parsing.ASTSubexpression && tree.NodeType != parsing.ASTPipe {
		return ""
	}
	outer, inner := fieldPath(tree.Children[0]), fieldPath(tree.Children[1])
	if kind := tree.Children[0].NodeType; kind == parsing.ASTCurrentNode || kind == parsing.ASTRootNode {
		return inner
	}
	if outer == "" || inner == "" {
		return ""
	}
	return outer + "." + inner
}

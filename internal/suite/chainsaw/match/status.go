package match

import (
	"regexp"
	"slices"
	"strings"

	"github.com/jmespath-community/go-jmespath/pkg/parsing"
	"github.com/kyverno/kyverno-json/pkg/core/expression"
)

// Chainsaw's CEL compiler does not hand out syntax trees.
var (
	celStatus = regexp.MustCompile(`\bobject\s*(\.\??\s*status\b|\[\??\s*['"]status['"]\s*\])`)
	celText   = regexp.MustCompile(`'([^']*)'|"([^"]*)"`)
)

// StatusUse is what an assertion asks of an object's status.
type StatusUse struct {
	// Read is whether the assertion looks at the status at all.
	Read bool
	// ConditionTypes are the texts by which it may pick conditions.
	ConditionTypes []string
}

// StatusUse finds the parts of an assertion that read the field "status" of the object itself.
func (m Matcher) StatusUse(tree Tree) StatusUse {
	var use StatusUse
	fields, _ := tree.Value.(map[string]any)
	for key, value := range fields {
		parsed := expression.Parse(key)
		if parsed.Compiler != "" && strings.TrimSpace(parsed.Statement) == "@" {
			inner := m.StatusUse(Tree{Value: value})
			use.Read = use.Read || inner.Read
			use.ConditionTypes = append(use.ConditionTypes, inner.ConditionTypes...)
		} else if m.readsStatus(parsed) {
			use.Read = true
			use.ConditionTypes = append(use.ConditionTypes, m.conditionTypes(map[string]any{key: value})...)
		}
	}
	return use
}

func (m Matcher) readsStatus(key expression.Expression) bool {
	if m.Compilers.Compiler(key.Compiler) == nil {
		return key.Statement == "status"
	}
	tree, isJMESPath := syntaxTree(key, m.Compilers)
	if !isJMESPath {
		return celStatus.MatchString(key.Statement)
	}
	return slices.ContainsFunc(fieldsRead(tree), func(field parsing.ASTNode) bool {
		return strings.HasPrefix(fieldPath(field)+".", "status.")
	})
}

// conditionTypes returns the values of the "type" keys in an assertion, and the texts in its expressions.
func (m Matcher) conditionTypes(assertion any) []string {
	var types []string
	switch assertion := assertion.(type) {
	case string:
		return m.textsIn(expression.Parse(assertion))
	case []any:
		for _, item := range assertion {
			types = append(types, m.conditionTypes(item)...)
		}
	case map[string]any:
		for key, value := range assertion {
			if text, isText := value.(string); isText && key == "type" {
				types = append(types, m.leafText(text))
			}
			types = slices.Concat(types, m.conditionTypes(key), m.conditionTypes(value))
		}
	}
	return types
}

// leafText returns the text that a leaf of an assertion stands for, or "".
func (m Matcher) leafText(leaf string) string {
	e := explainer{languages: m.Compilers}
	value, _ := e.expected(cursor{bindings: m.Bindings}, leaf, nil)
	text, _ := value.(string)
	return text
}

func (m Matcher) textsIn(parsed expression.Expression) []string {
	if m.Compilers.Compiler(parsed.Compiler) == nil {
		return nil
	}
	if tree, isJMESPath := syntaxTree(parsed, m.Compilers); isJMESPath {
		return m.comparedTypes(tree)
	}
	var texts []string
	for _, parts := range celText.FindAllStringSubmatch(parsed.Statement, -1) {
		texts = append(texts, parts[1]+parts[2])
	}
	return texts
}

// comparedTypes returns the texts that a JMESPath expression sets beside a field named
// "type", as in type == $wanted, or contains(conditions[].type, 'Ready').
func (m Matcher) comparedTypes(tree parsing.ASTNode) []string {
	var types []string
	compares := tree.NodeType == parsing.ASTComparator || tree.NodeType == parsing.ASTFunctionExpression
	e := explainer{languages: m.Compilers}
	for _, child := range tree.Children {
		types = append(types, m.comparedTypes(child)...)
		if !compares || !slices.ContainsFunc(tree.Children, endsInType) {
			continue
		}
		value := e.execute(cursor{bindings: m.Bindings}, child, nil)
		values, _ := asList(value)
		for _, value := range append(values, value) {
			if text, isText := value.(string); isText {
				types = append(types, text)
			}
		}
	}
	return types
}

func endsInType(tree parsing.ASTNode) bool {
	switch tree.NodeType {
	case parsing.ASTSubexpression, parsing.ASTPipe, parsing.ASTProjection, parsing.ASTFilterProjection:
		return endsInType(tree.Children[1])
	default:
		return fieldPath(tree) == "type"
	}
}

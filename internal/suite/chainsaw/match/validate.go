package match

import (
	"errors"
	"regexp"
	"strings"

	"github.com/jmespath-community/go-jmespath/pkg/parsing"
	"github.com/kyverno/kyverno-json/pkg/core/compilers"
	"github.com/kyverno/kyverno-json/pkg/core/expression"

	"github.com/seatrial/seatrial/internal/project/input"
)

// Templates know only "(statement)" and "(language; statement)", without the
// loops and bindings of assertions.
var templateSyntax = regexp.MustCompile(`^\((?:(\w+);)?(.+)\)$`)

// IsTemplate reports whether text, as a value in a template, is an expression.
func IsTemplate(text string) bool { return templateSyntax.MatchString(text) }

// IsComputedKey reports whether a key of an assertion is an expression rather
// than the name of a field.
func IsComputedKey(key string) bool { return expression.Parse(key).Compiler != "" }

// ValidateTemplate checks the syntax of the expressions among node's values.
func ValidateTemplate(node input.Node, languages compilers.Compilers) error {
	return eachText(node, func(at input.Node, text string, isKey bool) error {
		parts := templateSyntax.FindStringSubmatch(text)
		if isKey || parts == nil {
			return nil
		}
		parsed := expression.Expression{Compiler: parts[1], Statement: parts[2]}
		if parsed.Compiler == "" {
			parsed.Compiler = expression.CompilerDefault
		}
		return validate(at, parsed, languages)
	})
}

// ValidateAssertion checks the syntax of the expressions among node's keys and values.
func ValidateAssertion(node input.Node, languages compilers.Compilers) error {
	return eachText(node, func(at input.Node, text string, isKey bool) error {
		parsed := expression.Parse(text)
		if !isKey && (parsed.Foreach || parsed.Binding != "") {
			return input.Errorf(at.Position(),
				`only a key can start with "~." or end with "-> name"; to compare with such text, write ('text')`)
		}
		return validate(at, parsed, languages)
	})
}

func eachText(node input.Node, visit func(at input.Node, text string, isKey bool) error) error {
	if text, isScalar := node.Text(); isScalar {
		return visit(node, text, false)
	}
	var errs []error
	for _, item := range node.Items() {
		errs = append(errs, eachText(item, visit))
	}
	for key, value := range node.All() {
		name, _ := key.Text()
		errs = append(errs, visit(key, name, true), eachText(value, visit))
	}
	return errors.Join(errs...)
}

func validate(at input.Node, parsed expression.Expression, languages compilers.Compilers) error {
	compiler := languages.Compiler(parsed.Compiler)
	if compiler == nil {
		return nil
	}
	_, err := GuardValue(func() (any, error) { return compiler.Compile(parsed.Statement) })
	if err != nil {
		reason, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "SyntaxError: "), "\n")
		return input.Errorf(at.Position(), `the expression is not valid: %s; if it is meant as text, write \(…)\`, reason)
	}
	if tree, isJMESPath := syntaxTree(parsed, languages); isJMESPath {
		if problem := badCall(tree); problem != "" {
			return input.Errorf(at.Position(), "the expression calls %s", problem)
		}
	}
	return nil
}

// syntaxTree parses an expression if it is JMESPath.
func syntaxTree(parsed expression.Expression, languages compilers.Compilers) (parsing.ASTNode, bool) {
	if languages.Compiler(parsed.Compiler) != compilers.Compiler(languages.Jp) {
		return parsing.ASTNode{}, false
	}
	tree, err := parsing.NewParser().Parse(parsed.Statement)
	return tree, err == nil
}

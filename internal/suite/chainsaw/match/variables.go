package match

import (
	"github.com/jmespath-community/go-jmespath/pkg/parsing"
	"github.com/kyverno/chainsaw/pkg/apis"
	"github.com/kyverno/kyverno-json/pkg/core/compilers"
	"github.com/kyverno/kyverno-json/pkg/core/compilers/jp"

	"github.com/seatrial/seatrial/internal/sys/process"
)

// Languages returns Chainsaw's expression compilers, with an env() function that
// reads the given variables in place of this process's environment.
func Languages(variables []string) compilers.Compilers {
	languages := apis.DefaultCompilers
	languages.Jp = jp.NewCompiler(jp.WithFunctionCaller(envCaller(variables)))
	return languages.WithDefaultCompiler(compilers.CompilerJP)
}

type envCaller []string

func (variables envCaller) CallFunction(name string, arguments []any) (any, error) {
	if name == "env" && len(arguments) == 1 {
		if variable, isText := arguments[0].(string); isText {
			value, _ := process.Lookup(variables, variable)
			return value, nil
		}
	}
	// Chainsaw's own functions can be reached only through an expression.
	call := parsing.ASTNode{NodeType: parsing.ASTFunctionExpression, Value: name}
	for _, argument := range arguments {
		call.Children = append(call.Children, parsing.ASTNode{NodeType: parsing.ASTLiteral, Value: argument})
	}
	return jp.Execute(call, nil, nil, apis.DefaultCompilers.Jp.Options()...)
}

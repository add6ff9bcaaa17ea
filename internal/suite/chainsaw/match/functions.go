package match

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	jpfunctions "github.com/jmespath-community/go-jmespath/pkg/functions"
	"github.com/jmespath-community/go-jmespath/pkg/parsing"
	"github.com/kyverno/chainsaw/pkg/engine/functions"
	"github.com/kyverno/kyverno-json/pkg/jp"

	"github.com/seatrial/seatrial/internal/project/input"
)

// parameters has those of each JMESPath function. As in Chainsaw, the later of two functions with one name wins.
var parameters = sync.OnceValue(func() map[string][]jpfunctions.ArgSpec {
	table := map[string][]jpfunctions.ArgSpec{}
	for _, function := range slices.Concat(jp.GetFunctions(context.Background()), functions.GetFunctions()) {
		table[function.Name] = function.Arguments
	}
	return table
})

// badCall describes the first call in tree that fails whatever its arguments are, or returns "".
func badCall(tree parsing.ASTNode) string {
	if name, named := tree.Value.(string); named && tree.NodeType == parsing.ASTFunctionExpression {
		wanted, exists := parameters()[name]
		if !exists {
			suggestion := input.Suggest(name, slices.Sorted(maps.Keys(parameters())))
			return fmt.Sprintf("%s(), and there is no such function%s", name, suggestion)
		}
		if takes := wrongArity(wanted, len(tree.Children)); takes != "" {
			return fmt.Sprintf("%s() with %s, and it takes %s", name, arguments(len(tree.Children)), takes)
		}
	}
	for _, child := range tree.Children {
		if problem := badCall(child); problem != "" {
			return problem
		}
	}
	return ""
}

// wrongArity says how many arguments a function takes, or returns "" if count will do.
func wrongArity(wanted []jpfunctions.ArgSpec, count int) string {
	required, variadic := 0, len(wanted) == 0 // The interpreter checks nothing for a function without parameters.
	for _, parameter := range wanted {
		variadic = variadic || parameter.Variadic
		if !parameter.Optional {
			required++
		}
	}
	switch {
	case count >= required && (variadic || count <= len(wanted)):
		return ""
	case variadic:
		return fmt.Sprintf("%d or more", required)
	case required < len(wanted):
		return fmt.Sprintf("%d to %d", required, len(wanted))
	}
	return fmt.Sprint(required)
}

func arguments(count int) string {
	if count == 1 {
		return "1 argument"
	}
	return fmt.Sprintf("%d arguments", count)
}

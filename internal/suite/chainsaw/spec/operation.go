package spec

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/project/input"
)

func (l *loader) operations(list input.Node, outer Settings) []Operation {
	var operations []Operation
	for _, item := range list.Items() {
		if verb, ok := l.verb(item); ok {
			operations = append(operations, l.operation(item, verb, outer))
		}
	}
	return operations
}

// verb returns the one key of an operation that says what it does.
func (l *loader) verb(item input.Node) (input.Node, bool) {
	verbs := slices.DeleteFunc(item.Keys(), func(key input.Node) bool {
		name, _ := key.Text()
		return name == "description" || name == "continueOnError" || name == "compiler"
	})
	if len(verbs) == 0 {
		l.loadError(input.Errorf(item.Position(), `the operation has no action, such as "apply" or "assert"`))
		return input.Node{}, false
	}
	// Chainsaw drops a key that has no value.
	if filled := slices.DeleteFunc(slices.Clone(verbs), func(key input.Node) bool { return isEmptyKey(item, key) }); len(filled) > 0 {
		verbs = filled
	}
	first, _ := verbs[0].Text()
	if len(verbs) > 1 {
		second, _ := verbs[1].Text()
		l.loadError(input.Errorf(verbs[1].Position(), `%q is in the same list item as %q; start it with its own "- "`, second, first))
		return input.Node{}, false
	}
	if child(item, first).IsNull() {
		l.loadError(input.Errorf(verbs[0].Position(), "%q is empty; indent its keys beneath it, or write {} if it needs none", first))
		return input.Node{}, false
	}
	return verbs[0], true
}

func isEmptyKey(mapping, key input.Node) bool {
	name, _ := key.Text()
	return child(mapping, name).IsNull()
}

func (l *loader) operation(item, key input.Node, outer Settings) Operation {
	invalidBefore := len(l.invalidErrors)
	verb, _ := key.Text()
	body := child(item, verb)
	compiler := l.compiler(item, "compiler")
	settings, inside := l.settings(body, Settings{Compiler: compiler}.Over(outer))
	settings.Compiler = compiler
	op := Operation{
		Settings:        settings,
		Verb:            Verb(verb),
		At:              key.Position(),
		ContinueOnError: field[bool](l, item, "continueOnError"),
		Timeout:         field[*metav1.Duration](l, body, "timeout"),
		Outputs:         l.outputs(child(body, "outputs"), inside),
		DryRun:          field[bool](l, body, "dryRun"),
		Subresource:     field[string](l, body, "subresource"),
		Expect:          l.expectations(child(body, "expect"), inside),
	}
	*op.Verb.TimeoutIn(&op.Timeouts) = op.Timeout
	switch op.Verb {
	case Script, Command:
		op.Exec = l.exec(op.Verb, body, inside)
		l.filesMayChange = true
	case Describe, Events, Get, PodLogs, Proxy, Wait:
		op.Kubectl = l.kubectl(op.Verb, body, inside)
	case Sleep:
		l.require(body, strconv.Quote(verb), "duration")
		op.Duration = field[time.Duration](l, body, "duration")
	default:
		op.Source = l.source(op.Verb, body, inside)
	}
	if op.Verb != Wait { // For kubectl wait, 0s means to look once.
		l.runError(checkTimeout(body, "timeout", op.Timeout))
	}
	op.Invalid = l.takeInvalid(invalidBefore)
	return op
}

func (l *loader) expectations(list input.Node, in Settings) []Expectation {
	defer l.optional()() // A check counts only for the objects that its "match" selects.
	var expectations []Expectation
	for _, item := range list.Items() {
		l.require(item, `an item of "expect"`, "check")
		expectations = append(expectations, Expectation{
			At:    item.Position(),
			Match: l.assertion(child(item, "match"), in),
			Check: l.assertion(child(item, "check"), in),
		})
	}
	return expectations
}

func (l *loader) exec(verb Verb, body input.Node, in Settings) Exec {
	exec := Exec{
		WorkDir:    field[string](l, body, "workDir"),
		Env:        l.bindings(child(body, "env"), in),
		Check:      l.assertion(child(body, "check"), in),
		HideOutput: field[bool](l, body, "skipLogOutput"),
	}
	for _, variable := range child(body, "env").Items() {
		var text string
		l.invalid(child(variable, "value").DecodeAs("the value of a variable", &text))
	}
	if verb == Command {
		l.requireToRun(body, `"command"`, "entrypoint")
		exec.Program, exec.Args = field[string](l, body, "entrypoint"), field[[]string](l, body, "args")
		return exec
	}
	if field[string](l, body, "content") == "" {
		l.warn(input.Errorf(body.Position(), `the script has no "content", so it does nothing`))
	}
	exec.Program, exec.Args = cmp.Or(field[string](l, body, "shell"), "sh"), field[[]string](l, body, "shellArgs")
	if len(exec.Args) == 0 {
		exec.Args = []string{"-c"}
	}
	exec.Args = append(exec.Args, field[string](l, body, "content"))
	return exec
}

package dockerfile

import (
	"cmp"
	"runtime"
	"slices"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/shell"
)

func lookup(variables []string, name string) (string, bool) {
	return shell.EnvsFromSlice(variables).Get(name)
}

// set replaces a variable where it stands, or adds it at the end.
func set(variables []string, name, value string) []string {
	at := slices.IndexFunc(variables, func(variable string) bool { return strings.HasPrefix(variable, name+"=") })
	if at < 0 {
		return append(variables, name+"="+value)
	}
	variables[at] = name + "=" + value
	return variables
}

func (s *stage) setEnv(name, value string) {
	s.variables = set(s.variables, name, value)
	s.image.Config.Env = set(s.image.Config.Env, name, value)
}

func (b *builder) declareGlobals(target string) error {
	for _, predefined := range [][2]string{
		{"BUILDPLATFORM", "linux/" + runtime.GOARCH}, {"BUILDOS", "linux"}, {"BUILDARCH", runtime.GOARCH}, {"BUILDVARIANT", ""},
		{"TARGETPLATFORM", "linux/" + b.Architecture}, {"TARGETOS", "linux"}, {"TARGETARCH", b.Architecture}, {"TARGETVARIANT", ""},
		{"TARGETSTAGE", cmp.Or(target, "default")},
	} {
		name, value := predefined[0], predefined[1]
		if given, isGiven := b.Args[name]; isGiven {
			value = given
		}
		b.globals = set(b.globals, name, value)
	}
	for i := range b.globalArgs {
		if err := b.declare(&b.globals, &b.globalArgs[i]); err != nil {
			return located(b.position(b.globalArgs[i].Location()), err)
		}
	}
	return nil
}

// declare follows ARG. The build's argument comes first, then the default, and then the value from before the first FROM.
func (b *builder) declare(variables *[]string, command *instructions.ArgCommand) error {
	for _, arg := range command.Args {
		value, hasValue := b.Args[arg.Key]
		switch {
		case hasValue:
		case arg.Value != nil:
			expanded, err := b.expand(*arg.Value, *variables)
			if err != nil {
				return err
			}
			value, hasValue = expanded, true
		default:
			value, hasValue = lookup(b.globals, arg.Key)
		}
		if hasValue {
			*variables = set(*variables, arg.Key, value)
		}
	}
	return nil
}

func (b *builder) expand(word string, variables []string) (string, error) {
	return expandWith(b.lexer, word, variables)
}

func expandWith(lexer *shell.Lex, word string, variables []string) (string, error) {
	expanded, _, err := lexer.ProcessWord(word, shell.EnvsFromSlice(variables))
	if err != nil {
		return "", mistakef("%v", err)
	}
	return expanded, nil
}

// expandCommand replaces the variables in an instruction. Those in the commands of RUN and CMD are left to the shell.
func (b *builder) expandCommand(command instructions.Command, variables []string) error {
	if words, ok := command.(instructions.SupportsSingleWordExpansion); ok {
		if err := words.Expand(func(word string) (string, error) { return b.expand(word, variables) }); err != nil {
			return mistakef("%v", err)
		}
	}
	if documents, ok := command.(instructions.SupportsSingleWordExpansionRaw); ok {
		lexer := shell.NewLex('\\')
		lexer.SkipProcessQuotes = true
		return documents.ExpandRaw(func(text string) (string, error) { return expandWith(lexer, text, variables) })
	}
	return nil
}

package reference

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/russross/blackfriday/v2"
	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"github.com/seatrial/seatrial/internal/cli"
)

// TestCommandLinesUseRealCommandsAndFlags covers every page, and both code blocks and inline code.
func TestCommandLinesUseRealCommandsAndFlags(t *testing.T) {
	root := commandTree()
	checked := 0
	for _, page := range allPages(t) {
		for _, script := range shellScripts(t, page) {
			checked++
			if err := checkScript(root, script); err != nil {
				t.Errorf("%s: %s: %v", page, script, err)
			}
		}
	}
	if checked == 0 {
		t.Error("found no command line")
	}
}

func commandTree() *cobra.Command {
	root := cli.Commands()
	root.InitDefaultCompletionCmd()
	return root
}

var (
	promptedCommand = regexp.MustCompile(`(?m)^\$ (.*)$`)
	inlineCommand   = regexp.MustCompile(`(^|[ (])seatrial `)
)

// shellScripts returns the code on a page that may call seatrial.
func shellScripts(t *testing.T, page string) []string {
	var scripts []string
	for _, block := range codeBlocks(page, read(t, page)) {
		if block.language == "sh" {
			scripts = append(scripts, block.body)
			continue
		}
		for _, command := range promptedCommand.FindAllStringSubmatch(block.body, -1) {
			scripts = append(scripts, command[1])
		}
	}
	for _, span := range nodes(t, os.DirFS(repository), page, blackfriday.Code) {
		if inlineCommand.Match(span.Literal) {
			// A table escapes its pipes.
			scripts = append(scripts, strings.ReplaceAll(string(span.Literal), `\|`, "|"))
		}
	}
	return scripts
}

func checkScript(root *cobra.Command, script string) error {
	parsed, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return err
	}
	for node := range syntax.Preorder(parsed) {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall {
			continue
		}
		var words []string
		for _, word := range call.Args {
			words = append(words, script[word.Pos().Offset():word.End().Offset()])
		}
		start := slices.Index(words, "seatrial")
		if start < 0 {
			continue
		}
		if err := checkArguments(root, words[start+1:]); err != nil {
			return err
		}
	}
	return nil
}

// checkArguments checks names only, because pages write placeholders such as FOLDER for values.
func checkArguments(root *cobra.Command, args []string) error {
	command, rest, err := root.Find(args)
	if err != nil {
		return err
	}
	if command.DisableFlagParsing {
		return nil
	}
	if command.HasSubCommands() && len(rest) > 0 && !strings.HasPrefix(rest[0], "-") {
		return fmt.Errorf("unknown command %q for %q", rest[0], command.CommandPath())
	}
	command.InitDefaultHelpFlag()
	for _, arg := range rest {
		// Square brackets mark what is optional.
		arg = strings.Trim(arg, "[]")
		if arg == "--" {
			break
		}
		if strings.HasPrefix(arg, "-") && !hasFlag(command, arg) {
			return fmt.Errorf("%q has no flag %s", command.CommandPath(), arg)
		}
	}
	return nil
}

func hasFlag(command *cobra.Command, arg string) bool {
	flag, _, _ := strings.Cut(arg, "=")
	if name, isLong := strings.CutPrefix(flag, "--"); isLong {
		return command.Flag(name) != nil
	}
	return len(flag) == 2 && command.Flags().ShorthandLookup(flag[1:]) != nil
}

func TestWrongCommandLinesAreFound(t *testing.T) {
	for script, wantError := range map[string]string{
		"seatrial test --provider=kind -v --suite 'a b' # --nothing": "",
		"seatrial hold [DIR] [--as USER]":                            "",
		"seatrial run -- ls --all":                                   "",
		"seatrial kubectl get pods -A":                               "",
		"seatrial tset":                                              `unknown command "tset"`,
		"seatrial cache purge":                                       `unknown command "purge"`,
		"seatrial up --cover":                                        "has no flag --cover",
		"seatrial logs -z":                                           "has no flag -z",
		"seatrial hold [--az USER]":                                  "has no flag --az",
		"cd a && A=b seatrial down --now":                            "has no flag --now",
		"source <(seatrial completion csh)":                          `unknown command "csh"`,
	} {
		t.Run(script, func(t *testing.T) {
			expectError(t, checkScript(commandTree(), script), wantError)
		})
	}
}

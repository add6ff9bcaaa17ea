package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

var (
	inMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", "##[", "## [")
	inProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	// The runner obeys such a line whatever its indentation.
	workflowCommand = regexp.MustCompile(`(?m)^([\s\pZ]*):(:)`)
)

// githubWorkspace returns the folder of the checkout, or nothing off GitHub Actions.
func githubWorkspace(getenv func(string) string) string {
	if getenv("GITHUB_ACTIONS") != "true" {
		return ""
	}
	workspace, _ := filepath.Abs(getenv("GITHUB_WORKSPACE"))
	if resolved, err := filepath.EvalSymlinks(workspace); err == nil {
		return resolved
	}
	return workspace
}

// annotate has GitHub show a message beside a line of the pull request.
func (t *Terminal) annotate(level, file string, line int, title, message string) {
	if t.workspace == "" {
		return
	}
	var properties []string
	absolute, _ := filepath.Abs(file)
	if relative, err := filepath.Rel(t.workspace, absolute); file != "" && err == nil && filepath.IsLocal(relative) {
		file = relative
	}
	if file != "" {
		properties = []string{"file=" + inProperty.Replace(file), "line=" + strconv.Itoa(max(line, 1))}
	}
	properties = append(properties, "title="+inProperty.Replace(plain(cmp.Or(title, "seatrial"))))
	// A command's standard output may be meant for another program.
	stream := t.err
	if title != "" {
		stream = t.out
	}
	t.erase()
	_, _ = fmt.Fprintf(stream, "::%s %s::%s\n", level, strings.Join(properties, ","), inMessage.Replace(plain(message)))
}

// escapeWorkflowCommands keeps users' text from being run as a workflow command.
func escapeWorkflowCommands(text string) string {
	return strings.ReplaceAll(workflowCommand.ReplaceAllString(text, "$1: $2"), "##[", "## [")
}

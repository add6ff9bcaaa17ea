package scaffold

import (
	"context"
	"regexp"

	"github.com/seatrial/seatrial/internal/process"
)

var controllerGen = regexp.MustCompile(`(?i)controller.gen`)

// generateCommand returns what brings the generated files up to date, if anything
// does. The targets' names are common, so most must be seen to run controller-gen.
func (r *repository) generateCommand(kustomized bool) string {
	makefile, targets := r.text("Makefile"), ""
	if rule := ruleOf(makefile, "manifests"); rule != "" && kustomized || controllerGen.MatchString(rule) {
		targets += " manifests"
	}
	if controllerGen.MatchString(ruleOf(makefile, "generate")) {
		targets += " generate"
	}
	if targets == "" {
		return ""
	}
	return "make" + targets
}

// ruleOf returns a target's line and its recipe.
func ruleOf(makefile, target string) string {
	return regexp.MustCompile(`(?m)^` + target + `[ \t]*::?([^:=\n].*)?$(\n\t.*)*`).FindString(makefile)
}

func (r *repository) generate(ctx context.Context, command string) error {
	return r.emit.Step("prepare "+command, func() (string, error) {
		output := r.emit.Lines("prepare")
		defer func() { _ = output.Close() }()
		cmd := process.Shell(command)
		cmd.Dir, cmd.Stdout, cmd.Stderr = r.dir, output, output
		return "", process.Run(ctx, cmd)
	})
}

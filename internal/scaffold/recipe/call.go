package recipe

import (
	"context"
	"os"
	"path"
	"regexp"
	"slices"
)

// Call is one `docker build` whose context is the reader's folder.
type Call struct {
	// Dockerfile is an absolute path.
	Dockerfile, Target string
	Args               map[string]string
}

// Outcome is what a call would do.
type Outcome struct {
	Image
	// Steps are the commands of its stages that may change what is compiled. They do not include the go command's builds,
	// which the image's Programs describe.
	Steps []string
	// HasTarget says that the Dockerfile has the call's target as a stage.
	HasTarget bool
}

// ReadCall follows a call as a dry run.
func (r *Reader) ReadCall(ctx context.Context, call Call) (Outcome, error) {
	var steps []string
	onRun := func(text string, commands []Command) {
		for _, c := range commands {
			if c.Program != "go" || !slices.Contains([]string{"build", "install", "mod", "env"}, parseArguments(c.Args, "C").word(0)) {
				steps = append(steps, c.String())
			}
		}
		// A dry run writes nothing, and records neither the shell's own commands nor those that only read.
		for name, value := range call.Args {
			if regexp.MustCompile(`\$\{?` + regexp.QuoteMeta(name) + `\b[^;&\n]*[^2]>\s*[^&\s]`).MatchString(text) {
				steps = append(steps, shown("echo "+name+"="+value+" > a file"))
			}
		}
	}
	build := dockerBuild{dockerfile: r.resolve(".", call.Dockerfile), context: ".", target: call.Target, args: call.Args, onRun: onRun}
	image, err := r.readDockerfile(ctx, build)
	stageLine := regexp.MustCompile(`(?im)\sAS\s+` + regexp.QuoteMeta(call.Target) + `\s*$`)
	return Outcome{Image: image, Steps: steps, HasTarget: stageLine.MatchString(r.Text(build.dockerfile))}, err
}

// IsPackage reports whether a program is built from source, which is an absolute folder or file, or an import path.
func (r *Reader) IsPackage(program Program, source string) bool {
	if path.IsAbs(source) && path.Ext(source) == ".go" {
		source = path.Dir(source)
	}
	want, err := os.Stat(r.abs(r.packageFolder(".", source)))
	if err != nil {
		return false
	}
	got, err := os.Stat(r.abs(program.Package))
	return err == nil && os.SameFile(got, want)
}

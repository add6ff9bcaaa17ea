package recipe

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	ruleLine       = regexp.MustCompile(`(?m)^([^#\s:=%][^\s:=%]*)::?((?: [^=\n]*)?)$`)
	recipeLocation = regexp.MustCompile("(?m)^#  (?:recipe|commands) to execute \\(from [`'](.*)', line (\\d+)\\):$")
	exportedLine   = regexp.MustCompile(`(?m)^(\w+)=(.*)$`)
	// ownVariables are set by make, its shell or this package.
	ownVariables = []string{"MAKEFLAGS", "MAKELEVEL", "MAKEOVERRIDES", "MFLAGS", "SHELL", "PATH", "PWD", "HOME", "LC_ALL", "KUBECONFIG"}
)

// makefile is what make knows of one, with what it includes.
type makefile struct {
	targets  []*Target
	exported map[string]string
	err      error
}

// Target is one of the Makefile at the top of the repository.
type Target struct {
	Name          string
	prerequisites []string
	// recipe is as it is written, with its variables.
	recipe string
	line   int

	commands []Command
	isRead   bool
}

// String is the target for a message.
func (t *Target) String() string { return "`make " + t.Name + "`" }

func (r *Reader) makefileIn(dir string) string {
	if file := r.firstOf(path.Join(dir, "GNUmakefile"), path.Join(dir, "Makefile"), path.Join(dir, "makefile")); file != "" {
		return path.Base(file)
	}
	return ""
}

func (r *Reader) makefile(ctx context.Context, dir, file string) *makefile {
	key := path.Join(dir, file)
	if known, isCached := r.makefiles[key]; isCached {
		return known
	}
	read := &makefile{exported: map[string]string{}}
	r.makefiles[key] = read
	if file == "" {
		return read
	}
	output, err := r.runMake(ctx, makeCall{dir: dir, file: file, args: []string{"--print-data-base", environmentTarget}})
	if err != nil {
		read.err = fmt.Errorf("make cannot read it: %w", err)
	}
	environment, database, _ := strings.Cut(output, "\n# Variables\n")
	for _, match := range exportedLine.FindAllStringSubmatch(environment, -1) {
		if !slices.Contains(ownVariables, match[1]) {
			read.exported[match[1]] = match[2]
		}
	}
	_, files, _ := strings.Cut(database, "\n# Files\n")
	read.targets = parseTargets(files)
	return read
}

// parseTargets reads the section of files in make's database, which has a paragraph for each.
func parseTargets(files string) []*Target {
	var targets []*Target
	for paragraph := range strings.SplitSeq(files, "\n\n") {
		head, target := paragraph, &Target{}
		if at := recipeLocation.FindStringSubmatchIndex(paragraph); at != nil {
			head, target.recipe = paragraph[:at[0]], paragraph[at[1]:]
			target.line, _ = strconv.Atoi(paragraph[at[4]:at[5]])
		}
		rule := ruleLine.FindStringSubmatch(head)
		if rule == nil || strings.Contains(head, "# Not a target:") || strings.HasPrefix(rule[1], ".") || rule[1] == environmentTarget {
			continue
		}
		target.Name = rule[1]
		target.prerequisites = slices.DeleteFunc(strings.Fields(rule[2]), func(word string) bool { return word == "|" })
		// A rule with two colons has a paragraph for each of its parts.
		if i := slices.IndexFunc(targets, func(other *Target) bool { return other.Name == target.Name }); i >= 0 {
			targets[i].recipe += target.recipe
			targets[i].prerequisites = append(targets[i].prerequisites, target.prerequisites...)
			continue
		}
		targets = append(targets, target)
	}
	// The database is in no order. The plain target is usually written before its variants.
	slices.SortFunc(targets, func(a, b *Target) int {
		if a.line != b.line {
			return a.line - b.line
		}
		return strings.Compare(a.Name, b.Name)
	})
	return targets
}

func (r *Reader) topMakefile(ctx context.Context) *makefile {
	return r.makefile(ctx, ".", r.makefileIn("."))
}

// MakefileError says why the Makefile cannot be read, if there is one that cannot.
func (r *Reader) MakefileError(ctx context.Context) error { return r.topMakefile(ctx).err }

// target returns nil if there is none of that name.
func (r *Reader) target(ctx context.Context, name string) *Target {
	for _, target := range r.topMakefile(ctx).targets {
		if target.Name == name {
			return target
		}
	}
	return nil
}

// targetsAbout returns the targets whose name or recipe matches. Only those are worth a dry run.
func (r *Reader) targetsAbout(ctx context.Context, words *regexp.Regexp) []*Target {
	var targets []*Target
	for _, target := range r.topMakefile(ctx).targets {
		if target.recipe != "" && (words.MatchString(target.Name) || words.MatchString(target.recipe)) {
			targets = append(targets, target)
		}
	}
	return targets
}

// commandsOf returns what a target and its prerequisites would run in a fresh checkout.
func (r *Reader) commandsOf(ctx context.Context, target *Target) []Command {
	if !target.isRead {
		call := makeCall{dir: ".", file: r.makefileIn("."), args: []string{"--always-make", target.Name}}
		target.commands = r.dryRunMake(ctx, call, 0)
		target.isRead = true
	}
	return target.commands
}

// ownCommandsOf leaves out the commands of the prerequisites.
func (r *Reader) ownCommandsOf(ctx context.Context, target *Target) []Command {
	call := makeCall{dir: ".", file: r.makefileIn("."), args: []string{"--always-make", target.Name}}
	for _, prerequisite := range target.prerequisites {
		call.args = append(call.args, "--old-file="+prerequisite)
	}
	return r.dryRunMake(ctx, call, 0)
}

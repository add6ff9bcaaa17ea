package recipe

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"
)

var templateAction = regexp.MustCompile(`\{\{.*?\}\}`)

// releaseBuild is an item of "builds", which ko took over from GoReleaser.
type releaseBuild struct {
	ID      string `json:"id"`
	Dir     string `json:"dir"`
	Main    string `json:"main"`
	Binary  string `json:"binary"`
	LDFlags texts  `json:"ldflags"`
	Flags   texts  `json:"flags"`
	Tags    texts  `json:"tags"`
	Env     texts  `json:"env"`
	GOOS    texts  `json:"goos"`
}

// texts is a list that may be written as its only item.
type texts []string

func (t *texts) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) == nil {
		*t = texts{one}
		return nil
	}
	return json.Unmarshal(data, (*[]string)(t))
}

// readRelease reads the configuration of ko or GoReleaser. A file that is not there is empty.
func (r *Reader) readRelease(file string, into any) error {
	if err := yaml.Unmarshal([]byte(r.Text(file)), into); err != nil {
		return fmt.Errorf("%s cannot be read: %w", file, err)
	}
	return nil
}

// templateValues are those that the templates of ko and GoReleaser most often use.
func (r *Reader) templateValues(ctx context.Context, env map[string]string) map[string]any {
	ask := func(command string) string { return r.answer(ctx, r.root, command) }
	git := map[string]any{
		"Tag": ask("git describe --tags --abbrev=0"), "Branch": ask("git rev-parse --abbrev-ref HEAD"),
		"Commit": ask("git rev-parse HEAD"), "FullCommit": ask("git rev-parse HEAD"), "ShortCommit": ask("git rev-parse --short HEAD"),
		"CommitDate": ask("git log -1 --format=%cI"), "CommitTimestamp": ask("git log -1 --format=%ct"),
	}
	_, module := r.moduleOf(".")
	values := map[string]any{
		"Git": git, "Env": env, "Os": "linux", "Arch": runtime.GOARCH, "ModulePath": module,
		"Date": git["CommitDate"], "Timestamp": git["CommitTimestamp"],
		"Version": strings.TrimPrefix(ask("git describe --tags --abbrev=0"), "v"),
	}
	maps.Copy(values, git)
	return values
}

// fill puts a mark in the place of each action that it has no value or function for.
func fill(text string, values map[string]any) string {
	execute := func(text string) (string, error) {
		parsed, err := template.New("").Option("missingkey=error").Parse(text)
		if err != nil {
			return "", err
		}
		var filled strings.Builder
		err = parsed.Execute(&filled, values)
		return filled.String(), err
	}
	if filled, err := execute(text); err == nil {
		return filled
	}
	return templateAction.ReplaceAllStringFunc(text, func(action string) string {
		filled, err := execute(action)
		if err != nil {
			return unknown
		}
		return filled
	})
}

// goBuild returns false if the item names no program of the repository.
func (r *Reader) goBuild(item releaseBuild, values map[string]any, from string) (GoBuild, bool) {
	var flags, ldflags, omitted []string
	for _, text := range item.Flags {
		flags = append(flags, strings.Fields(fill(text, values))...)
	}
	for _, text := range item.LDFlags {
		filled := fill(text, values)
		if strings.TrimSpace(filled) == unknown {
			omitted = append(omitted, "the linker flags "+text+" cannot be worked out without a real build")
		}
		ldflags = append(ldflags, filled)
	}
	env := map[string]string{}
	for _, text := range item.Env {
		name, value, _ := strings.Cut(fill(text, values), "=")
		env[name] = value
	}
	tags := fill(strings.Join(append(item.Tags, parseArguments(flags, "tags").last("tags")), ","), values)
	packages := r.mainPackages(path.Clean(item.Dir), []string{cmp.Or(item.Main, ".")}, splitTags(tags))
	if len(packages) != 1 || len(item.GOOS) > 0 && !slices.Contains(item.GOOS, "linux") {
		return GoBuild{}, false
	}
	built := newGoBuild(packages[0], strings.Join(ldflags, " "), tags, env, from)
	built.Omitted = append(built.Omitted, omitted...)
	return built, true
}

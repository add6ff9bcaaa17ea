package recipe

import (
	"cmp"
	"context"
	"path"
	"slices"
)

// GoReleaser's own default, less what is only true of a release.
const goreleaserLDFlags = "-X main.version={{.Version}} -X main.commit={{.Commit}} -X main.date={{.Date}}"

type goreleaserConfig struct {
	ProjectName string             `json:"project_name"`
	Env         texts              `json:"env"`
	Builds      []releaseBuild     `json:"builds"`
	Dockers     []goreleaserDocker `json:"dockers"`
	DockersV2   []goreleaserDocker `json:"dockers_v2"`
}

type goreleaserDocker struct {
	Dockerfile     string `json:"dockerfile"`
	ImageTemplates texts  `json:"image_templates"`
	Images         texts  `json:"images"`
}

// goreleaser is what .goreleaser.yaml builds.
type goreleaser struct {
	builds []GoBuild
	// names has the names of the images by their Dockerfiles.
	names map[string][]string
}

// readGoreleaser takes the variables of the command that runs it, if one of some does.
func (r *Reader) readGoreleaser(ctx context.Context, commands []Command) (goreleaser, error) {
	read := goreleaser{names: map[string][]string{}}
	file := r.firstOf(".goreleaser.yaml", ".goreleaser.yml", "goreleaser.yaml", "goreleaser.yml")
	if file == "" {
		return read, nil
	}
	var config goreleaserConfig
	if err := r.readRelease(file, &config); err != nil {
		return read, err
	}
	env := r.topMakefile(ctx).exported
	if i := slices.IndexFunc(commands, func(c Command) bool { return c.Program == "goreleaser" }); i >= 0 {
		env = commands[i].Env
	}
	values := r.templateValues(ctx, env)
	project := cmp.Or(config.ProjectName, r.programName(".", arguments{}))
	values["ProjectName"] = project
	for _, item := range config.Builds {
		item.Env = slices.Concat(config.Env, item.Env)
		if len(item.LDFlags) == 0 {
			item.LDFlags = texts{goreleaserLDFlags}
		}
		if built, found := r.goBuild(item, values, file); found {
			built.output = path.Join("dist", fill(cmp.Or(item.Binary, project), values))
			read.builds = append(read.builds, built)
		}
	}
	for _, docker := range slices.Concat(config.Dockers, config.DockersV2) {
		dockerfile := path.Clean(cmp.Or(docker.Dockerfile, "Dockerfile"))
		for _, name := range slices.Concat(docker.ImageTemplates, docker.Images) {
			read.names[dockerfile] = append(read.names[dockerfile], fill(name, values))
		}
	}
	return read, nil
}

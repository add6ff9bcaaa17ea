package recipe

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
)

// KoScheme starts the name of an image that ko builds, in a manifest.
const KoScheme = "ko://"

// addsLayers finds a tool that changes an image after ko has built it.
var addsLayers = regexp.MustCompile(`^\S+ (append|mutate)\b`)

type koConfig struct {
	Builds         []releaseBuild `json:"builds"`
	DefaultLDFlags texts          `json:"defaultLdflags"`
	DefaultFlags   texts          `json:"defaultFlags"`
	DefaultEnv     texts          `json:"defaultEnv"`
	Base           string         `json:"defaultBaseImage"`
}

func (r *Reader) koFile() string { return cmp.Or(r.firstOf(".ko.yml"), ".ko.yaml") }

// koImages returns the images that a target builds with ko.
func (r *Reader) koImages(ctx context.Context, target *Target) []Image {
	var images []Image
	commands := r.commandsOf(ctx, target)
	for i, c := range commands {
		parsed := parseArguments(c.Args, "t", "tags", "platform", "sbom", "oci-layout-path", "image-refs", "image-label", "j", "jobs")
		if c.Program != "ko" || parsed.word(0) != "build" && parsed.word(0) != "publish" {
			continue
		}
		for _, main := range r.mainPackages(c.Dir, trimKoScheme(parsed.words[1:]), nil) {
			image := r.koImage(ctx, main, c.Env)
			image.Target = target.String()
			later := commands[i+1:]
			if j := slices.IndexFunc(later, func(c Command) bool { return addsLayers.MatchString(c.String()) }); j >= 0 {
				image.Omitted = append(image.Omitted, "the layers that "+target.String()+" adds with "+later[j].Program)
			}
			repository := c.Env["KO_DOCKER_REPO"]
			if !parsed.has("bare") {
				repository = path.Join(repository, path.Base(image.Programs[0].Path))
			}
			image.addName(repository)
			images = append(images, image)
		}
	}
	return images
}

func trimKoScheme(words []string) []string {
	var trimmed []string
	for _, word := range words {
		trimmed = append(trimmed, strings.TrimPrefix(word, KoScheme))
	}
	return trimmed
}

// listedKoImages returns the images of the builds in .ko.yaml.
func (r *Reader) listedKoImages(ctx context.Context) ([]Image, error) {
	var config koConfig
	if err := r.readRelease(r.koFile(), &config); err != nil {
		return nil, err
	}
	var images []Image
	for _, item := range config.Builds {
		if built, found := r.goBuild(item, nil, ""); found {
			image := r.koImage(ctx, built.Package, r.topMakefile(ctx).exported)
			image.addName(item.ID)
			images = append(images, image)
		}
	}
	return images, nil
}

// KoImage returns the image for a name such as ko://example.com/operator/cmd. It is empty if the program is not here.
func (r *Reader) KoImage(ctx context.Context, name string) Image {
	packages := r.mainPackages(".", trimKoScheme([]string{name}), nil)
	if len(packages) != 1 {
		return Image{}
	}
	return r.koImage(ctx, packages[0], r.topMakefile(ctx).exported)
}

// koImage lays a program out as ko does.
func (r *Reader) koImage(ctx context.Context, main string, env map[string]string) Image {
	var config koConfig
	// listedKoImages reports a file that cannot be read.
	_ = r.readRelease(r.koFile(), &config)
	item := releaseBuild{Main: "./" + main}
	for _, listed := range config.Builds {
		if built, found := r.goBuild(listed, nil, ""); found && built.Package == main {
			item = listed
			break
		}
	}
	if len(item.LDFlags) == 0 {
		item.LDFlags = config.DefaultLDFlags
	}
	if len(item.Flags) == 0 {
		item.Flags = config.DefaultFlags
	}
	if len(item.Env) == 0 {
		item.Env = config.DefaultEnv
	}
	item.Flags = slices.Concat([]string{env["GOFLAGS"]}, item.Flags)
	from := cmp.Or(r.firstOf(r.koFile()), "ko's defaults")
	built, _ := r.goBuild(item, r.templateValues(ctx, env), from)
	built.Package = main
	program := Program{Path: path.Join("/ko-app", r.programName(main, arguments{})), GoBuild: built}
	image := Image{From: from, Base: config.Base, Programs: []Program{program}, Entrypoint: []string{program.Path}}
	if data := path.Join(main, "kodata"); r.has(data) {
		image.Files = []File{{Path: "/var/run/ko", Source: data}}
		image.Env = map[string]string{"KO_DATA_PATH": "/var/run/ko"}
	}
	return image
}

package recipe

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	aboutBuilding = regexp.MustCompile(`(?i)build|image|container|\bko\b|releaser|install\s`)
	// variant marks a target or Dockerfile that makes a special edition, or something else than the operator.
	variant      = regexp.MustCompile(`(?i)(^|[^a-z])(debug|race|fips|ubi|bundle|catalog|dev\b|test|e2e|tilt|cover|windows|cross|buildx)`)
	publishing   = regexp.MustCompile(`(?i)release|publish|push`)
	builderTools = []string{"docker", "podman", "buildah", "nerdctl", "finch", "docker-buildx"}

	dockerFlagsWithValue = []string{
		"f", "file", "t", "tag", "build-arg", "target", "platform", "o", "output", "label", "builder", "progress", "network",
		"cache-from", "cache-to", "secret", "ssh", "iidfile", "metadata-file", "build-context", "annotation", "arch", "format",
	}
	dockerfilePatterns = []string{
		"Dockerfile", "Containerfile", "build/Dockerfile", "docker/Dockerfile", "Dockerfile[.-]*", "*.Dockerfile",
		"cmd/*/Dockerfile", "build/*/Dockerfile", "docker/*/Dockerfile", "images/*/Dockerfile",
	}
)

// Image is what one of the repository's images holds.
type Image struct {
	// Names are the repositories that it is tagged with, without their tags.
	Names []string
	// From is the file that describes it, and Target what builds it, if anything is known to.
	From, Target string
	// Dockerfile and Context are empty for an image of ko's.
	Dockerfile, Context string
	// BuildArgs and Stage are what the builder is given as --build-arg and --target.
	BuildArgs map[string]string
	Stage     string

	Base             string
	Programs         []Program
	Files            []File
	Links            []Link
	Entrypoint, Cmd  []string
	User, WorkingDir string
	Env              map[string]string

	// HasRun says that a RUN changes the base.
	HasRun bool
	// NeedsBaseWorkingDir says that a path was taken from the root, which is wrong if the base has a working folder.
	NeedsBaseWorkingDir bool
	// Omitted has a sentence for each part that the other fields do not describe.
	Omitted []string
}

// Program is a Go program at a path in an image.
type Program struct {
	Path string
	GoBuild
}

// File is a file or folder of the repository at a path in an image.
type File struct{ Path, Source string }

// Link is a symbolic link in an image.
type Link struct{ Path, Target string }

// Builds are all that a repository builds. In each list the likeliest to be the operator come first.
type Builds struct {
	Images []Image
	// Programs include those that no image is known to hold.
	Programs []GoBuild
	// Problems are the files that could not be read.
	Problems []error
}

// Repository returns an image's name without its tag and digest. It need not be a valid name.
func Repository(image string) string {
	name, _, _ := strings.Cut(image, "@")
	if colon := strings.LastIndex(name, ":"); colon > strings.LastIndex(name, "/") {
		return name[:colon]
	}
	return name
}

func (i *Image) addName(image string) {
	if name := Repository(image); name != "" && name != "." && !slices.Contains(i.Names, name) {
		i.Names = append(i.Names, name)
	}
}

// Builds reads the Makefile, the Dockerfiles, .ko.yaml and .goreleaser.yaml.
func (r *Reader) Builds(ctx context.Context) Builds {
	var builds Builds
	targets := r.targetsAbout(ctx, aboutBuilding)
	slices.SortStableFunc(targets, func(a, b *Target) int { return targetRank(a) - targetRank(b) })
	var commands []Command
	for _, target := range targets {
		commands = append(commands, r.commandsOf(ctx, target)...)
		builds.Programs = append(builds.Programs, r.goBuilds(r.commandsOf(ctx, target), target.String())...)
	}
	released, err := r.readGoreleaser(ctx, commands)
	builds.addProblem(err)
	builds.Programs = append(builds.Programs, released.builds...)

	for _, target := range targets {
		r.addDockerImages(ctx, &builds, target)
		builds.add(r.koImages(ctx, target)...)
	}
	listed, err := r.listedKoImages(ctx)
	builds.addProblem(err)
	builds.add(listed...)
	for _, file := range r.dockerfiles(released) {
		if !slices.ContainsFunc(builds.Images, func(image Image) bool { return image.Dockerfile == file }) {
			r.addDockerImage(ctx, &builds, dockerBuild{dockerfile: file, context: ".", outside: builds.Programs}, released.names[file], "")
		}
	}
	builds.addAliases(commands)
	slices.SortStableFunc(builds.Images, func(a, b Image) int { return imageRank(a) - imageRank(b) })
	return builds
}

func targetRank(target *Target) int {
	switch {
	case target.Name == "docker-build":
		return 0
	case variant.MatchString(target.Name):
		return 3
	case publishing.MatchString(target.Name):
		return 2
	}
	return 1
}

func imageRank(image Image) int {
	switch {
	case variant.MatchString(image.Dockerfile):
		return 2
	case image.Dockerfile == "" || slices.Contains(dockerfilePatterns, image.Dockerfile):
		return 0
	}
	return 1
}

func (b *Builds) addProblem(err error) {
	if err != nil && !slices.ContainsFunc(b.Problems, func(other error) bool { return other.Error() == err.Error() }) {
		b.Problems = append(b.Problems, err)
	}
}

// add keeps the first of several recipes for one image, with the names of all.
func (b *Builds) add(images ...Image) {
	samePackage := func(a, b Program) bool { return a.Package == b.Package }
	for _, image := range images {
		i := slices.IndexFunc(b.Images, func(other Image) bool {
			return other.From == image.From && slices.EqualFunc(other.Programs, image.Programs, samePackage)
		})
		if i < 0 {
			b.Images = append(b.Images, image)
			continue
		}
		for _, name := range image.Names {
			b.Images[i].addName(name)
		}
	}
}

// addAliases reads `kustomize edit set image OLD=NEW`, which tells what the manifests call an image.
func (b *Builds) addAliases(commands []Command) {
	for _, c := range commands {
		if c.Program != "kustomize" || len(c.Args) < 4 || !slices.Equal(c.Args[:3], []string{"edit", "set", "image"}) {
			continue
		}
		for _, change := range c.Args[3:] {
			old, replacement, _ := strings.Cut(change, "=")
			for i := range b.Images {
				if slices.Contains(b.Images[i].Names, Repository(replacement)) {
					b.Images[i].addName(old)
				}
			}
		}
	}
}

func (r *Reader) dockerfiles(released goreleaser) []string {
	var files []string
	for _, pattern := range dockerfilePatterns {
		matches, _ := fs.Glob(os.DirFS(r.root), pattern)
		files = append(files, matches...)
	}
	for _, file := range slices.Sorted(maps.Keys(released.names)) {
		if !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return slices.DeleteFunc(files, func(file string) bool { return r.Text(file) == "" || path.Ext(file) == ".dockerignore" })
}

func (r *Reader) addDockerImages(ctx context.Context, builds *Builds, target *Target) {
	commands := r.commandsOf(ctx, target)
	for _, c := range commands {
		parsed := parseArguments(c.Args, dockerFlagsWithValue...)
		verb := slices.IndexFunc(parsed.words, func(word string) bool { return word == "build" || word == "bud" })
		if !slices.Contains(builderTools, c.Program) || verb < 0 || verb > 1 {
			continue
		}
		build := dockerBuild{context: r.resolve(c.Dir, parsed.word(verb+1)), target: parsed.last("target"), args: map[string]string{}}
		build.dockerfile = cmp.Or(r.firstOf(path.Join(build.context, "Dockerfile")), path.Join(build.context, "Containerfile"))
		if file := parsed.last("f", "file"); file != "" {
			build.dockerfile = r.resolve(c.Dir, file)
		}
		if !r.has(build.dockerfile) || !r.has(build.context) {
			continue
		}
		for _, arg := range parsed.values("build-arg") {
			name, value, hasValue := strings.Cut(arg, "=")
			if !hasValue {
				value, hasValue = c.Env[name]
			}
			if hasValue {
				build.args[name] = value
			}
		}
		build.outside = slices.Concat(r.goBuilds(commands, target.String()), builds.Programs)
		r.addDockerImage(ctx, builds, build, parsed.values("t", "tag"), target.String())
	}
}

func (r *Reader) addDockerImage(ctx context.Context, builds *Builds, build dockerBuild, names []string, target string) {
	image, err := r.readDockerfile(ctx, build)
	if err != nil {
		builds.addProblem(fmt.Errorf("%s cannot be read: %w", build.dockerfile, err))
		return
	}
	image.Target = target
	for _, name := range names {
		image.addName(name)
	}
	builds.add(image)
}

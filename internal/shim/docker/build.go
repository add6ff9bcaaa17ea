package docker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/distribution/reference"
	"github.com/spf13/pflag"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/project/input"
)

const defaultDockerfile = "Dockerfile"

func (c *client) build(flags *pflag.FlagSet) action {
	f := &buildFlags{}
	f.define(flags)
	return func(ctx context.Context, args []string) error {
		outputs, err := c.checkBuild(f)
		if err != nil {
			return err
		}
		id, err := c.buildImage(ctx, f, args[0], namesOf(outputs))
		if err != nil {
			return fmt.Errorf("ERROR: failed to build: %w", err)
		}
		return c.deliver(ctx, f, id, outputs)
	}
}

// checkBuild finds the mistakes in the flags before any work is done.
func (c *client) checkBuild(f *buildFlags) ([]output, error) {
	if f.network != "default" && f.network != "host" && f.network != "" {
		return nil, refuse("--network "+f.network, "for no network, write `RUN --network=none` in the Dockerfile")
	}
	if err := c.usePlatform(*f.platforms); err != nil {
		return nil, err
	}
	outputs, err := f.parseOutputs()
	if err != nil {
		return nil, err
	}
	for _, name := range namesOf(outputs) {
		if err := checkTag(name); err != nil {
			return nil, fmt.Errorf("ERROR: invalid tag %q: %w", name, err)
		}
	}
	return outputs, nil
}

func checkTag(name string) error {
	named, err := reference.ParseNormalizedNamed(name)
	if _, isPinned := named.(reference.Digested); isPinned {
		return errors.New("a tag cannot have a digest")
	}
	return err
}

func namesOf(outputs []output) []string {
	var names []string
	for _, output := range outputs {
		for _, name := range output.names {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

func (c *client) buildImage(ctx context.Context, f *buildFlags, folder string, names []string) (string, error) {
	project, err := c.session.Config()
	if err != nil {
		return "", err
	}
	build := image.DockerfileBuild{
		Target: f.target, Args: f.buildArgs(), Labels: f.labelMap(), NoCache: f.noCache || len(f.noCacheStages) > 0,
		Mirrors: project.Mirrors, Progress: c.progress(f),
		Local: func(name string) (string, bool) {
			tag, err := c.tags.Find(name)
			return tag.ID, err == nil && (!f.pull || c.tags.RepoDigest(tag) == "")
		},
	}
	cleanUp, err := c.locate(&build, folder, f.file)
	if err != nil {
		return "", err
	}
	defer cleanUp()
	if spec, found := c.chooseRecipe(ctx, project, build, names); found {
		id, err := c.store.BuildOne(ctx, project, spec, event.Discard)
		if err != nil {
			return "", err
		}
		return c.store.WithLabels(ctx, id, build.Labels)
	}
	if build.Text, err = os.ReadFile(build.Dockerfile); err != nil {
		return "", fmt.Errorf("cannot read %s: %w; name the Dockerfile with -f", input.Display(build.Dockerfile), input.Cause(err))
	}
	if len(f.secrets) > 0 && bytes.Contains(build.Text, []byte("type=secret")) {
		return "", refuse("--secret", "give the image a recipe in seatrial.yaml; "+withoutShim)
	}
	return c.store.BuildDockerfile(ctx, build)
}

func (c *client) progress(f *buildFlags) io.Writer {
	if f.quiet || f.progress == "quiet" || f.progress == "none" {
		return io.Discard
	}
	return c.Err
}

// locate sets a build's context and Dockerfile. What comes on the standard input is kept in files until cleanUp.
func (c *client) locate(build *image.DockerfileBuild, folder, file string) (cleanUp func(), err error) {
	if strings.Contains(folder, "://") || strings.HasPrefix(folder, "git@") {
		return nil, refuse("a URL as the context", "clone or download it, and name the folder")
	}
	scratch := ""
	if folder == "-" || file == "-" {
		if scratch, err = c.readDockerfile(folder == "-"); err != nil {
			return nil, err
		}
		file = filepath.Join(scratch, stdinName)
	}
	cleanUp = func() { _ = os.RemoveAll(scratch) }
	if folder == "-" {
		folder = filepath.Join(scratch, emptyContext)
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		cleanUp()
		return nil, fmt.Errorf("unable to prepare context: path %q not found", folder)
	}
	var contextErr, fileErr error
	build.Context, contextErr = filepath.Abs(folder)
	build.Dockerfile, fileErr = filepath.Abs(cmp.Or(file, dockerfileIn(folder)))
	return cleanUp, errors.Join(contextErr, fileErr)
}

func dockerfileIn(folder string) string {
	for _, name := range []string{defaultDockerfile, "dockerfile", "Containerfile"} {
		if _, err := os.Stat(filepath.Join(folder, name)); err == nil {
			return filepath.Join(folder, name)
		}
	}
	return filepath.Join(folder, defaultDockerfile)
}

const (
	stdinName    = "stdin"
	emptyContext = "context"
)

// readDockerfile returns a new folder with the standard input and an empty context.
func (c *client) readDockerfile(isContext bool) (string, error) {
	text, err := io.ReadAll(c.In)
	if err != nil {
		return "", err
	}
	// No Dockerfile has a zero byte, and every archive does.
	if isContext && slices.Contains(text, 0) {
		return "", refuse("an archive as the context", "unpack it, and name the folder")
	}
	scratch, err := os.MkdirTemp(c.session.Dir, "build-")
	if err != nil {
		return "", err
	}
	if err := os.Mkdir(filepath.Join(scratch, emptyContext), 0o700); err != nil {
		return "", err
	}
	return scratch, os.WriteFile(filepath.Join(scratch, stdinName), text, 0o600)
}

// deliver puts a new image where the flags say.
func (c *client) deliver(ctx context.Context, f *buildFlags, id string, outputs []output) error {
	_, _ = fmt.Fprintf(c.progress(f), "writing image %s done\n", id)
	for _, output := range outputs {
		if err := c.export(ctx, id, output); err != nil {
			return err
		}
	}
	for _, name := range namesOf(outputs) {
		full, _ := image.NormalizeName(name) // checkBuild has checked it.
		_, _ = fmt.Fprintf(c.progress(f), "naming to %s done\n", full)
	}
	if f.idFile != "" {
		if err := os.WriteFile(f.idFile, []byte(id), 0o666); err != nil {
			return err
		}
	}
	if f.metadata != "" {
		data, _ := json.MarshalIndent(map[string]string{
			"containerimage.config.digest": id, "containerimage.digest": id, "image.name": strings.Join(namesOf(outputs), ","),
		}, "", "  ")
		if err := os.WriteFile(f.metadata, data, 0o666); err != nil {
			return err
		}
	}
	if f.quiet && !slices.ContainsFunc(outputs, func(o output) bool { return o.archive == "-" }) {
		c.printf("%s\n", id)
	}
	return nil
}

func (c *client) export(ctx context.Context, id string, to output) error {
	tags := []image.Tag{{ID: id}}
	for _, name := range to.names {
		full, _ := image.NormalizeName(name) // checkBuild has checked it.
		tags = append(tags, image.Tag{Name: full, ID: id})
	}
	if to.archive != "" {
		return c.writeArchive(to.archive, tags)
	}
	for _, tag := range tags {
		if err := c.tags.Set(ctx, tag.Name, id); err != nil {
			return err
		}
	}
	return nil
}

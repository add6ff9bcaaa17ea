package image

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/sys/process"
)

const goWorkFolder = "go-work"

var majorVersion = regexp.MustCompile(`/v[0-9]+$`)

func (s *Store) buildGo(ctx context.Context, projectDir string, spec config.Image, base *v1.ConfigFile) (result, error) {
	// `go build` works inside the store. There RemoveAbandoned finds what it leaves when it is killed,
	// and the binary is renamed into place. A binary that was half copied would pass for up to date.
	workDir := filepath.Join(s.dir, goWorkFolder)
	if err := os.MkdirAll(workDir, 0o700); err != nil {
		return result{}, s.explainDisk(err)
	}
	variables := map[string]string{"GOTMPDIR": workDir}
	maps.Copy(variables, spec.Env)
	spec.Env = variables

	built, err := s.compileOnBase(ctx, projectDir, spec, base)
	// The go command reports a full disk only in its output.
	if err != nil && strings.Contains(err.Error(), syscall.ENOSPC.Error()) && strings.Contains(err.Error(), s.dir) {
		return result{}, s.explainDisk(syscall.ENOSPC)
	}
	return built, err
}

func (s *Store) compileOnBase(ctx context.Context, projectDir string, spec config.Image, base *v1.ConfigFile) (result, error) {
	// The binary keeps its place between runs: `go build` then skips the link
	// when nothing changed.
	key := keyOf("%q %q %q %q %q", projectDir, spec.Go, spec.LDFlags, spec.Tags, spec.Env)
	key += s.platform.fileSuffix()
	if spec.Cover != "" {
		key += "-cover"
		base.Config.Env = append(base.Config.Env, "SEATRIAL_COVER="+spec.Cover)
	}
	binary := filepath.Join(s.dir, "go", key)
	unlock, err := s.lock(ctx, "go-"+key, exclusive)
	if err != nil {
		return result{}, err
	}
	defer unlock()

	if err := s.compile(ctx, projectDir, spec, binary); err != nil {
		return result{}, err
	}
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return result{}, input.Errorf(spec.At, `%s is not a program; "go" must name a package main`, input.Display(spec.Go))
	}
	entrypoint := path.Clean(cmp.Or(spec.Path, "/"+programName(spec.Go, info.Path)))
	base.Config.Entrypoint, base.Config.Cmd = []string{entrypoint}, nil
	return s.putOnBase(ctx, base, spec.Contents, programLayer(binary, entrypoint))
}

func (s *Store) compile(ctx context.Context, projectDir string, spec config.Image, binary string) error {
	dir, target := locatePackage(projectDir, spec.Go)
	var flags []string
	targets := []string{target}
	if spec.Cover != "" {
		coverFlags, stub, err := instrument(ctx, projectDir, &spec, binary)
		if err != nil {
			return err
		}
		flags = coverFlags
		// A program that is named by its file is built from the listed files alone.
		if stub != "" && strings.HasSuffix(target, ".go") {
			targets = append(targets, strings.TrimSuffix(target, filepath.Base(target))+filepath.Base(stub))
		}
	}
	if spec.LDFlags != "" {
		flags = append(flags, "-ldflags="+spec.LDFlags)
	}
	_, err := goCommand{dir, spec, s.platform.Architecture}.run(ctx, "build", append(flags, "-o", binary), targets...)
	return err
}

// goCommand runs go with an image's tags and variables.
type goCommand struct {
	dir          string
	spec         config.Image
	architecture string
}

// run returns the standard output.
func (g goCommand) run(ctx context.Context, verb string, flags []string, targets ...string) (string, error) {
	if len(g.spec.Tags) > 0 {
		flags = append(flags, "-tags="+strings.Join(g.spec.Tags, ","))
	}
	cmd := exec.Command("go", slices.Concat([]string{verb}, flags, []string{"--"}, targets)...)
	if errors.Is(cmd.Err, exec.ErrNotFound) {
		return "", errors.New("go is not on the PATH; install it from https://go.dev/dl")
	}
	cmd.Dir = g.dir
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+g.architecture)
	for _, name := range slices.Sorted(maps.Keys(g.spec.Env)) {
		cmd.Env = append(cmd.Env, name+"="+g.spec.Env[name])
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := process.Run(ctx, cmd)
	if err != nil && ctx.Err() == nil {
		reason := cmp.Or(withoutDownloads(stderr.String()), err.Error())
		command := slices.Concat([]string{"go", verb}, targets[:min(1, len(targets))])
		return "", fmt.Errorf("%s failed in %s:\n%s", strings.Join(command, " "), input.Display(g.dir), reason)
	}
	return stdout.String(), err
}

func withoutDownloads(output string) string {
	lines := slices.DeleteFunc(strings.Split(strings.TrimSpace(output), "\n"), func(line string) bool {
		return strings.HasPrefix(line, "go: downloading ")
	})
	return strings.Join(lines, "\n")
}

// locatePackage returns the folder to build in and the package's name there. A path is
// built from its own module, which need not be the project's.
func locatePackage(projectDir, source string) (dir, target string) {
	if !filepath.IsAbs(source) {
		return projectDir, source
	}
	for dir = source; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, "." + strings.TrimPrefix(source, dir)
		}
	}
	return projectDir, source
}

// programName is the name that `go build` would give the binary.
func programName(source, importPath string) string {
	if name, isFile := strings.CutSuffix(filepath.Base(source), ".go"); isFile {
		return name
	}
	return path.Base(majorVersion.ReplaceAllString(importPath, ""))
}

func programLayer(binary, entrypoint string) content {
	return func(w io.Writer) error {
		archive := tar.NewWriter(w)
		if err := addFile(archive, strings.TrimPrefix(entrypoint, "/"), binary, 0o755); err != nil {
			return err
		}
		return archive.Close()
	}
}

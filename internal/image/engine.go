package image

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/sys/process"
)

const shownBuilderLines = 30

// buildWithEngine has a program such as docker build a Dockerfile, and imports the result.
func (s *Store) buildWithEngine(ctx context.Context, builder string, spec config.Image) (result, error) {
	scratch, err := os.MkdirTemp(s.dir, partialPrefix)
	if err != nil {
		return result{}, s.explainDisk(err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	// A tag of our own leaves the user's images as they are.
	tag := "localhost/seatrial:" + keyOf("%q %q %q", spec.Dockerfile, spec.Context, spec.Args)
	if spec.Target != "" {
		tag += "-" + keyOf("%q", spec.Target)
	}
	idFile, archive := filepath.Join(scratch, "id"), filepath.Join(scratch, "image.tar")
	args := []string{"build", "--file", spec.Dockerfile, "--tag", tag, "--iidfile", idFile, "--platform", s.platform.String()}
	if spec.Target != "" {
		args = append(args, "--target", spec.Target)
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Args)) {
		args = append(args, "--build-arg", name+"="+spec.Args[name])
	}
	if err := runBuilder(ctx, builder, append(args, spec.Context)...); err != nil {
		return result{}, err
	}
	written, _ := os.ReadFile(idFile)
	if id, err := v1.NewHash(strings.TrimSpace(string(written))); err == nil && s.isComplete(id) {
		return result{id: id, cached: true}, nil
	}
	if err := runBuilder(ctx, builder, "save", "--output", archive, tag); err != nil {
		return result{}, err
	}
	return s.importArchive(ctx, archive, tag)
}

func runBuilder(ctx context.Context, builder string, args ...string) error {
	var output bytes.Buffer
	cmd := exec.Command(builder, args...)
	cmd.Stdout, cmd.Stderr = &output, &output
	err := process.Run(ctx, cmd)
	if err == nil || ctx.Err() != nil {
		return err
	}
	lines := strings.Split(strings.TrimSpace(output.String()), "\n")
	lastLines := lines[max(0, len(lines)-shownBuilderLines):]
	return fmt.Errorf("%s %s failed: %w\n%s", builder, args[0], err, strings.Join(lastLines, "\n"))
}

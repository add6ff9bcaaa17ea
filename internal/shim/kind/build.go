package kind

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/spf13/cobra"
	utilversion "k8s.io/apimachinery/pkg/util/version"

	"github.com/seatrial/seatrial/internal/sys/atomicfile"
)

const releaseType = "release"

func (c *call) buildCommand() *cobra.Command {
	var image, buildType, arch string
	command := &cobra.Command{
		Use: "node-image VERSION", Short: "Let an image's name stand for a release of Kubernetes", Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, _ []string) error {
			if cmp.Or(buildType, releaseType) != releaseType {
				return fmt.Errorf("seatrial's kind does not support --type %s, since it runs no node image; use the real kind", buildType)
			}
			if cmp.Or(arch, runtime.GOARCH) != runtime.GOARCH {
				return fmt.Errorf("seatrial's kind does not support --arch %s, since its nodes are %s", arch, runtime.GOARCH)
			}
			return c.recordNodeImage(image, command.Flags().Arg(0))
		},
	}
	flags := command.Flags()
	flags.StringVar(&image, "image", "kindest/node:latest", "the `IMAGE` to name when a cluster is created")
	flags.StringVar(&buildType, "type", "", "can only be release")
	flags.StringVar(&arch, "arch", "", "can only be this machine's")
	return command
}

// recordNodeImage builds nothing: all that a cluster takes from a node image is its version.
func (c *call) recordNodeImage(image, source string) error {
	release, err := utilversion.ParseSemantic(source)
	if err != nil || release.PreRelease() != "" {
		return fmt.Errorf("seatrial's kind cannot build a node image from %s; name a release, such as v1.35.0, or use the real kind",
			cmp.Or(source, "Kubernetes' source"))
	}
	wanted := "v" + release.String()
	// With --kubernetes the image's version is not used, and `kind create cluster` warns of that.
	if c.session.Options.Kubernetes == "" {
		if err := checkEmulated(image, wanted); err != nil {
			return err
		}
	}
	file, err := c.nodeImageFile(image)
	if err != nil {
		return err
	}
	if err := atomicfile.Replace(file, []byte(wanted)); err != nil {
		return err
	}
	c.progressf("No image was built: until this command ends, %s stands for Kubernetes %s", image, wanted)
	return nil
}

// recordedVersion returns "" unless `kind build node-image` was given that image.
func (c *call) recordedVersion(image string) string {
	file, err := c.nodeImageFile(image)
	if err != nil {
		return ""
	}
	recorded, _ := os.ReadFile(file)
	return string(recorded)
}

func (c *call) nodeImageFile(image string) (string, error) {
	tag, err := name.NewTag(image)
	if err != nil {
		return "", fmt.Errorf("--image %q: %w", image, err)
	}
	return filepath.Join(c.session.Dir, "node-image-"+url.QueryEscape(tag.Name())), nil
}

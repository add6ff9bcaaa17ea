package docker

import (
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

const nativePlatform = "linux/" + runtime.GOARCH

var (
	otherSpellings = map[string]string{"x86_64": "amd64", "x86-64": "amd64", "aarch64": "arm64"}
	// baselines are the architectures of Kubernetes' nodes, also with the variant that is their default.
	baselines = []string{"amd64", "amd64/v1", "arm64", "arm64/v8", "ppc64le", "riscv64", "s390x"}
)

func platformFlag(flags *pflag.FlagSet) *[]string {
	return flags.StringSlice("platform", nil, "the one platform, such as "+nativePlatform)
}

// usePlatform makes the store build and pull for the platform of --platform.
func (c *client) usePlatform(platforms []string) error {
	if len(platforms) == 0 {
		platforms = strings.Split(os.Getenv("DOCKER_DEFAULT_PLATFORM"), ",")
	}
	var architectures []string
	for _, platform := range platforms {
		architecture, err := architectureOf(platform)
		if err != nil {
			return err
		}
		if !slices.Contains(architectures, architecture) {
			architectures = append(architectures, architecture)
		}
	}
	if len(architectures) > 1 {
		return refuse("several platforms (--platform "+strings.Join(platforms, ",")+")", "pass only "+nativePlatform)
	}
	c.store.BuildFor(architectures[0])
	return nil
}

func architectureOf(platform string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(platform))
	if name == "" || name == "local" || name == "linux" {
		return runtime.GOARCH, nil
	}
	architecture, variant, _ := strings.Cut(strings.TrimPrefix(name, "linux/"), "/")
	if usual, isOther := otherSpellings[architecture]; isOther {
		architecture = usual
	}
	if !slices.Contains(baselines, strings.TrimSuffix(architecture+"/"+variant, "/")) {
		return "", refuse("--platform "+platform, "pass "+nativePlatform+", which its nodes run")
	}
	return architecture, nil
}

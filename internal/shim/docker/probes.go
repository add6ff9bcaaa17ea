package docker

import (
	"cmp"
	"context"
	"runtime"

	"github.com/spf13/pflag"
)

// Scripts compare these versions with the least that they need. They are those whose commands and output the shim follows.
const (
	dockerVersion = "28.0.0"
	apiVersion    = "1.48"
	buildxVersion = "v0.21.0"
	buildName     = "seatrial"
	defaultName   = "default"
)

var kernelArchitectures = map[string]string{"amd64": "x86_64", "arm64": "aarch64"}

type platformName struct{ Name string }

type versionInfo struct {
	Platform   platformName
	Version    string
	APIVersion string `json:"ApiVersion"`
	GitCommit  string
	GoVersion  string
	Os, Arch   string
}

const versionText = `Client: {{.Client.Platform.Name}}
 Version:           {{.Client.Version}}
 API version:       {{.Client.APIVersion}}
 OS/Arch:           {{.Client.Os}}/{{.Client.Arch}}

Server: {{.Server.Platform.Name}}
 Engine:
  Version:          {{.Server.Version}}
  API version:      {{.Server.APIVersion}}
  OS/Arch:          {{.Server.Os}}/{{.Server.Arch}}`

func (c *client) version(flags *pflag.FlagSet) action {
	format := formatFlag(flags, "f")
	return func(context.Context, []string) error {
		own := versionInfo{
			Platform: platformName{"seatrial's Docker shim"}, Version: dockerVersion, APIVersion: apiVersion, GitCommit: buildName,
			GoVersion: runtime.Version(), Os: "linux", Arch: runtime.GOARCH,
		}
		return c.printFormatted(cmp.Or(*format, versionText), struct{ Client, Server versionInfo }{own, own})
	}
}

type engineInfo struct {
	ID, Name, ServerVersion, Driver, OperatingSystem, OSType, Architecture string
	Containers, Images, NCPU                                               int
	DriverStatus                                                           [][2]string
	SecurityOptions                                                        []string
}

const infoText = `Client:
 Version:    {{.ServerVersion}}
 Context:    default
 Plugins:
  buildx: seatrial's builder

Server:
 Containers: {{.Containers}}
 Images: {{.Images}}
 Server Version: {{.ServerVersion}}
 Storage Driver: {{.Driver}}
 Operating System: {{.OperatingSystem}}
 OSType: {{.OSType}}
 Architecture: {{.Architecture}}
 CPUs: {{.NCPU}}
 Name: {{.Name}}`

func (c *client) info(flags *pflag.FlagSet) action {
	format := formatFlag(flags, "f")
	return func(context.Context, []string) error {
		ids := map[string]bool{}
		for _, tag := range c.tags.List() {
			ids[tag.ID] = true
		}
		return c.printFormatted(cmp.Or(*format, infoText), engineInfo{
			ID: buildName, Name: buildName, ServerVersion: dockerVersion, Driver: buildName, OperatingSystem: "seatrial's image store",
			OSType: "linux", Architecture: cmp.Or(kernelArchitectures[runtime.GOARCH], runtime.GOARCH),
			Images: len(ids), NCPU: runtime.NumCPU(), DriverStatus: [][2]string{}, SecurityOptions: []string{},
		})
	}
}

func (c *client) showContext(*pflag.FlagSet) action {
	return func(context.Context, []string) error {
		c.printf("%s\n", defaultName)
		return nil
	}
}

// There is one builder, and it answers to every name. A script that makes a builder of its own,
// or first asks whether that exists, can then go on to build.

func (c *client) buildxVersion(*pflag.FlagSet) action {
	return func(context.Context, []string) error {
		c.printf("github.com/docker/buildx %s %s\n", buildxVersion, buildName)
		return nil
	}
}

type builderRow struct{ Name, Driver, DriverEndpoint, Status, Platforms string }

func (c *client) listBuilders(flags *pflag.FlagSet) action {
	format := formatFlag(flags, "")
	ignoreSwitches(flags, "no-trunc")
	return func(context.Context, []string) error {
		header := builderRow{"NAME/NODE", "DRIVER", "DRIVER/ENDPOINT", "STATUS", "PLATFORMS"}
		row := builderRow{defaultName, "docker", "docker", "running", nativePlatform}
		if *format == "" || *format == "table" {
			*format = `table {{.Name}}\t{{.DriverEndpoint}}\t{{.Status}}\t{{.Platforms}}`
			row.Name += "*"
		}
		return printRows(c, *format, header, []builderRow{row})
	}
}

func (c *client) inspectBuilder(flags *pflag.FlagSet) action {
	name := flags.String("builder", defaultName, "any name")
	ignoreSwitches(flags, "bootstrap")
	return func(_ context.Context, args []string) error {
		if len(args) > 0 {
			*name = args[0]
		}
		c.printf("Name:   %s\nDriver: docker\n\nNodes:\nName:      %[1]s\nEndpoint:  %s\nStatus:    running\nPlatforms: %s\n",
			*name, defaultName, nativePlatform)
		return nil
	}
}

func (c *client) createBuilder(flags *pflag.FlagSet) action {
	name := flags.String("name", buildName, "any name")
	ignoreSwitches(flags, "append", "bootstrap", "leave", "use")
	ignoreValues(flags, "builder", "buildkitd-config", "buildkitd-flags", "config", "driver", "driver-opt", "node", "platform")
	return func(context.Context, []string) error {
		c.printf("%s\n", *name)
		return nil
	}
}

func (c *client) changeBuilder(flags *pflag.FlagSet) action {
	ignoreSwitches(flags, "all-inactive", "default", "force,f", "global", "keep-daemon", "keep-state")
	ignoreValues(flags, "builder")
	return func(context.Context, []string) error { return nil }
}

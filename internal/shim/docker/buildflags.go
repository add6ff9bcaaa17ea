package docker

import (
	"encoding/csv"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// buildFlags are those of `docker build` that have an effect.
type buildFlags struct {
	tags, args, labels, outputs, secrets, noCacheStages []string
	platforms                                           *[]string
	file, target, network, progress, idFile, metadata   string
	noCache, pull, quiet, load                          bool
}

func (f *buildFlags) define(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&f.tags, "tag", "t", nil, "a name for the image")
	flags.StringVarP(&f.file, "file", "f", "", "the Dockerfile, or - for the standard input")
	flags.StringArrayVar(&f.args, "build-arg", nil, "NAME=VALUE, or NAME for the environment's value")
	flags.StringArrayVar(&f.labels, "label", nil, "NAME=VALUE")
	flags.StringVar(&f.target, "target", "", "the stage to build")
	f.platforms = platformFlag(flags)
	flags.BoolVar(&f.noCache, "no-cache", false, "run every step again")
	flags.StringSliceVar(&f.noCacheStages, "no-cache-filter", nil, "as --no-cache")
	flags.BoolVar(&f.pull, "pull", false, "ask the registry again for bases that were pulled before")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print only the image's id")
	flags.StringVar(&f.progress, "progress", "auto", "quiet or none hides the steps")
	flags.StringVar(&f.idFile, "iidfile", "", "a file to write the image's id to")
	flags.StringVar(&f.metadata, "metadata-file", "", "a file to write the image's id and names to, as JSON")
	flags.StringArrayVarP(&f.outputs, "output", "o", nil, "type=docker, image, oci or cacheonly, with dest= and name=")
	flags.BoolVar(&f.load, "load", false, "keep the image, which is the default")
	flags.StringVar(&f.network, "network", "default", "default or host")
	flags.StringArrayVar(&f.secrets, "secret", nil, "accepted unless the build would mount it")

	ignoreSwitches(flags, "compress", "debug,D", "disable-content-trust", "force-rm", "rm", "squash")
	ignoreValues(flags, "annotation", "attest", "builder", "cache-from", "cache-to", "cgroup-parent", "cpu-period", "cpu-quota",
		"cpu-shares,c", "cpuset-cpus", "cpuset-mems", "isolation", "memory,m", "memory-swap", "provenance", "sbom", "security-opt",
		"shm-size", "ulimit")
	// Only a Dockerfile that mounts these needs them, and the builder refuses that by name.
	ignoreValues(flags, "allow", "ssh")
	refuseSwitches(flags, "build without it, and "+useKindLoad, "push")
	refuseSwitches(flags, withoutShim, "check")
	refuseValues(flags, withoutShim, "add-host", "call")
	refuseValues(flags, "name the image or a folder of the context in the Dockerfile; "+withoutShim, "build-context")
}

// buildArgs takes the value of a bare name from the environment, and leaves the name out if it has none there.
func (f *buildFlags) buildArgs() map[string]string {
	args := map[string]string{}
	for _, arg := range f.args {
		name, value, hasValue := strings.Cut(arg, "=")
		if !hasValue {
			value, hasValue = os.LookupEnv(name)
		}
		if hasValue {
			args[name] = value
		}
	}
	return args
}

func (f *buildFlags) labelMap() map[string]string {
	labels := map[string]string{}
	for _, label := range f.labels {
		name, value, _ := strings.Cut(label, "=")
		labels[name] = value
	}
	return labels
}

// output is where an image goes.
type output struct {
	names []string
	// archive is a file, or - for the standard output. Without one, the image goes into the table of tags.
	archive string
}

// parseOutputs returns none for a build that only fills the cache.
func (f *buildFlags) parseOutputs() ([]output, error) {
	var outputs []output
	for _, text := range f.outputs {
		fields, err := parseFields("output", text)
		if err != nil {
			return nil, err
		}
		parsed := output{names: f.tags, archive: fields["dest"]}
		if fields["name"] != "" && len(f.tags) == 0 {
			parsed.names = strings.Split(fields["name"], ",")
		}
		pushes, _ := strconv.ParseBool(fields["push"])
		switch kind := fields["type"]; {
		case kind == "registry" || pushes:
			return nil, refuse("pushing (--output "+text+")", "build with --load, and "+useKindLoad)
		case kind == "cacheonly":
			continue
		case kind != "docker" && kind != "image" && kind != "oci", fields["tar"] == "false":
			return nil, refuse("--output "+text, "it makes images and their archives, with type=docker or type=oci; "+withoutShim)
		case kind == "oci" && parsed.archive == "":
			parsed.archive = "-"
		}
		outputs = append(outputs, parsed)
	}
	if len(f.outputs) == 0 || f.load {
		outputs = append(outputs, output{names: f.tags})
	}
	return outputs, nil
}

// parseFields reads a flag's value such as type=docker,"name=a,b".
func parseFields(flag, text string) (map[string]string, error) {
	parts, err := csv.NewReader(strings.NewReader(text)).Read()
	if err != nil {
		return nil, usageError(fmt.Sprintf("--%s %s: %v; write KEY=VALUE,KEY=VALUE", flag, text, err))
	}
	fields := map[string]string{}
	for _, part := range parts {
		key, value, _ := strings.Cut(part, "=")
		fields[strings.ToLower(strings.TrimSpace(key))] = value
	}
	return fields, nil
}

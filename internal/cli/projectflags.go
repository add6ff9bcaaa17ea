package cli

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/version"
)

// projectFlags override parts of seatrial.yaml. Every command that reads the file has them.
type projectFlags struct {
	config.Options
	assignments, varFiles []string
	forceConflicts        bool
	// versions are those of --kubernetes. Options has the first.
	versions []string
}

// withInstallFlags is withProjectFlags for a command that installs the components.
func (a *app) withInstallFlags(command *cobra.Command) *cobra.Command {
	f, flags := &a.project, command.Flags()
	flags.BoolVar(&f.StubImages, "stub-images", false, "make a stub, which runs nothing, of every image that is not built")
	flags.BoolVar(&f.forceConflicts, "force-conflicts", false, "take over the fields that other managers have set")
	return a.withProjectFlags(command)
}

func (a *app) withProjectFlags(command *cobra.Command) *cobra.Command {
	f, flags := &a.project, command.Flags()
	flags.Func("provider", "use the provider `NAME`: "+strings.Join(config.Providers, ", "), setChoice(&f.Provider, config.Providers))
	f.registerKubernetes(command)
	flags.StringVar(&f.Kubeconfig, "kubeconfig", "", "use the existing cluster of this kubeconfig `FILE`")
	flags.StringVar(&f.Context, "context", "", "use the existing cluster of the context `NAME`")
	flags.StringVar(&f.KindImage, "kind-image", "", "make kind's nodes from `IMAGE`")
	flags.StringVar(&f.Registry, "registry", "", "push the images beneath `REGISTRY`, for an existing or command cluster")
	flags.StringSliceVar(&f.Profiles, "profile", nil, "apply the profile `NAME`; may be repeated")
	flags.StringArrayVar(&f.assignments, "var", nil, "set a variable, as `NAME=VALUE`")
	flags.StringArrayVar(&f.varFiles, "var-file", nil, "read variables from a TOML or .env `FILE`")
	return a.withCompletions(command)
}

func (f *projectFlags) registerKubernetes(command *cobra.Command) {
	usage, takesList := "use Kubernetes `VERSION`, such as 1.35", command.Name() == "test"
	if takesList {
		usage += "; with a list such as 1.34,1.37, run the tests on each"
	}
	command.Flags().Func("kubernetes", usage, func(list string) error {
		for text := range strings.SplitSeq(list, ",") {
			parsed, err := version.ParseKubernetes(strings.TrimSpace(text))
			if err != nil {
				return err
			}
			if !slices.Contains(f.versions, parsed) {
				f.versions = append(f.versions, parsed)
			}
		}
		if len(f.versions) > 1 && !takesList {
			return errors.New("name one version; only `seatrial test` takes several")
		}
		f.Kubernetes = f.versions[0]
		return nil
	})
}

// options reads the files of variables each time, so that --watch sees their changes.
func (f *projectFlags) options() (config.Options, error) {
	options := f.Options
	if options.Kubeconfig != "" {
		absolute, err := filepath.Abs(options.Kubeconfig)
		if err != nil {
			return options, err
		}
		options.Kubeconfig = absolute
	}
	if len(f.varFiles)+len(f.assignments) > 0 {
		options.Variables = map[string]string{}
	}
	for _, file := range f.varFiles {
		variables, err := config.ReadVariables(config.Path{Name: file})
		if err != nil {
			return options, err
		}
		maps.Copy(options.Variables, variables)
	}
	for _, assignment := range f.assignments {
		name, value, found := strings.Cut(assignment, "=")
		if !found || name == "" {
			// The text is left out: it may be a password.
			return options, input.Errorf(input.Position{}, "write each --var as NAME=VALUE")
		}
		options.Variables[name] = value
	}
	return options, nil
}

package cli

import (
	"maps"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

// projectFlags vary seatrial.yaml, for every command that reads it.
type projectFlags struct {
	config.Options
	assignments, varFiles []string
	forceConflicts        bool
}

func (a *app) withProjectFlags(command *cobra.Command, installs bool) *cobra.Command {
	f, flags := &a.project, command.Flags()
	flags.Func("provider", "use the provider `NAME`: "+strings.Join(config.Providers, ", "), setChoice(&f.Provider, config.Providers))
	flags.StringVar(&f.Kubeconfig, "kubeconfig", "", "use the existing cluster of this kubeconfig `FILE`")
	flags.StringVar(&f.Context, "context", "", "use the existing cluster of the context `NAME`")
	flags.StringVar(&f.KindImage, "kind-image", "", "make kind's nodes from `IMAGE`")
	flags.StringVar(&f.Registry, "registry", "", "push the images beneath `REGISTRY`, for an existing or command cluster")
	flags.StringSliceVar(&f.Profiles, "profile", nil, "apply the profile `NAME`; may be repeated")
	flags.StringArrayVar(&f.assignments, "var", nil, "set a variable, as `NAME=VALUE`")
	flags.StringArrayVar(&f.varFiles, "var-file", nil, "read variables from a TOML or .env `FILE`")
	if installs {
		flags.BoolVar(&f.StubImages, "stub-images", false, "make a stub, which runs nothing, of every image that is not built")
		flags.BoolVar(&f.forceConflicts, "force-conflicts", false, "take over the fields that other managers have set")
	}
	return a.withCompletions(command)
}

func (f *projectFlags) options() (options config.Options, err error) {
	if options = f.Options; options.Kubeconfig != "" {
		if options.Kubeconfig, err = filepath.Abs(options.Kubeconfig); err != nil {
			return options, err
		}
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

package cli

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/version"
)

func (a *app) environmentCommands() []*cobra.Command {
	return []*cobra.Command{
		a.withProjectFlags(a.testCommand(), true), a.withProjectFlags(a.upCommand(), true), a.withCompletions(a.downCommand()),
		a.withProjectFlags(a.runCommand(), true), a.withProjectFlags(a.holdCommand(), true),
		a.withCompletions(a.kubeconfigCommand()), a.kubectlCommand(), a.withCompletions(a.statusCommand()), a.withCompletions(a.logsCommand()),
	}
}

func (a *app) upCommand() *cobra.Command {
	var bare bool
	command := a.onFolder(&cobra.Command{
		Use:   "up [DIR]",
		Short: "Start the folder's environment in the background, or update it",
	}, func(ctx context.Context, manager environment.Manager, dir string) error {
		if bare {
			return manager.UpWithoutInstall(ctx, dir)
		}
		return manager.Up(ctx, dir)
	})
	command.Flags().BoolVar(&bare, "no-install", false, "make the cluster alone")
	return command
}

func (a *app) downCommand() *cobra.Command {
	return a.onFolder(&cobra.Command{
		Use:   "down [DIR]",
		Short: "Stop the folder's environment and delete its cluster; from an existing one, only uninstall",
	}, func(ctx context.Context, manager environment.Manager, dir string) error {
		return manager.Down(ctx, dir)
	})
}

func (a *app) kubeconfigCommand() *cobra.Command {
	var as string
	return withAs(&as, a.onFolder(&cobra.Command{
		Use:   "kubeconfig [DIR] [--as USER]",
		Short: "Print the administrator's or a user's kubeconfig for the folder's environment",
	}, func(_ context.Context, manager environment.Manager, dir string) error {
		kubeconfig, err := manager.Kubeconfig(dir, as)
		if err != nil {
			return err
		}
		return a.report.Verbatim(kubeconfig)
	}))
}

func (a *app) statusCommand() *cobra.Command {
	return a.onFolder(&cobra.Command{
		Use:   "status [DIR]",
		Short: "Say whether the folder's environment is up, and what is in it",
	}, func(_ context.Context, manager environment.Manager, dir string) error {
		status, err := manager.Status(dir)
		if err == nil {
			a.report.Table(statusRows(status))
		}
		return err
	})
}

func statusRows(status environment.Status) [][]string {
	rows := [][]string{{"folder", status.Project}}
	switch state := status.State; {
	case state != nil:
		age := "up for " + time.Since(state.Started).Round(time.Second).String()
		if status.Watched {
			age += ", until `seatrial test --watch` ends"
		}
		rows = append(rows,
			[]string{"state", age},
			[]string{"cluster", status.Cluster},
			[]string{"server", status.Server})
		for _, image := range state.Images {
			rows = append(rows, []string{"image", image.Name + ", build " + image.ShortID()})
		}
		for _, name := range state.Stubs.Names() {
			rows = append(rows, []string{"stub", name})
		}
		for _, component := range state.Components {
			outcome := map[bool]string{true: "installed", false: "not installed as the project says: its last install failed or did not end"}[component.Ready]
			rows = append(rows, []string{"component", component.Name + ", " + outcome})
		}
		for _, credential := range state.Users {
			rows = append(rows, []string{"user", credential.Name + ", by " + map[bool]string{true: config.Token, false: config.Certificate}[credential.Token]})
		}
		for _, name := range slices.Sorted(maps.Keys(state.Hosts)) {
			rows = append(rows, []string{"host", name + " → " + state.Hosts[name]})
		}
		for _, forward := range state.Forwards {
			rows = append(rows, []string{"forward", forward.String()})
		}
	case status.Log != "":
		rows = append(rows, []string{"state", "down; it is still starting, or it stopped without `seatrial down`"})
	default:
		rows = append(rows, []string{"state", "down"})
	}
	if status.Log != "" {
		rows = append(rows, []string{"log", status.Log})
	}
	for _, other := range status.Others {
		rows = append(rows, []string{"elsewhere", other})
	}
	return rows
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the versions of seatrial and of what it contains",
		Args:  cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			a.report.Table([][]string{
				{"seatrial", version.Seatrial()},
				{"Kubernetes", version.Kubernetes()},
				{"cert-manager", version.CertManager()},
				{"Chainsaw", version.Chainsaw()},
				{"Go", runtime.Version() + " " + runtime.GOOS + "/" + runtime.GOARCH},
			})
		},
	}
}

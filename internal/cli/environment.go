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
		a.withInstallFlags(a.testCommand()),
		a.withInstallFlags(a.exploreCommand()),
		a.withInstallFlags(a.upCommand()),
		a.withCompletions(a.downCommand()),
		a.withCompletions(a.resetCommand()),
		a.withInstallFlags(a.runCommand()),
		a.withInstallFlags(a.debugCommand()),
		a.withInstallFlags(a.holdCommand()),
		a.withCompletions(a.kubeconfigCommand()),
		a.kubectlCommand(),
		a.withCompletions(a.statusCommand()),
		a.withCompletions(a.logsCommand()),
	}
}

func (a *app) upCommand() *cobra.Command {
	var bare bool
	command := a.onFolder(&cobra.Command{
		Use:   "up [DIR]",
		Short: "Start the folder's environment in the background, or update it",
	}, func(ctx context.Context, manager environment.Manager, dir string) error {
		outliveClosedOutput()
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
		outliveClosedOutput()
		return manager.Down(ctx, dir)
	})
}

func (a *app) resetCommand() *cobra.Command {
	return a.onFolder(&cobra.Command{
		Use:   "reset [DIR]",
		Short: "Return the folder's environment to just after its install, on a new cluster",
	}, func(ctx context.Context, manager environment.Manager, dir string) error {
		outliveClosedOutput()
		return manager.Reset(ctx, dir)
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
	}, func(ctx context.Context, manager environment.Manager, dir string) error {
		status, err := manager.Examine(ctx, dir)
		if err != nil {
			return err
		}
		a.report.Table(statusRows(status))
		return nil
	})
}

func statusRows(status environment.Status) [][]string {
	rows := [][]string{{"folder", status.Project}}
	switch {
	case status.State != nil:
		rows = append(rows, runningRows(status)...)
	case status.Died:
		rows = append(rows, []string{"state", "down; the cluster has died"})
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

// runningRows describes an environment that is up.
func runningRows(status environment.Status) [][]string {
	state := status.State
	age := time.Since(state.Started).Round(time.Second).String()
	summary := "up for " + age
	switch {
	case status.Stalled:
		summary = "stalled; it was started " + age + " ago"
	case status.Watched:
		summary += ", until `seatrial test --watch` ends"
	}
	rows := [][]string{{"state", summary}}
	for _, problem := range status.Problems {
		rows = append(rows, []string{"problem", problem})
	}
	rows = append(rows, []string{"cluster", status.Cluster}, []string{"server", status.Server})
	for _, image := range state.Images {
		rows = append(rows, []string{"image", image.Name + ", build " + image.ShortID()})
	}
	for _, name := range state.Stubs.Names() {
		rows = append(rows, []string{"stub", name})
	}
	for _, component := range state.Components {
		outcome := "installed"
		if !component.Ready {
			outcome = "not installed as the project says: its last install failed or did not end"
		}
		rows = append(rows, []string{"component", component.Name + ", " + outcome})
	}
	for _, deployment := range status.OnHost {
		rows = append(rows, []string{"command", "on this machine, in the place of " + deployment})
	}
	for _, user := range state.Users {
		credential := config.Certificate
		if user.Token {
			credential = config.Token
		}
		rows = append(rows, []string{"user", user.Name + ", by " + credential})
	}
	for _, name := range slices.Sorted(maps.Keys(state.Hosts)) {
		rows = append(rows, []string{"host", name + " → " + state.Hosts[name]})
	}
	for _, forward := range state.Forwards {
		rows = append(rows, []string{"forward", forward.String()})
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

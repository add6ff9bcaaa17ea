package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/scaffold"
)

func (a *app) initCommand() *cobra.Command {
	var from string
	command := a.onFolder(&cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a seatrial.yaml and a first test for an operator's repository",
		Long: `Reads the repository's Makefile, Dockerfiles, manifests or chart, and samples, and
writes a commented seatrial.yaml and a first Chainsaw test. It replaces no file. If
the kustomization does not build yet, it first runs the Makefile's generators.`,
	}, func(ctx context.Context, manager environment.Manager, dir string) error {
		written, err := scaffold.Init(ctx, scaffold.Options{Dir: dir, From: from, Cache: manager.Home.Cache, Emit: manager.Emit})
		if err != nil {
			return err
		}
		for _, file := range written {
			a.report.Table([][]string{{"wrote " + input.Display(file)}})
		}
		next := "next, run `seatrial test`"
		if dir != "." {
			next += " in that folder"
		}
		manager.Emit(event.Note{Text: next})
		return nil
	})
	command.Flags().StringVar(&from, "from", "", "install the operator from the kustomization, chart or manifests in `FOLDER`")
	_ = command.MarkFlagDirname("from")
	return command
}

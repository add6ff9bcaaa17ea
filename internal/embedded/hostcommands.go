package embedded

import (
	"context"
	"io"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/cluster/daemon"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/operator/host"
	"github.com/seatrial/seatrial/internal/sys/reexec"
)

// serveHostCommands answers the parent once each command has claimed its Deployment. Their output goes to their pods' logs.
func serveHostCommands(parent *reexec.Link, client *kube.Client, settings daemon.Settings) error {
	for _, command := range settings.Commands {
		runner := &host.Runner{
			Command: command, Client: client, ClusterDir: settings.Dir, Stdout: io.Discard, Stderr: io.Discard, Emit: event.Discard,
		}
		if err := runner.Start(context.Background()); err != nil {
			return err
		}
	}
	_ = parent.Send(nil)
	select {}
}

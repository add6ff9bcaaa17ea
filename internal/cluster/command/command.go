// Package command is the provider "command": the user's own commands create
// and delete the cluster.
package command

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/sys/process"
)

// kubeconfigStart is the first line of one, in YAML or JSON.
var kubeconfigStart = regexp.MustCompile(`^(apiVersion:|kind: *Config|clusters:|users:|contexts:|current-context:|\{)`)

// Cluster is made by a pair of shell commands.
type Cluster struct {
	Settings config.Cluster
	// Name is unique to the environment. Project is the folder that the commands
	// run in, and Dir a private one.
	Name, Project, Dir string
	Variables          []string
	Emit               event.Sink
}

func (c Cluster) kubeconfig() string { return filepath.Join(c.Dir, "kubeconfig-created") }

// Create takes the kubeconfig that the command writes to $KUBECONFIG, or else prints.
func (c Cluster) Create(ctx context.Context) ([]byte, error) {
	var printed bytes.Buffer
	// From where a kubeconfig may start, the output is not shown.
	stdout := event.Sink(func(e event.Event) {
		if line := e.(event.Output).Line; printed.Len() > 0 || kubeconfigStart.MatchString(line) {
			printed.WriteString(line + "\n")
		} else {
			c.Emit(e)
		}
	}).Lines("create")
	if err := c.run(ctx, "create", c.Settings.Create, stdout); err != nil {
		return nil, err
	}
	if info, err := os.Stat(c.kubeconfig()); (err != nil || info.Size() == 0) && printed.Len() == 0 {
		return nil, errors.New("the create command gave no kubeconfig; have it write one to $KUBECONFIG, or print one last")
	} else if err != nil || info.Size() == 0 {
		if err := os.WriteFile(c.kubeconfig(), printed.Bytes(), 0o600); err != nil {
			return nil, err
		}
	}
	client, err := kube.Open(c.kubeconfig(), "")
	if err != nil {
		return nil, errors.New("what the create command gave is not a kubeconfig with a current context")
	}
	return client.Kubeconfig(client.ContextName())
}

// Delete runs the command whether or not Create succeeded.
func (c Cluster) Delete() error {
	return c.run(context.Background(), "delete", c.Settings.Delete, c.Emit.Lines("delete"))
}

func (c Cluster) run(ctx context.Context, name, script string, stdout io.WriteCloser) error {
	stderr := c.Emit.Lines(name)
	defer func() { _, _ = stdout.Close(), stderr.Close() }()
	cmd := process.Shell(script)
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.Project, stdout, stderr
	if _, err := os.Stat(c.Project); err != nil {
		cmd.Dir = c.Dir // A cluster must be deleted even when its project is gone.
	}
	cmd.Env = slices.Concat(os.Environ(), c.Variables, []string{"KUBECONFIG=" + c.kubeconfig(), "SEATRIAL_CLUSTER=" + c.Name})
	if err := process.Run(ctx, cmd); err != nil {
		return fmt.Errorf("the %s command failed: %w", name, err)
	}
	return nil
}

// Package command is the provider in which the user's own commands create and delete the cluster.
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
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/cluster/remote"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/sys/process"
)

// Provider is "command".
var Provider = cluster.Provider{
	Name: config.Commands,
	New:  func(spec cluster.Spec) cluster.Cluster { return commandCluster{spec: spec} },
}

// kubeconfigStart matches the first line of a kubeconfig, in YAML or JSON.
var kubeconfigStart = regexp.MustCompile(`^(apiVersion:|kind: *Config|clusters:|users:|contexts:|current-context:|\{)`)

// commandCluster is made by a pair of shell commands.
type commandCluster struct {
	remote.Cluster
	spec cluster.Spec
}

func (c commandCluster) kubeconfig() string {
	return filepath.Join(c.spec.DirAlias, "kubeconfig-created")
}

// Create takes the kubeconfig that the command writes to $KUBECONFIG, or else the one that it prints.
func (c commandCluster) Create(ctx context.Context) ([]byte, error) {
	var printed bytes.Buffer
	// A kubeconfig holds credentials, so the output is hidden from where one may start.
	stdout := event.Sink(func(e event.Event) {
		line := e.(event.Output).Line
		if printed.Len() > 0 || kubeconfigStart.MatchString(line) {
			printed.WriteString(line + "\n")
			return
		}
		c.spec.Emit(e)
	}).Lines("create")
	if err := c.run(ctx, "create", c.spec.Settings.Create, stdout); err != nil {
		return nil, err
	}
	if info, err := os.Stat(c.kubeconfig()); err != nil || info.Size() == 0 {
		if printed.Len() == 0 {
			return nil, errors.New("the create command gave no kubeconfig; have it write one to $KUBECONFIG, or print one last")
		}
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
func (c commandCluster) Delete() error {
	return c.run(context.Background(), "delete", c.spec.Settings.Delete, c.spec.Emit.Lines("delete"))
}

func (c commandCluster) run(ctx context.Context, name, script string, stdout io.WriteCloser) error {
	stderr := c.spec.Emit.Lines(name)
	defer func() {
		_ = stdout.Close()
		_ = stderr.Close()
	}()
	cmd := process.Shell(script)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	cmd.Dir = c.spec.Project
	if _, err := os.Stat(cmd.Dir); err != nil {
		cmd.Dir = c.spec.DirAlias // A cluster must be deleted even when its project is gone.
	}
	cmd.Env = slices.Concat(os.Environ(), c.spec.Variables, []string{"KUBECONFIG=" + c.kubeconfig(), "SEATRIAL_CLUSTER=" + c.spec.Name})
	if err := process.Run(ctx, cmd); err != nil {
		return fmt.Errorf("the %s command failed: %w", name, err)
	}
	return nil
}

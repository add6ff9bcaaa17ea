package kind

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/secretwatch"
)

func (c *call) exportLogsCommand() *cobra.Command {
	return c.withName(&cobra.Command{
		Use: "logs [FOLDER]", Short: "Save the logs of a cluster and its pods", Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			cluster, err := c.cluster(command.Context())
			if err != nil {
				return err
			}
			dir, err := logFolder(args)
			if err != nil {
				return err
			}
			c.progressf("Exporting logs for cluster %q to:", cluster.Name)
			if err := c.print(dir); err != nil {
				return err
			}
			return (&logExport{dir: dir}).export(command.Context(), cluster)
		},
	})
}

func logFolder(args []string) (string, error) {
	if len(args) > 0 {
		return args[0], nil
	}
	return os.MkdirTemp("", "kind-logs-")
}

// logExport writes pods' logs where kind does, with the values of Secrets masked.
type logExport struct {
	dir     string
	client  *kube.Client
	secrets secret.Set
}

func (l *logExport) export(ctx context.Context, cluster description) error {
	ctx, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	var err error
	if l.client, err = kube.New([]byte(cluster.Kubeconfig)); err != nil {
		return err
	}
	secretwatch.Start(ctx, l.client, &l.secrets, event.Discard)
	if err := l.write([]byte(versionLine()+"\n"), "kind-version.txt"); err != nil {
		return err
	}
	log, err := os.ReadFile(cluster.LogFile)
	if err != nil {
		return err
	}
	if err := l.write(log, "cluster.log"); err != nil {
		return err
	}
	pods, err := l.client.Typed.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		if err := l.exportPod(ctx, pod); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (l *logExport) exportPod(ctx context.Context, pod corev1.Pod) error {
	folder := filepath.Join(pod.Spec.NodeName, "pods", fmt.Sprintf("%s_%s_%s", pod.Namespace, pod.Name, pod.UID))
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		for run := max(0, status.RestartCount-1); run <= status.RestartCount; run++ {
			options := &corev1.PodLogOptions{Container: status.Name, Previous: run < status.RestartCount, Timestamps: true}
			log, err := l.client.Typed.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).DoRaw(ctx)
			if err != nil || pod.Spec.NodeName == "" {
				continue // The container has not started, or is gone.
			}
			if err := l.write(log, folder, status.Name, fmt.Sprintf("%d.log", run)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *logExport) write(log []byte, path ...string) error {
	file := filepath.Join(l.dir, filepath.Join(path...))
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file, []byte(l.secrets.Mask(string(log))), 0o644)
}

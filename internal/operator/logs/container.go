package logs

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/api/event"
)

// container follows one of a pod's containers through its restarts. The API finds a log
// by the container's name alone, so the lines' timestamps keep them from being shown twice.
type container struct {
	*Pods
	pod     *followedPod
	name    string
	changed chan struct{}
	// last is the time of the newest line so far, and restarts the count when that was read.
	last     time.Time
	restarts int32
}

func (c *container) status() corev1.ContainerStatus {
	pod := c.pod.latest.Load()
	if pod.Spec.NodeName == "" {
		return corev1.ContainerStatus{} // The built-in cert-manager's pods are "running" with no node, and have no log.
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if status.Name == c.name {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

func hasLog(status corev1.ContainerStatus) bool {
	return status.State.Running != nil || status.State.Terminated != nil || status.LastTerminationState.Terminated != nil
}

func (c *container) String() string { return c.pod.latest.Load().Name + "/" + c.name }

func (c *container) readSoFar(ctx context.Context) error {
	status := c.status()
	c.restarts = status.RestartCount
	if !hasLog(status) || c.Previous && status.LastTerminationState.Terminated == nil {
		return nil
	}
	options := corev1.PodLogOptions{Previous: c.Previous}
	if c.Tail >= 0 {
		// Even if none is shown, the last line says where to follow from.
		options.TailLines = new(int64(max(c.Tail, 1)))
	}
	err := c.read(ctx, options, c.Tail != 0)
	if err == nil || apierrors.IsNotFound(err) {
		return nil
	}
	err = fmt.Errorf("cannot read the log of %s: %w", c, err)
	if c.Follow || apierrors.IsBadRequest(err) {
		c.Emit(event.Warning{Text: err.Error()})
		return nil
	}
	return err
}

// follow returns once the pod is gone.
func (c *container) follow(ctx context.Context) {
	for {
		status := c.status()
		var again <-chan time.Time
		if hasLog(status) {
			c.BeforeReading(ctx)
			if status.RestartCount > c.restarts {
				// The previous container may have started and ended since the last read.
				_ = c.read(ctx, corev1.PodLogOptions{Previous: true}, true)
				c.Emit(event.Note{Text: c.String() + " has restarted"})
				c.restarts = status.RestartCount
			}
			// A stream also ends when a connection breaks, or the log is rotated.
			if err := c.read(ctx, corev1.PodLogOptions{Follow: true}, true); err != nil || status.State.Running != nil {
				again = time.After(pollInterval)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-c.pod.gone:
			return
		case <-c.changed:
		case <-again:
		}
	}
}

func (c *container) read(ctx context.Context, options corev1.PodLogOptions, show bool) error {
	after, pod := c.last, c.pod.latest.Load()
	options.Container, options.Timestamps = c.name, true
	if !after.IsZero() {
		options.SinceTime = &metav1.Time{Time: after} // The API rounds this down to seconds.
	}
	stream, err := c.Client.Typed.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, &options).Stream(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	return c.readLines(stream, after, show)
}

// readLines skips the lines up to after, which have been read before.
func (c *container) readLines(log io.Reader, after time.Time, show bool) error {
	lines := bufio.NewReader(log)
	for {
		line, err := lines.ReadString('\n')
		atEnd := errors.Is(err, io.EOF)
		if err != nil && !atEnd {
			return err // The line is dropped, since a secret that was cut in two could not be masked.
		}
		if written, text, ok := parseLine(line); ok && written.After(after) {
			if written.After(c.last) {
				c.last = written
			}
			if show {
				c.Emit(event.LogLine{Source: c.prefix(), Line: text})
			}
		}
		if atEnd {
			return nil
		}
	}
}

// parseLine fails for a line with no timestamp, which is the kubelet's own remark that a log has been removed.
func parseLine(line string) (written time.Time, text string, ok bool) {
	stamp, text, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
	written, err := time.Parse(time.RFC3339Nano, stamp)
	return written, text, err == nil
}

func (c *container) prefix() string {
	if c.containers.Load() == 1 {
		return ""
	}
	return c.String()
}

package timeline

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/seatrial/seatrial/internal/api/event"
)

// A line over maxLineLength is replaced with its size, since a secret that was cut in two could not be masked.
const maxLineLength = 32 << 10

func (c *checker) followEvents(ctx context.Context) {
	events := c.run.Client.Typed.CoreV1().Events("")
	current, err := events.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return
	}
	source := &cache.ListWatch{WatchFuncWithContext: events.Watch}
	changes, err := watchtools.NewRetryWatcherWithContext(ctx, current.ResourceVersion, source)
	if err != nil {
		return
	}
	for change := range changes.ResultChan() {
		if e, isEvent := change.Object.(*corev1.Event); isEvent && change.Type != watch.Deleted {
			c.add(&c.entries, eventEntry(e, time.Now()))
		}
	}
}

// eventEntry takes the time of arrival, since an Event's own counts whole seconds.
func eventEntry(e *corev1.Event, arrived time.Time) event.TimelineEntry {
	object := e.InvolvedObject
	return event.TimelineEntry{
		Time: arrived, Kind: event.EventEntry, Namespace: object.Namespace,
		Object:  event.ObjectRef{Kind: object.Kind, Namespace: object.Namespace, Name: object.Name},
		Source:  cmp.Or(e.Source.Component, e.ReportingController),
		Message: fmt.Sprintf("%s %s: %s: %s", object.Kind, path.Join(object.Namespace, object.Name), e.Reason, e.Message),
		Warning: e.Type == corev1.EventTypeWarning,
	}
}

// followComponents follows the log of each container that a component's pod starts.
func (c *checker) followComponents(ctx context.Context) {
	followed := map[string]bool{}
	c.run.Client.EachPod(ctx, func(pod *corev1.Pod) {
		if !c.run.IsComponent(pod) {
			return
		}
		for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if status.State.Waiting == nil && !followed[status.ContainerID] {
				followed[status.ContainerID] = true
				go c.followLog(ctx, pod, status.Name)
			}
		}
	})
}

func (c *checker) followLog(ctx context.Context, pod *corev1.Pod, container string) {
	options := &corev1.PodLogOptions{Container: container, Follow: true, Timestamps: true, SinceTime: &metav1.Time{Time: c.since}}
	stream, err := c.run.Client.Typed.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).Stream(ctx)
	if err != nil {
		return
	}
	defer func() { _ = stream.Close() }()
	c.readLog(stream, pod.Name)
}

// readLog adds each complete line that starts with a timestamp.
func (c *checker) readLog(log io.Reader, pod string) {
	lines, kept := bufio.NewReader(log), c.newLog()
	for {
		line, err := lines.ReadString('\n')
		if err != nil {
			return
		}
		stamp, text, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		written, err := time.Parse(time.RFC3339Nano, stamp)
		if err != nil {
			continue
		}
		if len(text) > maxLineLength {
			text = fmt.Sprintf("(a line of %d bytes)", len(text))
		}
		c.add(kept, event.TimelineEntry{Time: written, Kind: event.LogEntry, Source: pod, Message: text})
	}
}

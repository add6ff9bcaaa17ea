// Package timeline gathers what happens during a run: events and the components'
// logs, beside the journal's writes.
package timeline

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/seatrial/seatrial/internal/api/annotation"
	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/journal"
	"github.com/seatrial/seatrial/internal/kube"
)

const (
	mostHappenings = 100_000
	// A longer line is left out whole: part of a secret would no longer be known for one.
	longestLine = 4 << 10
)

// Gatherer is safe for concurrent use.
type Gatherer struct {
	client *kube.Client
	since  time.Time
	mu     sync.Mutex
	seen   []event.TimelineEntry
	// followed has the ids of containers.
	followed sync.Map
}

// Gather goes on until ctx ends. What it may not read, it leaves out.
func Gather(ctx context.Context, client *kube.Client) *Gatherer {
	g := &Gatherer{client: client, since: time.Now()}
	go g.followEvents(ctx)
	go client.EachPod(ctx, func(pod *corev1.Pod) {
		if pod.Annotations[annotation.Revision] == "" {
			return
		}
		for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if status.State.Waiting != nil {
				continue
			}
			if _, known := g.followed.LoadOrStore(status.ContainerID, true); !known {
				go g.followLog(ctx, pod, status.Name)
			}
		}
	})
	return g
}

func (g *Gatherer) add(happening event.TimelineEntry) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.seen) < mostHappenings {
		g.seen = append(g.seen, happening)
	}
}

func (g *Gatherer) followEvents(ctx context.Context) {
	events := g.client.Typed.CoreV1().Events("")
	now, err := events.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return
	}
	changes, err := watchtools.NewRetryWatcherWithContext(ctx, now.ResourceVersion, &cache.ListWatch{WatchFuncWithContext: events.Watch})
	if err != nil {
		return
	}
	for change := range changes.ResultChan() {
		if e, isEvent := change.Object.(*corev1.Event); isEvent && change.Type != watch.Deleted {
			about := e.InvolvedObject
			g.add(event.TimelineEntry{
				Time: time.Now(), Kind: event.EventEntry, Namespace: about.Namespace, Source: cmp.Or(e.Source.Component, e.ReportingController), Warning: e.Type == corev1.EventTypeWarning,
				Message: fmt.Sprintf("%s %s: %s: %s", about.Kind, path.Join(about.Namespace, about.Name), e.Reason, e.Message),
			})
		}
	}
}

func (g *Gatherer) followLog(ctx context.Context, pod *corev1.Pod, container string) {
	options := &corev1.PodLogOptions{Container: container, Follow: true, Timestamps: true, SinceTime: &metav1.Time{Time: g.since}}
	stream, err := g.client.Typed.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).Stream(ctx)
	if err != nil {
		return
	}
	defer func() { _ = stream.Close() }()
	for lines := bufio.NewReader(stream); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return
		}
		stamp, text, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if len(text) > longestLine {
			text = fmt.Sprintf("(a line of %d bytes)", len(text))
		}
		if written, err := time.Parse(time.RFC3339Nano, stamp); err == nil {
			g.add(event.TimelineEntry{Time: written, Kind: event.LogEntry, Source: pod.Name, Message: text})
		}
	}
}

// With returns all that has happened, the writes among it, in order and masked.
func (g *Gatherer) With(writes []journal.Write, mask func(string) string) []event.TimelineEntry {
	g.mu.Lock()
	all := slices.Clone(g.seen)
	g.mu.Unlock()
	for _, write := range writes {
		if write.ByCluster() && !write.Real() {
			continue
		}
		happening := event.TimelineEntry{Time: write.Time, Kind: event.WriteEntry, Namespace: write.Namespace, Source: write.Writer(), Message: write.Verb + " " + write.Object(), System: write.ByCluster()}
		if write.Resource == "namespaces" {
			happening.Namespace = write.Name
		}
		for _, change := range write.Changes {
			happening.Changes = append(happening.Changes, event.Change{Path: mask(change.Path), Before: mask(change.Before), After: mask(change.After)})
		}
		all = append(all, happening)
	}
	for i := range all {
		all[i].Message = mask(all[i].Message)
	}
	slices.SortStableFunc(all, func(a, b event.TimelineEntry) int { return a.Time.Compare(b.Time) })
	return all
}

package logs

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/fakeapi"
)

func runningPod(name string) corev1.Pod {
	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	return corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: name, UID: types.UID(name)},
		Spec:       corev1.PodSpec{NodeName: "node", Containers: []corev1.Container{{Name: "main"}}},
		Status:     corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: "main", State: running}}},
	}
}

func TestPodsAreReadOneAfterAnother(t *testing.T) {
	pods := fakeapi.Static(map[string]any{"/api/v1/pods": fakeapi.List("Pod", runningPod("a"), runningPod("b"))})
	client := fakeapi.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		if path.Base(r.URL.Path) != "log" {
			pods(w, r)
			return
		}
		name := path.Base(path.Dir(r.URL.Path))
		_, _ = fmt.Fprintf(w, "2030-01-01T00:00:01Z %s one\r\nthe kubelet's remark\n2030-01-01T00:00:02Z %s two", name, name)
	})
	for name, c := range map[string]struct {
		owners   []string
		previous bool
		want     []event.Event
	}{
		"one": {[]string{"b"}, false, []event.Event{event.LogLine{Line: "b one"}, event.LogLine{Line: "b two"}}},
		"both": {[]string{"a", "b"}, false, []event.Event{
			event.LogLine{Source: "a/main", Line: "a one"}, event.LogLine{Source: "a/main", Line: "a two"},
			event.LogLine{Source: "b/main", Line: "b one"}, event.LogLine{Source: "b/main", Line: "b two"},
		}},
		"none":       {nil, false, []event.Event{event.Note{Text: "web has no pods"}}},
		"no restart": {[]string{"a"}, true, []event.Event{event.Note{Text: "no container of web has restarted"}}},
	} {
		var owners []corev1.ObjectReference
		for _, owner := range c.owners {
			owners = append(owners, corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: "ops", Name: owner})
		}
		var got []event.Event
		reader := Pods{
			Client: client, Options: Options{Tail: -1, Previous: c.previous}, Subject: "web",
			Emit:   func(e event.Event) { got = append(got, e) },
			Owners: func(context.Context) ([]corev1.ObjectReference, error) { return owners, nil },
		}
		if err := reader.Read(t.Context()); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v and %v, want %v", name, got, err, c.want)
		}
	}
}

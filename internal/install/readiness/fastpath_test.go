package readiness

import (
	"io"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/internal/fakeapi"
	"github.com/seatrial/seatrial/internal/install/lookup"
)

func TestAReplacedPodsGracePeriodIsShortened(t *testing.T) {
	const untouched = -1
	for name, c := range map[string]struct {
		fastPath    bool
		phase       corev1.PodPhase
		grace, want int64
	}{
		"running":       {true, corev1.PodRunning, 30, 2},
		"stopped":       {true, corev1.PodSucceeded, 30, 0},
		"already short": {true, corev1.PodRunning, 1, untouched},
		"stock waits":   {false, corev1.PodRunning, 30, untouched},
	} {
		deletions := make(chan metav1.DeleteOptions, 1)
		client := fakeapi.Serve(t, func(_ http.ResponseWriter, request *http.Request) {
			body, _ := io.ReadAll(request.Body)
			var options metav1.DeleteOptions
			if _, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, &options); err != nil {
				t.Error(err)
			}
			deletions <- options
		})
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "old", DeletionGracePeriodSeconds: &c.grace}}
		pod.Status.Phase = c.phase
		waiter := Waiter{Scope: lookup.Scope{Client: client}, FastPath: c.fastPath}
		waiter.shortenGracePeriod(t.Context(), pod)

		got := int64(untouched)
		if len(deletions) > 0 {
			got = *(<-deletions).GracePeriodSeconds
		}
		if got != c.want {
			t.Errorf("%s: the grace period is %d, want %d", name, got, c.want)
		}
	}
}

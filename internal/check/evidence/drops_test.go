package evidence

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/kube/diagnose"
)

func dropEvent(pod types.UID, reason, message string, second int64) corev1.Event {
	return corev1.Event{
		InvolvedObject: corev1.ObjectReference{UID: pod}, Reason: reason, Message: message, LastTimestamp: metav1.NewTime(at(second)),
	}
}

func TestAnOperatorsDropMustBeTiedToTheObject(t *testing.T) {
	operators := []*workload{{pods: []*corev1.Pod{{ObjectMeta: metav1.ObjectMeta{Namespace: "ops", UID: "operator"}}}}}
	for name, c := range map[string]struct {
		namespace, logged string
		second            int64
		want              string
	}{
		"to its namespace":          {namespace: "shop", second: 1, want: "to the database"},
		"before the test":           {namespace: "shop", second: -1},
		"to another namespace":      {namespace: "other", second: 1},
		"beside another error":      {namespace: "other", second: 1, logged: "the size is not supported"},
		"beside a logged time-out":  {namespace: "other", second: 1, logged: "dial tcp: i/o timeout", want: "to the outside"},
		"of a cluster-wide subject": {second: 1},
	} {
		q := newInquiry(t, nil)
		q.allEvents["other"] = nil
		q.allEvents["shop"] = []corev1.Event{dropEvent("database", diagnose.IncomingDropped, "to the database", c.second)}
		q.allEvents["ops"] = []corev1.Event{
			dropEvent("operator", diagnose.OutgoingDropped, "to the database", c.second),
			dropEvent("operator", diagnose.OutgoingDropped, "to the outside", c.second),
			dropEvent("operator", diagnose.IncomingDropped, "from a scraper", c.second),
			dropEvent("neighbour", diagnose.OutgoingDropped, "of another pod", c.second),
		}
		object := stored(t, "widgets.example.com", "kind: Widget")
		object.SetNamespace(c.namespace)
		if got := strings.Join(q.dropsOfOperators(t.Context(), operators, object, []string{c.logged}), ", "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

package operator

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/api/journal"
)

func TestOwns(t *testing.T) {
	long := strings.Repeat("n", 60)
	for _, c := range []struct {
		deployment, pod, name string
		want                  bool
	}{
		{"web", "web-5d4f8-aaaaa", "ops/web", true},
		{"web", "web-5d4f8-aaaaa", "ops/web-77c9b6", true},
		{"web", "web-5d4f8-aaaaa", "ops/web-77c9b6-x1y2z", true},
		{"web", "web-5d4f8-aaaaa", "shop/web-5d4f8-aaaaa", false},
		{"web", "web-5d4f8-aaaaa", "ops/web-hooks-5d4f8-aaaaa", false},
		{long, long[:58] + "aaaaa", "ops/" + long[:58] + "bbbbb", true},
		{"web", "own", "ops/foe", false},
	} {
		o := Operator{
			NamespacedName: types.NamespacedName{Namespace: "ops", Name: c.deployment},
			Pods:           []corev1.Pod{{ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: c.pod}}},
		}
		if got := o.ownsPod(c.name); got != c.want {
			t.Errorf("%s owns %s: got %v", c.deployment, c.name, got)
		}
	}
}

func TestIsTrigger(t *testing.T) {
	operators := Set{{NamespacedName: types.NamespacedName{Namespace: "ops", Name: "web"}, Reads: []string{"pods", "endpoints"}}}
	for name, c := range map[string]struct {
		write journal.Write
		want  bool
	}{
		"what it reads":    {journal.Write{Verb: journal.Create, Resource: "pods"}, true},
		"another resource": {journal.Write{Verb: journal.Create, Resource: "secrets"}, false},
		"no change":        {journal.Write{Verb: journal.Update, Resource: "pods"}, false},
		"its own write":    {journal.Write{Verb: journal.Create, Resource: "pods", Pod: "ops/web-5d4f8-aaaaa"}, false},
		"its own pod":      {journal.Write{Verb: journal.Delete, Resource: "pods", Namespace: "ops", Name: "web-5d4f8-aaaaa"}, false},
		"its endpoints":    {journal.Write{Verb: journal.Create, Resource: "endpoints", Namespace: "ops", User: "system:kcm"}, false},
		"a user's":         {journal.Write{Verb: journal.Create, Resource: "endpoints", Namespace: "ops", User: "alice"}, true},
	} {
		if got := operators.IsTrigger(c.write); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

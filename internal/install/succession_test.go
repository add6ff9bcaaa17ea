package install

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

func TestOnlyAWorkloadsOwnEarlierPodsAreOutdated(t *testing.T) {
	owner := newRef("apps/v1", "Deployment", "default", "web").object()
	_ = unstructured.SetNestedField(owner.Object, "new", "spec", "template", "metadata", "annotations", revisionAnnotation)
	pod := func(name, controller, revision string) corev1.Pod {
		return corev1.Pod{ObjectMeta: metav1.ObjectMeta{
			Name: name, Labels: map[string]string{"pod-template-hash": "abc"}, Annotations: map[string]string{revisionAnnotation: revision},
			OwnerReferences: []metav1.OwnerReference{{Name: controller, Controller: new(true)}},
		}}
	}
	var got []string
	for _, old := range outdated(owner, []corev1.Pod{
		pod("earlier", "web-abc", "old"), pod("current", "web-abc", "new"), pod("neighbour", "web-two-abc", "old"), pod("unmarked", "web-abc", ""), {},
	}) {
		got = append(got, old.Name)
	}
	if !slices.Equal(got, []string{"earlier"}) {
		t.Errorf("got %v", got)
	}
}

func TestEndpointsMustLeadToTheReadyPodsAlone(t *testing.T) {
	ready := corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: "ready"}, Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}}
	pods := []corev1.Pod{ready, {ObjectMeta: metav1.ObjectMeta{UID: "starting"}}}
	for name, c := range map[string]struct {
		serving map[types.UID]bool
		want    bool
	}{
		"in step":                {map[types.UID]bool{"ready": true}, true},
		"with one that starts":   {map[types.UID]bool{"ready": true, "starting": false}, true},
		"empty":                  {nil, false},
		"behind on readiness":    {map[types.UID]bool{"ready": false}, false},
		"with a pod that's gone": {map[types.UID]bool{"ready": true, "gone": true}, false},
	} {
		list := discoveryv1.EndpointSlice{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{discoveryv1.LabelManagedBy: "endpointslice-controller.k8s.io"}}}
		for uid, serving := range c.serving {
			list.Endpoints = append(list.Endpoints, discoveryv1.Endpoint{TargetRef: &corev1.ObjectReference{UID: uid}, Conditions: discoveryv1.EndpointConditions{Serving: &serving}})
		}
		if got := leadTo([]discoveryv1.EndpointSlice{list}, pods); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

package controller

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/examples/peerpods/api/v1alpha1"
)

func TestBySeniority(t *testing.T) {
	early, late := metav1.Unix(1, 0), metav1.Unix(2, 0)
	var configs []v1alpha1.PeerPodConfig
	for _, metadata := range []metav1.ObjectMeta{
		{Name: "copy", CreationTimestamp: late, Finalizers: []string{finalizer}},
		{Name: "b", CreationTimestamp: early},
		{Name: "a", CreationTimestamp: early},
		{Name: "withdrawing", CreationTimestamp: early, DeletionTimestamp: &late, Finalizers: []string{finalizer}},
		{Name: "withdrawn", DeletionTimestamp: &late, Finalizers: []string{"example.com/other"}},
	} {
		configs = append(configs, v1alpha1.PeerPodConfig{ObjectMeta: metadata})
	}
	var got []string
	for _, config := range bySeniority(configs) {
		got = append(got, config.Name)
	}
	if want := []string{"withdrawing", "a", "b", "copy"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

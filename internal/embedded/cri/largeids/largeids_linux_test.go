package largeids

import (
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const large = 1000650000

func ordinaryTable() *Table { return newTable(func(id int) bool { return id <= 65536 }) }

func values(pod *corev1.Pod) []int64 {
	var ids []int64
	for _, id := range idsIn(pod) {
		ids = append(ids, *id)
	}
	return ids
}

func TestEditReplacesOnlyLargeIDsAndOnlyInACopy(t *testing.T) {
	id := func(value int64) *int64 { return &value }
	as := func(user int64) *corev1.SecurityContext { return &corev1.SecurityContext{RunAsUser: &user} }
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: "large"}, Spec: corev1.PodSpec{
		SecurityContext: &corev1.PodSecurityContext{
			RunAsUser: id(large), RunAsGroup: id(0), FSGroup: id(large), SupplementalGroups: []int64{5, large + 1},
		},
		InitContainers: []corev1.Container{{SecurityContext: as(large + 2)}},
		Containers:     []corev1.Container{{}, {SecurityContext: as(65536)}},
		EphemeralContainers: []corev1.EphemeralContainer{
			{EphemeralContainerCommon: corev1.EphemeralContainerCommon{SecurityContext: as(large)}},
		},
	}}
	plain, table := &corev1.Pod{}, ordinaryTable()
	for range 2 {
		edited := table.Edit([]*corev1.Pod{plain, pod})
		if edited[0] != plain {
			t.Error("a pod without large ids was copied")
		}
		if got, want := values(edited[1]), []int64{61184, 0, 61184, 5, 61185, 61186, 65536, 61184}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		if got, want := table.Originals("large"), map[int]int{61184: large, 61185: large + 1, 61186: large + 2}; !maps.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	table.Edit(nil)
	if got := table.Originals("large"); len(got) > 0 || table.StandIn(large+1) != 61185 {
		t.Errorf("after the pod is gone, it has %v, and its group has the stand-in %d", got, table.StandIn(large+1))
	}
}

func TestStandInsAreReusedButNotWhileInUse(t *testing.T) {
	table := ordinaryTable()
	kept := table.StandIn(large)
	for i := 1; i < standInCount+100; i++ {
		if got := table.StandIn(large + i); got == kept || got < firstStandIn || got >= firstStandIn+standInCount {
			t.Fatalf("id %d got %d", i, got)
		}
		if got := table.StandIn(large); got != kept {
			t.Fatalf("after %d others, %d became %d", i, kept, got)
		}
	}
}

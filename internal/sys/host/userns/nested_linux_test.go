package userns

import (
	"slices"
	"syscall"
	"testing"

	"pgregory.net/rapid"
)

func TestHas(t *testing.T) {
	ids := Mapping{users: parseRanges("0 1000 1\n 1 100000 65536\n"), groups: parseRanges("0 100000 65536")}
	for id, want := range map[int]bool{0: true, 1: true, 65535: true, 65536: false, 1000650000: false} {
		if got := ids.Has(id); got != want {
			t.Errorf("%d: got %t", id, got)
		}
	}
}

func TestRenameShowsEachIDOnceAndCrossesNoRangeOfTheParent(t *testing.T) {
	const size = 20
	parent := []syscall.SysProcIDMap{{Size: 1}, {ContainerID: 1, Size: size - 1}}
	rapid.Check(t, func(t *rapid.T) {
		names := map[int]int{}
		for i, id := range rapid.SliceOfDistinct(rapid.IntRange(0, size-1), rapid.ID).Draw(t, "renamed") {
			names[id] = 1000650000 + i
		}
		seenAs := make([][]int, size)
		for _, ids := range rename(parent, names) {
			if ids.Size < 1 || ids.HostID == 0 && ids.Size > 1 {
				t.Fatalf("the kernel refuses %+v", ids)
			}
			for i := range ids.Size {
				seenAs[ids.HostID+i] = append(seenAs[ids.HostID+i], ids.ContainerID+i)
			}
		}
		for id, got := range seenAs {
			want, renamed := names[id]
			if !renamed {
				want = id
			}
			if !slices.Equal(got, []int{want}) {
				t.Fatalf("%d is seen as %v, want %d", id, got, want)
			}
		}
	})
}

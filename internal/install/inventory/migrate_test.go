package inventory

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/install/installtest"
	"github.com/seatrial/seatrial/internal/install/manifest"
)

var laptop = ID{Project: "owner", Machine: "laptop"}

func openWithSiblings(t *testing.T, fake *installtest.FakeCluster, id ID) *Record {
	t.Helper()
	record, err := Open(t.Context(), fake.Client, id)
	check(t, err)
	check(t, record.ReadSiblings(t.Context()))
	return record
}

func TestAReleasedRecordIsTakenOverWhole(t *testing.T) {
	fake := clusterWithRecord(t, releasedRecord(t))
	released := openWithSiblings(t, fake, ID{Project: "owner"})
	stored := manifest.Of(fake.Get(recordRef))
	check(t, openWithSiblings(t, fake, laptop).TakeOverUnnamed(t.Context(), func(*Record) bool { return true }))

	// Had the command been killed between its two writes, the old record would still be there.
	fake.Put(stored)
	check(t, openWithSiblings(t, fake, laptop).TakeOverUnnamed(t.Context(), func(*Record) bool { return false }))

	migrated := openWithSiblings(t, fake, laptop)
	if diff := cmp.Diff(released.entries, migrated.entries); diff != "" {
		t.Errorf("the entries (-released +migrated):\n%s", diff)
	}
	if migrated.FieldManager() != "owner" || fake.Get(recordRef) != nil {
		t.Errorf("the field manager is %q, and the old record is %v", migrated.FieldManager(), fake.Get(recordRef))
	}
}

func TestAnotherMachinesReleasedRecordStays(t *testing.T) {
	fake := clusterWithRecord(t, releasedRecord(t))
	record := openWithSiblings(t, fake, laptop)
	check(t, record.TakeOverUnnamed(t.Context(), func(*Record) bool { return false }))
	if !record.IsEmpty() || len(record.Siblings()) != 1 || fake.Get(recordRef) == nil {
		t.Errorf("the record has %v, and its siblings are %v", record.entries, record.Siblings())
	}
}

func TestAnIDIsReadFromItsName(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		part := rapid.StringMatching(`[0-9a-f]{1,16}`)
		id := ID{Project: "seatrial-" + part.Draw(t, "project")}
		if rapid.Bool().Draw(t, "has a machine") {
			id.Machine = part.Draw(t, "machine")
			id.Run = rapid.StringMatching(`[0-9]{0,10}`).Draw(t, "run")
		}
		if got, ok := ParseID(id.Project, id.String()); !ok || got != id {
			t.Errorf("%q is read as %+v, %t", id, got, ok)
		}
		if _, ok := ParseID(id.Project+"0", id.String()); ok {
			t.Errorf("%q is taken for another project's", id)
		}
	})
}

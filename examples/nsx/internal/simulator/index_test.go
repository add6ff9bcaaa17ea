package simulator

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestSearchLags(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // In here, time is simulated.
		s := New(Login{})
		wantAfter := func(wait time.Duration, unmarked, marked int) {
			t.Helper()
			time.Sleep(wait)
			s.index.catchUp(time.Now())
			gotMarked := len(list(s.index.objects, func(o *Object) bool { return o.MarkedForDelete }))
			if got := len(s.index.objects) - gotMarked; got != unmarked || gotMarked != marked {
				t.Fatalf("the search has %d objects and %d that are marked for delete, want %d and %d", got, gotMarked, unmarked, marked)
			}
		}
		s.Plant("a", nil)
		wantAfter(searchLag-time.Nanosecond, 0, 0)
		wantAfter(time.Nanosecond, 3, 0)

		s.FreezeSearch("a")
		s.Erase("a")
		s.Plant("b", nil)
		wantAfter(time.Hour, 6, 0)

		s.Erase("b")
		s.RefreshSearch("a")
		wantAfter(0, 3, 1)
		s.Plant("a", nil)
		wantAfter(searchLag, 3, 1)
	})
}

//go:build !quick

package lease

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/clustertest"
)

func TestMain(m *testing.M) { clustertest.Main(m) }

// newLocker returns a Locker whose Leases last too long to expire in a test, and a name for them.
func newLocker(t *testing.T, holder string) (Locker, string) {
	return Locker{
		Leases:   clustertest.Shared(t).Client.Typed.CoordinationV1().Leases(metav1.NamespaceSystem),
		Holder:   holder,
		Host:     holder + "-host",
		HasEnded: func(string) bool { return false },
	}, strings.ToLower(t.Name())
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCommandsTakeTurns(t *testing.T) {
	t.Parallel()
	locker, name := newLocker(t, "any")
	var inside atomic.Int32
	var all sync.WaitGroup
	for range 6 {
		all.Go(func() {
			held, release, err := locker.Acquire(t.Context(), name, func(string) {})
			if err != nil {
				t.Error(err)
				return
			}
			defer release()
			if inside.Add(1) != 1 {
				t.Error("two hold the Lease at once")
			}
			defer inside.Add(-1)
			if _, err := locker.Leases.Get(held, name, metav1.GetOptions{}); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if _, err := locker.Leases.Get(t.Context(), name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		t.Errorf("the Lease is left behind: %v", err)
	}
}

func TestALeaseThatIsRenewedIsHeld(t *testing.T) {
	t.Parallel()
	first, name := newLocker(t, "first")
	first.Duration = 3 * time.Second
	second, _ := newLocker(t, "second")
	_, release, err := first.Acquire(t.Context(), name, nil)
	check(t, err)
	defer release()
	var awaited string
	held, err := second.IsHeld(t.Context(), name, func(host string) { awaited = host })
	if err != nil || !held || awaited != "first-host" {
		t.Errorf("held: %t, by %q, error: %v", held, awaited, err)
	}
}

func TestAnAbandonedLeaseIsTaken(t *testing.T) {
	t.Parallel()
	killed, name := newLocker(t, "killed")
	expiring, _ := newLocker(t, "expiring")
	expiring.Duration = 100 * time.Millisecond
	knowing, _ := newLocker(t, "knowing")
	knowing.HasEnded = func(holder string) bool { return holder == "killed" }
	for _, next := range []Locker{expiring, knowing} {
		name := name + "-" + next.Holder
		_, err := killed.Leases.Create(t.Context(), killed.newLease(name), metav1.CreateOptions{})
		check(t, err)
		waited := false
		_, release, err := next.Acquire(t.Context(), name, func(string) { waited = true })
		check(t, err)
		release()
		if waited != (next.Holder == "expiring") {
			t.Errorf("%s waited: %t", next.Holder, waited)
		}
	}
}

func TestAHolderLearnsThatItsLeaseWasTaken(t *testing.T) {
	t.Parallel()
	first, name := newLocker(t, "first")
	first.Duration = 3 * time.Second
	second, _ := newLocker(t, "second")
	second.HasEnded = func(string) bool { return true }
	held, releaseFirst, err := first.Acquire(t.Context(), name, nil)
	check(t, err)
	_, releaseSecond, err := second.Acquire(t.Context(), name, func(string) {})
	check(t, err)
	defer releaseSecond()
	<-held.Done()
	if cause := context.Cause(held); !errors.Is(cause, ErrLost) {
		t.Errorf("the context ended with %v", cause)
	}
	releaseFirst()
	if lease, err := second.Leases.Get(t.Context(), name, metav1.GetOptions{}); err != nil || *lease.Spec.HolderIdentity != "second" {
		t.Errorf("the first holder has removed the second's Lease: %v", err)
	}
}

package journal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/seatrial/seatrial/internal/kube"
)

const (
	fetchEvery = 500 * time.Millisecond
	// mostWrites bounds what a hot loop in a long run can take.
	mostWrites = 200_000
)

// ErrAbsent is for a cluster that keeps no journal.
var ErrAbsent = errors.New("this cluster keeps no journal of its requests; an older seatrial started it, so run `seatrial down` first")

// Recorder keeps the writes of one run. It is safe for concurrent use.
type Recorder struct {
	client *kube.Client
	mu     sync.Mutex
	next   int
	writes []Write
	gaps   int
}

// Record follows the cluster's journal from now until ctx ends.
func Record(ctx context.Context, client *kube.Client) (*Recorder, error) {
	r := &Recorder{client: client, next: -1}
	if _, err := r.Sync(ctx, ""); err != nil {
		return nil, err
	}
	go func() {
		for tick := time.Tick(fetchEvery); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
				_, _ = r.Sync(ctx, "") // a later page says if anything was lost
			}
		}
	}()
	return r, nil
}

// Sync takes in every write that has been answered, and returns the page with what Path's "with" asks for.
func (r *Recorder) Sync(ctx context.Context, with string) (page Page, err error) {
	if r.client == nil {
		return page, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	body, err := r.client.Typed.Discovery().RESTClient().Get().AbsPath(Path).Param("after", strconv.Itoa(r.next)).Param("with", with).Do(ctx).Raw()
	if apierrors.IsNotFound(err) {
		return page, ErrAbsent
	} else if err == nil {
		err = json.Unmarshal(body, &page)
	}
	if err != nil {
		return page, fmt.Errorf("cannot read the cluster's journal: %w", err)
	}
	if r.next = page.Next; page.Gap {
		r.gaps++
	}
	r.add(page.Writes...)
	return page, nil
}

func (r *Recorder) add(writes ...Write) {
	if len(r.writes) >= mostWrites && len(writes) > 0 {
		r.gaps++
		return
	}
	r.writes = append(r.writes, writes...)
}

// Writes returns all so far, in order, and how often some were lost.
func (r *Recorder) Writes() (writes []Write, gaps int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clip(r.writes), r.gaps
}

// Package recorder keeps the writes that a cluster's API server handles during a run.
// It reads them from the embedded API server's journal, or on any other cluster
// infers them from watches.
package recorder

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

	"github.com/seatrial/seatrial/internal/api/journal"
	"github.com/seatrial/seatrial/internal/kube"
)

const (
	fetchInterval = 500 * time.Millisecond
	// These bound the memory that a hot loop in a long run can take.
	maxWrites = 200_000
	maxBytes  = 64 << 20
)

// ErrNoJournal is returned for a cluster that does not serve a journal.
var ErrNoJournal = errors.New("this cluster keeps no journal of its requests; an older seatrial started it, so run `seatrial down` first")

// Recorder keeps the writes of one run. It is safe for concurrent use. The zero value records nothing.
type Recorder struct {
	// client is nil unless the writes come from a journal.
	client *kube.Client

	mu     sync.Mutex
	next   int
	writes []journal.Write
	bytes  int64
	// fetched is when the last request for the journal that succeeded was sent.
	fetched time.Time
	gaps    []Gap
	// losses counts every loss, where gaps joins those that follow each other.
	losses int
	// outages has, for each source that cannot be read now, when it last could.
	outages map[string]time.Time
}

// Record follows the cluster's journal from now until ctx ends.
func Record(ctx context.Context, client *kube.Client) (*Recorder, error) {
	r := &Recorder{client: client, next: -1}
	if err := r.Sync(ctx); err != nil {
		return nil, err
	}
	go r.follow(ctx)
	return r, nil
}

func (r *Recorder) follow(ctx context.Context) {
	ticker := time.NewTicker(fetchInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			_ = r.Sync(ctx) // A later page says if anything was lost.
		}
	}
}

// Sync records every write that the API server has answered so far.
func (r *Recorder) Sync(ctx context.Context) error {
	_, err := r.fetch(ctx, "")
	return err
}

// PodActivity is like Sync, and also returns each pod's activity by NAMESPACE/NAME.
func (r *Recorder) PodActivity(ctx context.Context) (map[string]journal.Activity, error) {
	page, err := r.fetch(ctx, journal.WithPods)
	return page.Pods, err
}

// PodActivity returns each pod's activity by NAMESPACE/NAME, for a caller that has no use for the writes.
func PodActivity(ctx context.Context, client *kube.Client) (map[string]journal.Activity, error) {
	page, err := (&Recorder{client: client, next: -1}).requestPage(ctx, journal.WithPods)
	return page.Pods, err
}

// Permissions is like Sync, and also returns those that have been used or denied since the cluster started.
func (r *Recorder) Permissions(ctx context.Context) ([]journal.Usage, error) {
	page, err := r.fetch(ctx, journal.WithPermissions)
	return page.Permissions, err
}

func (r *Recorder) fetch(ctx context.Context, with string) (journal.Page, error) {
	if r.client == nil {
		return journal.Page{}, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	sent := time.Now()
	page, err := r.requestPage(ctx, with)
	if err != nil {
		if ctx.Err() == nil {
			r.beginOutage(journal.Path, r.fetched)
		}
		return journal.Page{}, err
	}
	// The server keeps writes for a while, so an outage has lost some only if the page says so.
	reason := FellBehind
	if r.endOutage(journal.Path) {
		reason = Disconnected
	}
	if page.Gap {
		gap := Gap{From: r.fetched, To: time.Now(), Reason: reason}
		if len(page.Writes) > 0 && page.Writes[0].Time.After(gap.From) {
			gap.To = page.Writes[0].Time
		}
		r.addGap(gap)
	}
	r.next, r.fetched = page.Next, sent
	r.add(page.Writes...)
	return page, nil
}

func (r *Recorder) requestPage(ctx context.Context, with string) (journal.Page, error) {
	request := r.client.Typed.Discovery().RESTClient().Get().AbsPath(journal.Path)
	body, err := request.Param("after", strconv.Itoa(r.next)).Param("with", with).Do(ctx).Raw()
	if apierrors.IsNotFound(err) {
		return journal.Page{}, ErrNoJournal
	}
	if err != nil {
		return journal.Page{}, fmt.Errorf("cannot read the cluster's journal: %w", err)
	}
	var page journal.Page
	if err := json.Unmarshal(body, &page); err != nil {
		return journal.Page{}, fmt.Errorf("cannot read the cluster's journal: %w", err)
	}
	return page, nil
}

// add must be called with the lock held.
func (r *Recorder) add(writes ...journal.Write) {
	if (len(r.writes) >= maxWrites || r.bytes >= maxBytes) && len(writes) > 0 {
		r.addGap(Gap{From: writes[0].Time, To: writes[len(writes)-1].Time, Reason: Full})
		return
	}
	r.writes = append(r.writes, writes...)
	for _, write := range writes {
		r.bytes += write.Bytes()
	}
}

// Writes returns all that have been recorded, in order.
func (r *Recorder) Writes() []journal.Write {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clip(r.writes)
}

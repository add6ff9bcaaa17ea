package limits

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/server/v3/etcdserver"
	"go.etcd.io/etcd/server/v3/storage/mvcc"
	"k8s.io/klog/v2"

	"github.com/seatrial/seatrial/internal/embedded/idle"
)

// tidyInterval is the least time between two rounds of BoundEtcd.
const tidyInterval = 50 * time.Millisecond

// BoundEtcd compacts etcd to the budget and keeps its files small, until ctx ends. That etcd can never be restarted.
func (l *Limiter) BoundEtcd(ctx context.Context, server *etcdserver.EtcdServer) {
	keeper := etcdKeeper{server: server, worthwhile: l.budget.History / 16}
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.written:
		case <-time.After(expiryInterval):
		}
		l.mu.Lock()
		horizon, forgotten := l.etcd.horizon, l.etcd.forgotten
		l.mu.Unlock()
		// The next round tries again.
		if err := errors.Join(keeper.compact(ctx, horizon, forgotten), keeper.defragment(), dropOldLogs(server.Cfg.WALDir())); err != nil {
			klog.ErrorS(err, "Cannot free etcd's memory")
		}
		time.Sleep(tidyInterval)
	}
}

type etcdKeeper struct {
	server *etcdserver.EtcdServer
	// worthwhile is the least number of bytes for which a busy etcd is disturbed.
	worthwhile int64
	// compacted is the size of all history that has been compacted.
	compacted      int64
	lastCompaction time.Time
}

// compact goes past the API server, whose own compaction would also expire the watch caches' snapshots.
func (k *etcdKeeper) compact(ctx context.Context, revision uint64, forgotten int64) error {
	if forgotten == k.compacted || forgotten-k.compacted < k.worthwhile && time.Since(k.lastCompaction) < expiryInterval/2 {
		return nil
	}
	_, err := k.server.Compact(ctx, &etcdserverpb.CompactionRequest{Revision: int64(revision), Physical: true})
	if err != nil && !errors.Is(err, mvcc.ErrCompacted) {
		return err
	}
	idle.NoteGarbage(forgotten - k.compacted)
	k.compacted, k.lastCompaction = forgotten, time.Now()
	return nil
}

// defragment shrinks the database's file. That stops all requests for a moment, so it waits until the free pages are not being reused.
func (k *etcdKeeper) defragment() error {
	size, used := k.server.Backend().Size(), k.server.Backend().SizeInUse()
	if size-used < max(used, 2*k.worthwhile) || time.Since(k.lastCompaction) < expiryInterval {
		return nil
	}
	return k.server.Defragment()
}

// dropOldLogs removes all of the write-ahead log but the file being written. etcd would do so only every 30 s.
func dropOldLogs(dir string) error {
	files, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	var previous string
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".wal" {
			continue
		}
		if previous != "" {
			// etcd holds the file open until its next snapshot, so removing it would free nothing yet.
			if err := errors.Join(os.Truncate(previous, 0), os.Remove(previous)); err != nil {
				return err
			}
		}
		previous = filepath.Join(dir, file.Name())
	}
	return nil
}

package apiserver

import (
	"context"
	"net/url"
	"path/filepath"

	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/storage/wal"
)

// etcd allocates two files of this size in advance. Its default is 64 MB.
const walSegmentBytes = 4 << 20

func etcdURL(dir string) *url.URL {
	return &url.URL{Scheme: "unix", Path: filepath.Join(dir, "etcd.sock")}
}

// StartEtcd starts the server's etcd, which does not outlast a crash, and bounds it until ctx ends. It
// returns once etcd listens, so that the election runs while the API server is being put together.
func (s *Server) StartEtcd(ctx context.Context) (*embed.Etcd, error) {
	dir := s.options.Dir
	clients := []url.URL{*etcdURL(dir)}
	config := embed.NewConfig()
	config.Dir = filepath.Join(dir, "etcd")
	config.ListenClientUrls, config.AdvertiseClientUrls = clients, clients
	config.ListenPeerUrls = nil
	config.LogLevel = "error"
	config.EnableGRPCGateway = false
	config.UnsafeNoFsync = true
	// A longer tick delays the election, and a shorter one keeps an idle cluster busy.
	config.TickMs, config.ElectionMs = 50, 250
	// No other member needs the latest writes to catch up. A snapshot closes the log's old files, which the limiter removes.
	config.SnapshotCatchUpEntries, config.SnapshotCount, config.MaxWalFiles = 1, 1000, 0
	wal.SegmentSizeBytes = walSegmentBytes
	etcd, err := embed.StartEtcd(config)
	if err != nil {
		return nil, err
	}
	go s.limiter.BoundEtcd(ctx, etcd.Server)
	return etcd, nil
}

package apiserver

import (
	"net/url"
	"path/filepath"

	"go.etcd.io/etcd/server/v3/embed"
)

func etcdURL(dir string) *url.URL {
	return &url.URL{Scheme: "unix", Path: filepath.Join(dir, "etcd.sock")}
}

// StartEtcd starts an etcd whose data and socket are in dir, and which does not outlast a crash. It
// returns once etcd listens, so that the election runs while the API server is being put together.
func StartEtcd(dir string) (*embed.Etcd, error) {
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
	return embed.StartEtcd(config)
}

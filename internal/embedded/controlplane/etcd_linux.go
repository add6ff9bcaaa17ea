package controlplane

import (
	"net/url"

	"go.etcd.io/etcd/server/v3/embed"
)

// Only the control plane's own root filesystem has this socket.
const etcdURL = "unix://" + dataDir + "/etcd.sock"

// startEtcd returns once it listens. Its election runs while the API server is put together.
func (c *cluster) startEtcd() error {
	clients, err := url.Parse(etcdURL)
	if err != nil {
		return err
	}
	config := embed.NewConfig()
	config.Dir = dataDir + "/etcd"
	config.ListenClientUrls, config.AdvertiseClientUrls = []url.URL{*clients}, []url.URL{*clients}
	config.ListenPeerUrls = nil
	config.LogLevel = "error"
	config.EnableGRPCGateway = false
	// The data is in memory and dies with the cluster.
	config.UnsafeNoFsync = true
	// A longer tick delays the election, and a shorter one keeps an idle cluster busy.
	config.TickMs, config.ElectionMs = 50, 250
	server, err := embed.StartEtcd(config)
	if err != nil {
		return err
	}
	c.run("etcd", func() error { return <-server.Err() })
	return nil
}

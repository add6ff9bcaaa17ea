package controlplane

import (
	"context"
	"net/url"

	"go.etcd.io/etcd/server/v3/embed"
)

// Only the control plane's own network namespace can reach this address.
const etcdURL = "http://127.0.0.1:2379"

func (c *cluster) startEtcd(ctx context.Context) error {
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
	// The data is in memory and dies with the cluster, and a lone member has
	// no one to wait for in an election.
	config.UnsafeNoFsync = true
	config.TickMs, config.ElectionMs = 2, 10
	server, err := embed.StartEtcd(config)
	if err != nil {
		return err
	}
	c.run("etcd", func() error { return <-server.Err() })
	select {
	case <-server.Server.ReadyNotify():
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

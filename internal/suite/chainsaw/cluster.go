package chainsaw

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

// cluster is a cluster as one user sees it.
type cluster struct {
	*kube.Client
	// admin cleans up. It is the Client itself on a cluster other than seatrial's.
	admin *kube.Client
	// env is what its scripts get, if it is one of the project's users.
	env []string
}

func (s scope) on(chosen *cluster) scope {
	s.cluster = chosen
	// For Chainsaw's x_k8s functions. It makes no request until it is used, and
	// fails only on a configuration that has already given us a client.
	lookups, _ := client.New(chosen.REST, client.Options{HTTPClient: chosen.HTTP})
	return s.bind("client", lookups).bind("config", chosen.REST)
}

func (s scope) asAdmin() scope {
	if s.cluster.Client == s.cluster.admin {
		return s
	}
	return s.on(&cluster{Client: s.cluster.admin, admin: s.cluster.admin})
}

// clusterCache keeps one connection for each content of a kubeconfig, which a
// script may write or change during the run.
type clusterCache struct {
	mu     sync.Mutex
	opened map[clusterKey]*cluster
}

type clusterKey struct{ path, context, content string }

// asUser returns the target's cluster as one of its users, or with no name as the administrator.
func asUser(target suite.Target, name string) *cluster {
	user := target.Users[name]
	return &cluster{Client: cmp.Or(user.Client, target.Client), admin: target.Client, env: user.Env}
}

// open resolves the value of a "cluster" key: one of the test's clusters or, failing
// that, one of the project's users.
func (c *clusterCache) open(name string, known map[string]spec.Cluster, target suite.Target) (*cluster, error) {
	named, found := known[name]
	_, isUser := target.Users[name]
	switch {
	case name == "":
		return asUser(target, target.As), nil
	case !found && isUser:
		return asUser(target, name), nil
	case !found:
		advice := cmp.Or(input.Suggest(name, slices.Sorted(maps.Keys(known))), `; add it under "clusters"`)
		if len(target.Users) > 0 {
			advice += "\nnor is a user; the users are: " + strings.Join(slices.Sorted(maps.Keys(target.Users)), ", ")
		}
		return nil, fmt.Errorf("no cluster is named %q%s", name, advice)
	}
	return c.connect(name, named, target)
}

func (c *clusterCache) connect(name string, named spec.Cluster, target suite.Target) (*cluster, error) {
	path := spec.ResolvePath(named.Dir, named.Kubeconfig)
	content, _ := os.ReadFile(path) // kube.Open reports a file that cannot be read.
	key := clusterKey{path: path, context: named.Context, content: string(content)}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.opened[key] != nil {
		return c.opened[key], nil
	}
	connection, err := kube.Open(path, named.Context)
	if err != nil {
		return nil, fmt.Errorf("the cluster %q: %w", name, err)
	}
	opened := &cluster{Client: connection, admin: connection}
	if connection.REST.Host == target.Client.REST.Host {
		opened.admin = target.Client
	}
	if c.opened == nil {
		c.opened = map[clusterKey]*cluster{}
	}
	c.opened[key] = opened
	return opened, nil
}

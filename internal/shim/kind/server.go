package kind

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/shim"
)

// Observer is called with a cluster before the command can use it. The function that it returns is called before the cluster stops.
type Observer func(*Cluster) (finish func(), err error)

// Cluster is one that kind has created.
type Cluster struct {
	Name        string
	Environment *environment.Environment
	Project     *project.Project

	finish func()
	mu     sync.Mutex
	loaded imageset.Set
}

// HasLoaded reports whether a pod's image is one that kind has loaded.
func (c *Cluster) HasLoaded(image string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, found := c.loaded.Match(image)
	return found
}

func (c *Cluster) describe() description {
	saved := c.Environment.State()
	d := description{
		Name: c.Name, Kubernetes: saved.Kubernetes, Components: saved.ComponentNames(),
		Kubeconfig: saved.Kubeconfig, LogFile: c.Environment.Cluster().LogFile(),
	}
	for _, node := range saved.Cluster.Settings {
		d.Nodes = append(d.Nodes, node.Hostname)
	}
	return d
}

func (c *Cluster) stop(ctx context.Context) {
	if c.finish != nil {
		c.finish()
	}
	_ = c.Environment.Close(ctx) // Close fails only for an environment that is to stay up.
}

// Server keeps the clusters of one command, and answers its kind.
type Server struct {
	// own is the environment that the command was given.
	own     *environment.Environment
	session shim.Session
	observe Observer
	http    *http.Server

	// mu is held for the whole of a request.
	mu       sync.Mutex
	clusters map[string]*Cluster
	// deleted is the cluster that was deleted last. With an Observer it runs on, since
	// scripts delete their cluster as they fail, and the evidence is saved after that.
	deleted            *Cluster
	hasCreated, closed bool
}

// Serve answers the session's kind until Close, even after an interrupt, when the command may still clean up.
func Serve(own *environment.Environment, session shim.Session, observe Observer) (*Server, error) {
	listener, err := control.Listen(session.Dir, socket)
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	s := &Server{own: own, session: session, observe: observe, http: &http.Server{Handler: mux}, clusters: map[string]*Cluster{}}
	createRoute.handle(mux, s.create)
	listRoute.handle(mux, s.list)
	deleteRoute.handle(mux, s.delete)
	loadRoute.handle(mux, s.load)
	go func() { _ = s.http.Serve(listener) }() // It ends with Close.
	return s, nil
}

// Close cuts short the requests that are under way, and stops every cluster.
func (s *Server) Close() {
	_ = s.http.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.stopDeleted(context.Background())
	for _, name := range slices.Sorted(maps.Keys(s.clusters)) {
		s.clusters[name].stop(context.Background())
	}
	clear(s.clusters)
}

func (s *Server) stopDeleted(ctx context.Context) {
	if s.deleted != nil {
		s.deleted.stop(ctx)
		s.deleted = nil
	}
}

func (s *Server) create(ctx context.Context, wanted layout) (description, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return description{}, errors.New("the command has ended")
	}
	if s.clusters[wanted.Name] != nil {
		// Scripts look for kind's own words.
		return description{}, fmt.Errorf("node(s) already exist for a cluster with the name %q", wanted.Name)
	}
	p, err := projectFor(s.session, wanted)
	if err != nil {
		return description{}, err
	}
	s.stopDeleted(ctx)
	e, err := s.own.StartAnother(ctx, p)
	if err != nil {
		return description{}, err
	}
	c := &Cluster{Name: wanted.Name, Environment: e, Project: p}
	if s.observe != nil {
		if c.finish, err = s.observe(c); err != nil {
			c.stop(ctx)
			return description{}, err
		}
	}
	s.clusters[c.Name], s.hasCreated = c, true
	return c.describe(), nil
}

func (s *Server) list(context.Context, struct{}) ([]description, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []description
	for _, name := range slices.Sorted(maps.Keys(s.clusters)) {
		all = append(all, s.clusters[name].describe())
	}
	return all, nil
}

func (s *Server) delete(ctx context.Context, name string) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.clusters[name]
	if c == nil {
		return false, nil
	}
	delete(s.clusters, name)
	s.stopDeleted(ctx)
	s.deleted = c
	if s.observe == nil {
		s.stopDeleted(ctx)
	}
	return true, nil
}

func (s *Server) load(ctx context.Context, request load) (struct{}, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.findBuilds(request.Images); err != nil {
		return struct{}{}, err
	}
	c := s.clusters[request.Cluster]
	if c != nil {
		return struct{}{}, c.load(ctx, request)
	}
	if s.hasCreated {
		return struct{}{}, unknownCluster(request.Cluster, slices.Sorted(maps.Keys(s.clusters)))
	}
	// The command expects that a cluster was made for it, and its kubeconfig leads to this one.
	if err := s.own.AddImages(ctx, request.Images); err != nil {
		return struct{}{}, fmt.Errorf("%w; run `kind create cluster` first, for a cluster of the command's own", err)
	}
	return struct{}{}, nil
}

// findBuilds completes the images that docker does not have with those that seatrial has built for the project.
func (s *Server) findBuilds(images imageset.Set) error {
	for i, image := range images {
		if image.ID != "" {
			continue
		}
		built, found := s.own.State().Images.Match(image.Name)
		switch {
		case found:
			images[i].ID = built.ID
		case s.session.Has(config.DockerShim):
			return fmt.Errorf("image %q not present locally; build or pull it first", image.Name)
		default:
			return fmt.Errorf("image %q not present locally: seatrial's kind asks no engine; "+
				"add docker to the shims, or use `kind load image-archive`", image.Name)
		}
	}
	return nil
}

// load gives the images to every node, since the nodes share one store.
func (c *Cluster) load(ctx context.Context, request load) error {
	nodes := c.describe().Nodes
	for _, node := range request.Nodes {
		if !slices.Contains(nodes, node) {
			return fmt.Errorf("unknown node %q; there are %s", node, strings.Join(nodes, ", "))
		}
	}
	if err := c.Environment.AddImages(ctx, request.Images); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.loaded = c.loaded.With(request.Images)
	return nil
}

func unknownCluster(name string, known []string) error {
	if len(known) == 0 {
		return fmt.Errorf("no nodes found for cluster %q; run `kind create cluster` within this command", name)
	}
	return fmt.Errorf("no nodes found for cluster %q; pass --name with one of: %s", name, strings.Join(known, ", "))
}

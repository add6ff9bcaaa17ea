package main

// These libraries share dependencies with Kubernetes. Linking them holds the
// whole module to one set of versions that is known to build together.
import (
	_ "github.com/containers/gvisor-tap-vsock/pkg/virtualnetwork"
	_ "github.com/google/go-containerregistry/pkg/v1/remote"
	_ "helm.sh/helm/v4/pkg/action"
	_ "sigs.k8s.io/kind/pkg/cluster"
)

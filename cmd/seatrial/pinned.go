package main

// These libraries share dependencies with Kubernetes. Linking them holds the
// whole module to one set of versions that is known to build together.
import (
	_ "helm.sh/helm/v4/pkg/action"
	_ "sigs.k8s.io/kind/pkg/cluster"
)

package project

import (
	"errors"
	"strings"

	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/version"
)

// checkKubernetes refuses a version that the provider cannot run.
func (p *Project) checkKubernetes() error {
	if !p.Traits().LinkedKubernetes {
		return nil
	}
	_, err := version.Embedded(p.Cluster.Version)
	if err == nil {
		return nil
	}
	whole := p.Cluster.Version
	if !version.HasPatch(whole) {
		whole += ".0"
	}
	remedy := "upgrade seatrial, or use"
	if errors.Is(err, version.ErrTooOld) {
		remedy = "use"
	}
	return input.Errorf(p.ClusterAt["version"], `%v; %s "provider: kind" or --provider kind, with a version such as %s`, err, remedy, whole)
}

// Kubernetes returns the version that the project's cluster is to have, as exactly as it is known beforehand. It may be empty.
func (p *Project) Kubernetes() string {
	if !p.Traits().LinkedKubernetes {
		return p.Cluster.Version
	}
	reported, _ := version.Embedded(p.Cluster.Version) // Load has checked it.
	return reported
}

// AcceptsKubernetes reports whether a cluster's version is the one that the project asks for, or one of its patches.
func (p *Project) AcceptsKubernetes(actual string) bool {
	if p.Cluster.Version == "" {
		return true
	}
	rest, found := strings.CutPrefix(actual, p.Cluster.Version)
	return found && (rest == "" || strings.ContainsAny(rest[:1], ".-+"))
}

// WithKubernetes returns the project as --kubernetes changes it. The `prepare` commands still run only once.
func (p *Project) WithKubernetes(wanted string) (*Project, error) {
	options := p.Options
	options.Kubernetes = wanted
	variant, err := Load(p.Dir, options)
	if err != nil {
		return nil, err
	}
	variant.done.prepared = p.done.prepared
	return variant, nil
}

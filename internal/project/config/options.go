package config

import (
	"cmp"
	"maps"
)

// Options are what the command line changes in the file.
type Options struct {
	Provider   string `json:"provider,omitempty"`
	Kubeconfig string `json:"kubeconfig,omitempty"`
	Context    string `json:"context,omitempty"`
	KindImage  string `json:"kindImage,omitempty"`
	Registry   string `json:"registry,omitempty"`
	// Kubernetes is as "version" under "cluster", with its leading v.
	Kubernetes string `json:"kubernetes,omitempty"`
	// StubImages is as an image named "*" that is a stub.
	StubImages bool `json:"stubImages,omitempty"`
	// Faults is Cluster.Faults. It is for throwaway clusters, so no environment remembers it.
	Faults bool `json:"-"`
	// Profiles are applied in order.
	Profiles []string `json:"profiles,omitempty"`
	// Variables are those of --var and --var-file.
	Variables map[string]string `json:"variables,omitempty"`
}

// Over returns o with its unset fields taken from earlier, the options that an
// environment was started with. Profiles are not inherited.
func (o Options) Over(earlier Options) Options {
	if o.Kubeconfig == "" && o.Context == "" {
		o.Provider = cmp.Or(o.Provider, earlier.Provider)
		o.Kubeconfig = earlier.Kubeconfig
		o.Context = earlier.Context
	}
	o.KindImage = cmp.Or(o.KindImage, earlier.KindImage)
	o.Kubernetes = cmp.Or(o.Kubernetes, earlier.Kubernetes)
	o.Registry = cmp.Or(o.Registry, earlier.Registry)
	o.StubImages = o.StubImages || earlier.StubImages
	variables := map[string]string{}
	maps.Copy(variables, earlier.Variables)
	maps.Copy(variables, o.Variables)
	o.Variables = variables
	return o
}

// provider returns the provider that the flags choose, or "".
func (o Options) provider() string {
	if o.Provider == "" && (o.Kubeconfig != "" || o.Context != "") {
		return Existing
	}
	return o.Provider
}

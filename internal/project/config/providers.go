package config

import (
	"cmp"
	"runtime"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/version"
)

// The providers.
const (
	Embedded = "embedded"
	Kind     = "kind"
	Existing = "existing"
	Commands = "command"
)

// Providers lists the values of "provider": those above, which have keys of their own, and any that AddProvider adds.
var Providers = []string{Embedded, Kind, Existing, Commands}

// AddProvider allows one more value of "provider", also in the schema. It is called during initialisation.
func AddProvider(name string) {
	if slices.Contains(Providers, name) {
		return
	}
	Providers = append(Providers, name)
	forms["provider"] = []any{choice(Providers)}
	for _, key := range deliveryKeys {
		providerKeys[key] = append(providerKeys[key], name)
	}
}

// defaultProvider is the embedded cluster wherever that can run.
func defaultProvider() string {
	if runtime.GOOS == "linux" {
		return Embedded
	}
	return Kind
}

// providerKeys are the keys of "cluster" that only some providers read. The
// others pass over them, so that one file serves all.
var providerKeys = map[string][]string{
	"nodes": {Embedded, Kind}, "capacity": {Embedded, Kind}, "featureGates": {Embedded, Kind},
	"egress": {Embedded}, "shortenWaits": {Embedded}, "enforce": {Embedded}, "apiServerFlags": {Embedded},
	"image": {Kind}, "config": {Kind},
	"kubeconfig": {Existing}, "context": {Existing},
	"create": {Commands}, "delete": {Commands},
	"registry": {Existing, Commands}, "ssh": {Existing, Commands}, "architecture": {Existing, Commands},
}

// deliveryKeys say how images reach the nodes. A provider that AddProvider adds reads them too.
var deliveryKeys = []string{"registry", "ssh", "architecture"}

// Delivery is how images reach a cluster that seatrial did not make itself.
type Delivery struct {
	// Registry is a host and an optional path to push beneath.
	Registry string
	SSH      *SSH
	// Architecture is the nodes', if they are not to be asked.
	Architecture string
}

// SSH says how to log in to the nodes. What is empty is left to ssh's own configuration.
type SSH struct {
	// The hosts to connect to. The default is each node's external address, or its internal address if it has none.
	Hosts []string `json:"hosts"`
	// The user to log in as.
	User string `json:"user"`
	// The port of the nodes' SSH server.
	Port int `json:"port"`
	// The file of a private key.
	Identity string `json:"identity"`
	// A file with the nodes' host keys.
	KnownHosts string `json:"knownHosts"`
	// The shell command that runs `ctr` on a node, such as `sudo k3s ctr`.
	Ctr string `json:"ctr"`
}

// chooseProvider returns the file without the keys that its provider does not
// read, whose variables therefore need not be set.
func (l *loader) chooseProvider(document input.Node, options Options, config *Config) input.Node {
	node, _ := document.Get("cluster")
	written, _ := node.Get("provider")
	provider, at := options.provider(), input.Position{}
	if provider == "" && !written.IsNull() {
		provider = l.optionalText(l.substitute(written, "", config.Variables), `"provider"`)
		at = written.Position()
	}
	provider = cmp.Or(provider, defaultProvider())
	if !slices.Contains(Providers, provider) {
		l.failf(at, "unknown provider %q%s", provider, input.SuggestOrList(provider, Providers))
	}
	config.Cluster.Provider = provider
	key, found := document.Key("cluster")
	if !found {
		return document
	}
	if options.provider() != "" {
		node = node.Without("provider")
	}
	if options.Kubeconfig != "" {
		node = node.Without("kubeconfig", "context")
	}
	for name, readers := range providerKeys {
		if !slices.Contains(readers, provider) {
			node = node.Without(name)
		}
	}
	return document.With(key, node)
}

// applyOptions completes the cluster's settings from the flags, and checks them.
func (l *loader) applyOptions(options Options, config *Config) {
	cluster, at := &config.Cluster, config.ClusterAt["provider"]
	if cluster.Provider != Existing && (options.Kubeconfig != "" || options.Context != "") {
		l.failf(input.Position{}, "--kubeconfig and --context go only with --provider %s", Existing)
	}
	l.completeVersion(options, config)
	switch cluster.Provider {
	case Kind:
		cluster.Image = cmp.Or(options.KindImage, cluster.Image)
		if cluster.Image == "" && cluster.Version != "" && !version.HasPatch(cluster.Version) {
			l.failf(config.ClusterAt["version"], "kind's images are named by a whole version; write one such as %s.0", cluster.Version)
		}
	case Existing:
		cluster.Kubeconfig = cmp.Or(options.Kubeconfig, cluster.Kubeconfig)
		cluster.Context = cmp.Or(options.Context, cluster.Context)
		if cluster.Kubeconfig == "" && cluster.Context == "" {
			l.failf(at, `the provider "existing" never guesses its cluster; `+
				`name a "kubeconfig" or a "context" under "cluster", or pass --kubeconfig or --context`)
		}
	case Commands:
		if cluster.Create == "" || cluster.Delete == "" {
			l.failf(at, `the provider "command" needs "create" and "delete" under "cluster"`)
		}
	}
	l.completeStubs(options, config)
	if options.Registry != "" {
		config.Delivery.Registry, config.Delivery.SSH = options.Registry, nil
	}
	if strings.Contains(config.Delivery.Registry, "://") {
		l.failf(config.ClusterAt["registry"], "name the registry as in an image's name, with no http:// or https://")
	}
}

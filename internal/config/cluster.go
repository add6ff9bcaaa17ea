package config

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/input"
)

// Cluster says which cluster to use. A running one cannot be changed, so it is
// saved with the environment.
type Cluster struct {
	Provider string `json:"provider"`
	Nodes    int    `json:"nodes"`
	// Settings is empty, or has an entry for each node.
	Settings       []Node          `json:"settings,omitempty"`
	NoEgress       bool            `json:"noEgress,omitempty"`
	FeatureGates   map[string]bool `json:"featureGates,omitempty"`
	APIServerFlags []string        `json:"apiServerFlags,omitempty"`
	// FlagFiles are the files that the flags name.
	FlagFiles []string `json:"flagFiles,omitempty"`
}

// Equal reports whether both describe the same cluster.
func (c Cluster) Equal(other Cluster) bool {
	a, _ := json.Marshal(c)
	b, _ := json.Marshal(other)
	return slices.Equal(a, b)
}

// Mirrors lists, for a registry's host, where to look first.
type Mirrors map[string][]string

// fixedFlags are what the rest of the cluster relies on.
var fixedFlags = []string{
	"advertise-address", "bind-address", "client-ca-file", "etcd-servers", "secure-port", "service-cluster-ip-range",
	"service-account-signing-key-file", "tls-cert-file", "tls-private-key-file",
}

func (l *loader) cluster(node input.Node, config *Config) {
	entry := struct {
		Provider       string          `json:"provider"`
		Nodes          input.Node      `json:"nodes"`
		Capacity       input.Node      `json:"capacity"`
		Egress         bool            `json:"egress"`
		Mirrors        input.Node      `json:"mirrors"`
		FeatureGates   map[string]bool `json:"featureGates"`
		APIServerFlags input.Node      `json:"apiServerFlags"`
		Kubeconfig     input.Node      `json:"kubeconfig"`
		Context        input.Node      `json:"context"`
		Image          input.Node      `json:"image"`
		Config         input.Node      `json:"config"`
	}{Provider: Embedded, Egress: true}
	if !l.decode(node, `"cluster"`, &entry) {
		return
	}
	l.refuse(node, "kubeconfig", "context", "image", "config")
	switch entry.Provider {
	case Embedded:
	case "kind", "existing", "command":
		l.failf(valueAt(node, "provider"), "this version of seatrial has no provider %q; use %q", entry.Provider, Embedded)
	default:
		l.failf(valueAt(node, "provider"), "unknown provider %q%s", entry.Provider, input.SuggestOrList(entry.Provider, []string{Embedded}))
	}
	cluster := &config.Cluster
	cluster.Provider, cluster.NoEgress, cluster.FeatureGates = entry.Provider, !entry.Egress, entry.FeatureGates
	l.nodes(entry.Nodes, l.capacity(entry.Capacity), cluster)
	l.apiServerFlags(entry.APIServerFlags, cluster)
	config.Mirrors = l.mirrors(entry.Mirrors)
	config.ClusterAt = map[string]input.Position{"featureGates": valueAt(node, "featureGates"), "apiServerFlags": valueAt(node, "apiServerFlags")}
}

// apiServerFlags reads a list of --name=value, or a mapping of names to values.
func (l *loader) apiServerFlags(node input.Node, cluster *Cluster) {
	var flags []text
	for _, key := range node.Keys() {
		name, _ := key.Text()
		value, _ := node.Get(name)
		setting, isText := value.Text()
		if !isText {
			l.fail(value.Mismatch("a flag's value", "text"))
		}
		flags = append(flags, text{name + "=" + setting, key.Position()})
	}
	if !node.IsMapping() {
		flags = l.texts(node, `"apiServerFlags"`)
	}
	for _, flag := range flags {
		name, value, hasValue := strings.Cut(strings.TrimLeft(flag.value, "-"), "=")
		switch {
		case strings.ContainsAny(name, " \t"):
			l.failf(flag.at, "write a flag as --name=value, not %q", flag.value)
		case slices.Contains(fixedFlags, name):
			l.failf(flag.at, "the embedded cluster relies on its own --%s; remove this flag", name)
		case name == "feature-gates":
			l.failf(flag.at, `set gates with "featureGates", so that every component has them`)
		case value != "" && namesFile(name):
			value = l.absolute(value)
			cluster.FlagFiles = append(cluster.FlagFiles, value)
		}
		if hasValue {
			name += "=" + value
		}
		cluster.APIServerFlags = append(cluster.APIServerFlags, "--"+name)
	}
}

func namesFile(flag string) bool {
	return strings.HasSuffix(flag, "-file") || strings.HasSuffix(flag, "-config") && flag != "runtime-config"
}

func (l *loader) mirrors(node input.Node) Mirrors {
	if !node.IsMapping() && !node.IsNull() {
		l.fail(node.Mismatch(`"mirrors"`, "a mapping from a registry's host to its mirrors"))
	}
	mirrors := Mirrors{}
	for _, key := range node.Keys() {
		registry, _ := key.Text()
		if strings.Contains(registry, "/") {
			l.failf(key.Position(), "name the registry by its host alone, as in an image's name, not %q", registry)
		}
		list, _ := node.Get(registry)
		for _, mirror := range l.texts(list, "a registry's mirrors") {
			address := mirror.value
			if !strings.Contains(address, "://") {
				address = "https://" + address
			}
			if parsed, err := url.Parse(address); err != nil || parsed.Host == "" || parsed.User != nil || parsed.Scheme != "http" && parsed.Scheme != "https" {
				l.failf(mirror.at, "a mirror must be a host, or an http or https URL with no password")
			}
			mirrors[registry] = append(mirrors[registry], strings.TrimSuffix(address, "/"))
		}
	}
	return mirrors
}

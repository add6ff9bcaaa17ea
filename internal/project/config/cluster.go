package config

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/project/input"
)

// Cluster says which cluster to use. A running one cannot be changed, so it is
// saved with the environment.
type Cluster struct {
	Provider string `json:"provider"`
	Nodes    int    `json:"nodes"`
	// Settings is empty, or has an entry for each node.
	Settings []Node `json:"settings,omitempty"`
	NoEgress bool   `json:"noEgress,omitempty"`
	// StockWaits turns off every shortening of Kubernetes' waits.
	StockWaits     bool            `json:"stockWaits,omitempty"`
	FeatureGates   map[string]bool `json:"featureGates,omitempty"`
	APIServerFlags []string        `json:"apiServerFlags,omitempty"`
	// FlagFiles are the files that the flags name.
	FlagFiles []string `json:"flagFiles,omitempty"`
	// Version is such as v1.34 or v1.34.3.
	Version string `json:"version,omitempty"`

	Image      string `json:"image,omitempty"`
	KindConfig string `json:"kindConfig,omitempty"`
	Kubeconfig string `json:"kubeconfig,omitempty"`
	Context    string `json:"context,omitempty"`
	Create     string `json:"create,omitempty"`
	Delete     string `json:"delete,omitempty"`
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
	entry := defaultCluster
	config.ClusterAt = map[string]input.Position{}
	for _, key := range []string{"provider", "version", "featureGates", "apiServerFlags", "config", "kubeconfig", "registry"} {
		config.ClusterAt[key] = valueAt(node, key)
	}
	if !l.decode(node, `"cluster"`, &entry) {
		return
	}
	cluster := &config.Cluster
	cluster.NoEgress, cluster.StockWaits, cluster.FeatureGates = !entry.Egress, !entry.ShortenWaits, entry.FeatureGates
	cluster.Image, cluster.Context, cluster.Create, cluster.Delete = entry.Image, entry.Context, entry.Create, entry.Delete
	cluster.Kubeconfig, cluster.KindConfig = l.optionalPath(entry.Kubeconfig), l.optionalPath(entry.Config)
	if version := l.optionalText(entry.Version, `"version"`); version != "" {
		if cluster.Version = "v" + strings.TrimPrefix(version, "v"); !kubernetesVersion.MatchString(cluster.Version) {
			l.fail(entry.Version.Mismatch(`"version"`, "a version of Kubernetes, such as v1.34.3"))
		}
	}
	config.Delivery = Delivery{Registry: entry.Registry, SSH: entry.SSH, Architecture: entry.Architecture}
	if ssh := entry.SSH; ssh != nil {
		ssh.Identity, ssh.KnownHosts = l.optionalPath(ssh.Identity), l.optionalPath(ssh.KnownHosts)
		if entry.Registry != "" {
			l.failf(valueAt(node, "ssh"), `"cluster" has both "registry" and "ssh"; keep one`)
		}
	}
	l.nodes(entry.Nodes, l.capacity(entry.Capacity), cluster)
	l.apiServerFlags(entry.APIServerFlags, cluster)
	config.Mirrors = l.mirrors(entry.Mirrors)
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

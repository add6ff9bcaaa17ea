package config

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/version"
)

// Cluster says which cluster to use. A running one cannot be changed, so it is
// saved with the environment.
type Cluster struct {
	Provider string `json:"provider"`
	Nodes    int    `json:"nodes"`
	// Settings is empty, or has an entry for each node.
	Settings []Node `json:"settings,omitempty"`
	NoEgress bool   `json:"noEgress,omitempty"`
	// NoCPULimits and NoNetworkPolicies turn enforcement off.
	NoCPULimits       bool `json:"noCPULimits,omitempty"`
	NoNetworkPolicies bool `json:"noNetworkPolicies,omitempty"`
	// StockWaits turns off every shortening of Kubernetes' waits.
	StockWaits     bool            `json:"stockWaits,omitempty"`
	FeatureGates   map[string]bool `json:"featureGates,omitempty"`
	APIServerFlags []string        `json:"apiServerFlags,omitempty"`
	// Faults lets `explore` trace the API server's writes and make them fail. No key sets it.
	Faults bool `json:"faults,omitempty"`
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

// reservedFlags are the API server's flags that the rest of the embedded cluster relies on.
var reservedFlags = []string{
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
	config.Cluster = Cluster{
		Provider:     config.Cluster.Provider,
		Nodes:        config.Cluster.Nodes,
		NoEgress:     !entry.Egress,
		StockWaits:   !entry.ShortenWaits,
		FeatureGates: entry.FeatureGates,
		Version:      l.clusterVersion(entry.Version),
		Image:        entry.Image,
		KindConfig:   l.optionalPath(entry.Config),
		Kubeconfig:   l.optionalPath(entry.Kubeconfig),
		Context:      entry.Context,
		Create:       entry.Create,
		Delete:       entry.Delete,
	}
	config.Delivery = Delivery{Registry: entry.Registry, SSH: entry.SSH, Architecture: entry.Architecture}
	if ssh := entry.SSH; ssh != nil {
		ssh.Identity = l.optionalPath(ssh.Identity)
		ssh.KnownHosts = l.optionalPath(ssh.KnownHosts)
		if entry.Registry != "" {
			l.failf(valueAt(node, "ssh"), `"cluster" has both "registry" and "ssh"; keep one`)
		}
	}
	l.enforce(entry.Enforce, &config.Cluster)
	l.nodes(entry.Nodes, l.capacity(entry.Capacity), &config.Cluster)
	l.apiServerFlags(entry.APIServerFlags, &config.Cluster)
	config.Mirrors = l.mirrors(entry.Mirrors)
}

func (l *loader) enforce(node input.Node, cluster *Cluster) {
	entry := defaultEnforce
	if !node.IsNull() && l.decode(node, `"enforce"`, &entry) {
		cluster.NoCPULimits, cluster.NoNetworkPolicies = !entry.CPULimits, !entry.NetworkPolicies
	}
}

// clusterVersion returns the version with its leading v, or "" if none is set. It reads the text, so an unquoted 1.30 is not 1.3.
func (l *loader) clusterVersion(node input.Node) string {
	text := l.optionalText(node, `"version"`)
	if text == "" {
		return ""
	}
	parsed, err := version.ParseKubernetes(text)
	if err != nil {
		l.fail(node.Mismatch(`"version"`, "a version of Kubernetes, such as v1.34.3"))
	}
	return parsed
}

// completeVersion lets --kubernetes replace the file's version.
func (l *loader) completeVersion(options Options, config *Config) {
	if options.Kubernetes != "" {
		config.Cluster.Version = options.Kubernetes
		delete(config.ClusterAt, "version")
	}
	emulates := func(flag string) bool { return strings.HasPrefix(flag, "--emulated-version") }
	if config.Cluster.Version != "" && slices.ContainsFunc(config.Cluster.APIServerFlags, emulates) {
		l.failf(config.ClusterAt["apiServerFlags"], `"version" or --kubernetes sets the emulated version; remove --emulated-version`)
	}
}

// apiServerFlags reads a list of --name=value, or a mapping of names to values.
func (l *loader) apiServerFlags(node input.Node, cluster *Cluster) {
	var flags []text
	for key, value := range node.All() {
		name, _ := key.Text()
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
		case slices.Contains(reservedFlags, name):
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
	for key, list := range node.All() {
		registry, _ := key.Text()
		if strings.Contains(registry, "/") {
			l.failf(key.Position(), "name the registry by its host alone, as in an image's name, not %q", registry)
		}
		for _, mirror := range l.texts(list, "a registry's mirrors") {
			address := mirror.value
			if !strings.Contains(address, "://") {
				address = "https://" + address
			}
			if !isMirrorURL(address) {
				l.failf(mirror.at, "a mirror must be a host, or an http or https URL with no password")
			}
			mirrors[registry] = append(mirrors[registry], strings.TrimSuffix(address, "/"))
		}
	}
	return mirrors
}

func isMirrorURL(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	return parsed.Host != "" && parsed.User == nil && (parsed.Scheme == "http" || parsed.Scheme == "https")
}

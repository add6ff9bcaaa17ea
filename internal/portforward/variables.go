package portforward

import (
	"maps"
	"net/url"
	"slices"
	"strings"
)

// Variables returns the environment variables that send programs to the proxy.
func (p *Proxy) Variables() []string {
	noProxy := strings.Join(p.bypassed(), ",")
	return []string{
		"HTTP_PROXY=" + p.URL(), "http_proxy=" + p.URL(),
		"HTTPS_PROXY=" + p.URL(), "https_proxy=" + p.URL(),
		"NO_PROXY=" + noProxy, "no_proxy=" + noProxy,
	}
}

// bypassed returns the entries of NO_PROXY: loopback, the API server unless the user reaches
// it through a proxy, and the user's own entries that cover no name in the cluster.
func (p *Proxy) bypassed() []string {
	entries := []string{"localhost", "127.0.0.1", "::1"}
	if server, err := url.Parse(p.names.Client.REST.Host); err == nil {
		if next, _ := p.userProxy.proxyFor(server); next == nil {
			entries = append(entries, server.Hostname())
		}
	}
	for entry := range strings.SplitSeq(p.userProxy.NoProxy, ",") {
		entry = strings.TrimSpace(entry)
		if entry != "" && !p.names.overlap(entry) {
			entries = append(entries, entry)
		}
	}
	slices.Sort(entries)
	return slices.Compact(entries)
}

// overlap reports whether an entry of NO_PROXY, which stands for a domain, covers a name in the cluster.
func (n Names) overlap(entry string) bool {
	domain := strings.TrimLeft(strings.ToLower((&url.URL{Host: entry}).Hostname()), "*.")
	if domain == "" {
		return entry == "*"
	}
	for _, pattern := range append(slices.Collect(maps.Keys(n.Hosts)), "*.svc", "*.svc.cluster.local") {
		if strings.HasSuffix("."+pattern, "."+domain) {
			return true
		}
		if suffix, isWildcard := strings.CutPrefix(pattern, "*"); isWildcard && strings.HasSuffix(domain, suffix) {
			return true
		}
	}
	return false
}

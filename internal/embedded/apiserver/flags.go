package apiserver

import "path/filepath"

// defaultFlags leaves addresses and names to the caller.
func defaultFlags(dir string) []string {
	file := func(name string) string { return filepath.Join(dir, name) }
	return []string{
		"--etcd-servers=" + etcdURL(dir).String(),
		"--authorization-mode=Node,RBAC",
		"--enable-admission-plugins=NodeRestriction,OwnerReferencesPermissionEnforcement",
		"--allow-privileged",
		"--profiling=false",
		// Any size turns the cache on. Without it, the watchers of Events would depend on
		// etcd's history, and their events would be queued without limit.
		"--watch-cache-sizes=events#1,events.events.k8s.io#1",
		"--client-ca-file=" + file(CACertFile),
		"--tls-cert-file=" + file("apiserver.crt"),
		"--tls-private-key-file=" + file("apiserver.key"),
		"--kubelet-certificate-authority=" + file(CACertFile),
		"--kubelet-client-certificate=" + file("kubelet-client.crt"),
		"--kubelet-client-key=" + file("kubelet-client.key"),
		"--kubelet-preferred-address-types=InternalIP",
		"--service-account-key-file=" + file(ServiceAccountKeyFile),
		"--service-account-signing-key-file=" + file(ServiceAccountKeyFile),
		"--requestheader-client-ca-file=" + file("front-proxy-ca.crt"),
		"--requestheader-allowed-names=" + frontProxyUser,
		"--requestheader-username-headers=X-Remote-User",
		"--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
		"--proxy-client-cert-file=" + file("front-proxy.crt"),
		"--proxy-client-key-file=" + file("front-proxy.key"),
	}
}

//go:build !linux

package embedded

func (*Cluster) removeCgroup() {}

// Package cluster defines what every provider of clusters offers. The providers
// are in the packages beneath it.
package cluster

import "context"

// Provider makes one cluster, and removes it.
type Provider interface {
	// Create returns the administrator's kubeconfig. Even after a failure, the
	// caller must Delete.
	Create(ctx context.Context) (kubeconfig []byte, err error)
	// Delete removes whatever Create made, in this process or another. It takes no
	// context, since it must finish even after an interrupt.
	Delete() error
}

// CertManager runs cert-manager's controllers for a cluster, on this machine.
type CertManager interface {
	// StartCertManager does nothing if they are running. It does not return before their CRDs are established.
	StartCertManager(ctx context.Context) error
	StopCertManager(ctx context.Context) error
}

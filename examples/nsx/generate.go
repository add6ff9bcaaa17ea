// Package nsx is the root of the NSXServiceAccount operator. `go generate` here
// rewrites the deep-copy methods, the CRD and the roles.
package nsx

//go:generate go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.23.0 object crd rbac:roleName=nsx-operator paths=./... output:crd:dir=config/operator output:rbac:dir=config/operator

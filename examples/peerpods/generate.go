// Package peerpods holds the command that generates the deep copies, the CRD and the operator's roles.
package peerpods

//go:generate go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.23.0 object crd rbac:roleName=peerpodconfig-operator paths=./api/... paths=./internal/controller output:crd:dir=config/operator output:rbac:dir=config/operator

// Package certmanager holds the manifests of the built-in cert-manager.
// Its controllers are in internal/embedded/certmanager, so that installing does not link them.
package certmanager

import (
	"embed"
	"fmt"
	"io/fs"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// The types are those of the cert-manager version in go.mod. Descriptions are left out
// because they are most of the size, and so of the time to apply.
//go:generate go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.23.0 crd:maxDescLen=0 paths=github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1 output:crd:dir=crds

//go:embed crds/*.yaml
var files embed.FS

// CRDs returns the definitions of Certificate, CertificateRequest, ClusterIssuer and Issuer.
// The caller owns the objects.
func CRDs() ([]*unstructured.Unstructured, error) {
	names, err := fs.Glob(files, "crds/*.yaml")
	if err != nil {
		return nil, fmt.Errorf("listing cert-manager's CRDs: %w", err)
	}
	crds := make([]*unstructured.Unstructured, 0, len(names))
	for _, name := range names {
		crd, err := read(name)
		if err != nil {
			return nil, fmt.Errorf("reading cert-manager's %s: %w", name, err)
		}
		crds = append(crds, crd)
	}
	return crds, nil
}

func read(name string) (*unstructured.Unstructured, error) {
	data, err := files.ReadFile(name)
	if err != nil {
		return nil, err
	}
	crd := &unstructured.Unstructured{}
	return crd, yaml.Unmarshal(data, crd)
}

// Package crds holds the CRDs of other projects that are built in, since many operators need those without their controllers.
package crds

import (
	"embed"
	"fmt"
	"io/fs"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

//go:generate go run ./generate

// Each folder is called after its built-in. The files are JSON with no descriptions, which is many times quicker to read and to apply.
//
//go:embed *-crds/*.json
var files embed.FS

// Read returns the CRDs of a built-in, such as prometheus-crds. The caller owns the objects.
func Read(builtin string) ([]*unstructured.Unstructured, error) {
	entries, err := fs.ReadDir(files, builtin)
	if err != nil {
		return nil, fmt.Errorf("listing the built-in CRDs: %w", err)
	}
	crds := make([]*unstructured.Unstructured, 0, len(entries))
	for _, entry := range entries {
		data, err := files.ReadFile(builtin + "/" + entry.Name())
		if err != nil {
			return nil, fmt.Errorf("reading a built-in CRD: %w", err)
		}
		crd := &unstructured.Unstructured{}
		if err := crd.UnmarshalJSON(data); err != nil {
			return nil, fmt.Errorf("reading the built-in CRD %s: %w", entry.Name(), err)
		}
		crds = append(crds, crd)
	}
	return crds, nil
}

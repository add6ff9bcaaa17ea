// Package webhook gives the operator the stand-alone webhook's manifests, so that there is one copy of them.
package webhook

import "embed"

// Files are the manifests in this folder.
//
//go:embed *.yaml
var Files embed.FS

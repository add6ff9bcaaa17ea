package registrytest

import (
	"bytes"
	"io"

	"github.com/google/go-containerregistry/pkg/compression"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Zstd returns an OCI image for Linux, with a layer for each tar archive that is compressed with zstd.
func Zstd(architecture string, archives ...[]byte) v1.Image {
	image := ociImage(v1.ConfigFile{OS: "linux", Architecture: architecture})
	for _, archive := range archives {
		open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive)), nil }
		layer := must(tarball.LayerFromOpener(open, tarball.WithCompression(compression.ZStd), tarball.WithMediaType(types.OCILayerZStd)))
		image = must(mutate.AppendLayers(image, layer))
	}
	return image
}

// Attested returns an index of images. Before each come an attestation as BuildKit lists it, and one with no platform.
func Attested(images ...v1.Image) v1.ImageIndex {
	var index v1.ImageIndex = empty.Index
	for _, image := range images {
		subject := must(image.Digest()).String()
		statement := static.NewLayer([]byte(`{"subject": "`+subject+`"}`), "application/vnd.in-toto+json")
		attestation := must(mutate.AppendLayers(ociImage(v1.ConfigFile{OS: "unknown", Architecture: "unknown"}), statement))
		index = mutate.AppendManifests(index,
			mutate.IndexAddendum{Add: attestation, Descriptor: v1.Descriptor{
				Platform:    &v1.Platform{OS: "unknown", Architecture: "unknown"},
				Annotations: map[string]string{"vnd.docker.reference.type": "attestation-manifest", "vnd.docker.reference.digest": subject},
			}},
			mutate.IndexAddendum{Add: mutate.ConfigMediaType(attestation, "application/vnd.dev.sigstore.bundle.v0.3+json")},
			mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: must(image.ConfigFile()).Platform()}})
	}
	return index
}

func ociImage(file v1.ConfigFile) v1.Image {
	file.RootFS.Type = "layers"
	image := must(mutate.ConfigFile(empty.Image, &file))
	return mutate.ConfigMediaType(mutate.MediaType(image, types.OCIManifestSchema1), types.OCIConfigJSON)
}

package builder

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/seatrial/seatrial/internal/sys/host/userns"
)

type owner struct{ uid, gid int }

// unmappedOwners returns the owners in the image that this namespace has no ids for, by absolute
// path. Their files were unpacked as root's, and must not enter the new layer so.
func (b *builder) unmappedOwners() (map[string]owner, error) {
	ids := userns.Own()
	owners := map[string]owner{}
	for _, layer := range b.Step.Layers {
		for entries := tar.NewReader(b.read(layer)); ; {
			header, err := entries.Next()
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil {
				return nil, fmt.Errorf("reading layer %s: %w", layer, err)
			}
			name := path.Join("/", header.Name)
			if ids.Has(header.Uid) && ids.Has(header.Gid) {
				delete(owners, name)
			} else {
				owners[name] = owner{uid: header.Uid, gid: header.Gid}
			}
		}
	}
	return owners, nil
}

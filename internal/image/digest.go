package image

import (
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/name"
)

// PulledDigest returns the digest of the manifest or index that a name stood for, if it was last pulled as the image id.
func (s *Store) PulledDigest(pulled, id string) (string, bool) {
	ref, err := name.ParseReference(pulled)
	if err != nil {
		return "", false
	}
	record, _ := s.readPullRecord(s.pullRecordFile(ref))
	return record.manifest.String(), record.id.String() == id
}

func (s *Store) pullRecordFile(ref name.Reference) string {
	return filepath.Join(s.dir, "names", keyOf("%s", ref.Name())+s.platform.fileSuffix())
}

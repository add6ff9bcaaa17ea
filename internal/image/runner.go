package image

import (
	"os"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/image/runstep"
)

// Runner runs commands on the store's layers. Hold the store's shared lock while it does, so that nothing is pruned.
func (s *Store) Runner() runstep.Runner {
	return runstep.Runner{
		Dir:  UnpackedDir(s.cache),
		Open: func(layer v1.Hash) (*os.File, error) { return os.Open(s.path(layer)) },
	}
}

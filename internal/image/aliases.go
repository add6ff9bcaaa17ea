package image

import "github.com/seatrial/seatrial/internal/api/imageset"

// Callers are moving to package imageset; use that in new code.
type (
	Set   = imageset.Set
	Image = imageset.Image
)

// StubID is imageset.StubID.
const StubID = imageset.StubID

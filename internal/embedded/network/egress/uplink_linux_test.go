package egress

import (
	"io"
	"io/fs"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// fakeSocket fails with each of its errors in turn, and gives a frame for nil.
type fakeSocket []error

func (s *fakeSocket) Read(p []byte) (int, error) {
	err := (*s)[0]
	*s = (*s)[1:]
	if err != nil {
		return 0, &fs.PathError{Op: "read", Err: err}
	}
	return copy(p, "frame "), nil
}

func TestFramesFlowAgainAfterTheLinkWasDown(t *testing.T) {
	var copied strings.Builder
	copyFrames(&copied, &fakeSocket{nil, unix.ENETDOWN, nil, io.EOF, nil})
	if copied.String() != "frame frame " {
		t.Errorf("got %q", copied.String())
	}
}

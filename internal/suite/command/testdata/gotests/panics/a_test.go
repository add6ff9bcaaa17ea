package panics

import "testing"

func TestPanics(t *testing.T) {
	panic("oh no")
}

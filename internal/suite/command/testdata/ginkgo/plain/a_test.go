package plain

import "testing"

func TestPlain(*testing.T) {}

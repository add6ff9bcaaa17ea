package flaky

import (
	"os"
	"testing"
)

func TestFlaky(t *testing.T) {
	if os.Getenv("AGAIN") == "" {
		t.Error("not yet")
	}
}

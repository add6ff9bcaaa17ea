package control_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/api/control"
)

func TestASocketServesInAFolderOfAnyLengthAndOutlastsItsListener(t *testing.T) {
	dir := t.TempDir()
	if runtime.GOOS == "linux" {
		dir = filepath.Join(dir, strings.Repeat("long", 50))
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	listener, err := control.Listen(dir, control.Socket)
	if err != nil {
		t.Fatal(err)
	}
	conn, err := control.Dial(t.Context(), dir, control.Socket)
	if err != nil {
		t.Fatal(err)
	}
	_ = conn.Close()
	_ = listener.Close()
	if _, err := os.Stat(filepath.Join(dir, control.Socket)); err != nil {
		t.Error(err)
	}
	if _, err := control.Dial(t.Context(), dir, control.Socket); err == nil {
		t.Error("a closed socket answers")
	}
}

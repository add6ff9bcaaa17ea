package process

import (
	"os"
	"strings"
	"testing"
	"time"
)

func TestOutputThatIsReadLateIsNotLost(t *testing.T) {
	reader, heldOpen, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = heldOpen.Close() }()
	_, _ = heldOpen.WriteString("last words")
	_ = reader.SetReadDeadline(time.Unix(1, 0))
	var output strings.Builder
	relay(&output, reader)
	if output.String() != "last words" {
		t.Errorf("got %q", &output)
	}
}

func TestOneWriterGetsBothStreamsInOrder(t *testing.T) {
	cmd := Shell("echo 1; echo 2 >&2; echo 3; tail -f /dev/null &")
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := Run(t.Context(), cmd); err != nil || output.String() != "1\n2\n3\n" {
		t.Errorf("got %q, %v", &output, err)
	}
}

package process

import (
	"bufio"
	"context"
	"errors"
	"io"
	"testing"
	"time"
)

func TestATimeOutEndsChildrenInOtherGroups(t *testing.T) {
	cmd := Shell("timeout 1h sh -c 'echo started; tail -f /dev/null'; true")
	reader, writer := inheritedPipe(t, cmd)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		bufio.NewScanner(reader).Scan()
		cancel()
	}()
	if err := Run(ctx, cmd); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	_ = writer.Close()
	_ = reader.SetDeadline(time.Now().Add(time.Minute))
	if _, err := io.ReadAll(reader); err != nil {
		t.Errorf("a child lives on: %v", err)
	}
}

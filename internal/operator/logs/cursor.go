package logs

import (
	"bufio"
	"context"
	"errors"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/kube"
)

// maxLineLength has room for a stack trace of 64 KiB in one line, with all of its escapes.
const maxLineLength = 256 << 10

// Cursor is a position in the log of a pod's container. Successive reads deliver each
// line once, also across the container's restarts. It is not safe for concurrent use.
type Cursor struct {
	// last is the time of the newest line so far, and atLast how many lines had that time.
	last   time.Time
	atLast int
}

// NewCursor returns a Cursor that starts at a time, by the node's clock.
func NewCursor(since time.Time) *Cursor { return &Cursor{last: since} }

// Read delivers the new lines of the log that the options name. It drops a line of over 256 KiB.
func (c *Cursor) Read(
	ctx context.Context, client *kube.Client, pod *corev1.Pod, options corev1.PodLogOptions, deliver func(time.Time, string),
) error {
	options.Timestamps = true
	options.SinceTime = &metav1.Time{Time: c.last} // The API rounds this down to seconds.
	stream, err := client.Typed.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, &options).Stream(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	return c.readLines(stream, deliver)
}

// readLines leaves an unfinished line for the next read.
func (c *Cursor) readLines(log io.Reader, deliver func(time.Time, string)) error {
	lines := bufio.NewReaderSize(log, maxLineLength)
	start, skip := c.last, c.atLast
	tooLong := false
	for {
		line, err := lines.ReadSlice('\n')
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			tooLong = true
			continue
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case tooLong:
			tooLong = false
			continue
		}
		written, text, ok := parseLine(string(line))
		if !ok || written.Before(start) {
			continue
		}
		if written.Equal(start) && skip > 0 {
			skip--
			continue
		}
		c.advance(written)
		deliver(written, text)
	}
}

func (c *Cursor) advance(written time.Time) {
	if written.After(c.last) {
		c.last, c.atLast = written, 0
	}
	if written.Equal(c.last) {
		c.atLast++
	}
}

package portforward

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/kube"
)

// maxReplay bounds how much of a request is kept until the pod has answered.
const maxReplay = 1 << 20

// retryConn connects again for as long as the pod refuses. A port-forward reports
// a refusal only on a later Read, so what was written until then is sent again.
type retryConn struct {
	dial     func(context.Context) (podStream, error)
	deadline time.Time
	// ctx ends when the connection is closed.
	ctx    context.Context
	cancel context.CancelFunc

	mu      sync.Mutex
	current podStream
	// committed says that there will be no more retries, so replay is no longer kept.
	committed   bool
	replay      []byte
	writeClosed bool
}

// dialWithRetries calls dial until a pod accepts, for up to timeout. As with
// a net.Dialer, the end of ctx has no effect once this has returned.
func dialWithRetries(ctx context.Context, timeout time.Duration, dial func(context.Context) (podStream, error)) (net.Conn, error) {
	c := &retryConn{dial: dial, deadline: time.Now().Add(timeout)}
	c.ctx, c.cancel = context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, c.cancel)()
	stream, err := c.connect(nil)
	if err != nil {
		c.cancel()
		return nil, err
	}
	c.current = stream
	return c, nil
}

// connect dials until that succeeds or the deadline has passed. A refusal that
// is not nil counts as the first attempt, so that a pause follows it.
func (c *retryConn) connect(refusal error) (podStream, error) {
	var stream podStream
	attempt := func() (err error) {
		if refusal != nil {
			err, refusal = refusal, nil
			return err
		}
		stream, err = c.dial(c.ctx)
		return err
	}
	err := kube.Poll(c.ctx, func() (bool, error) {
		err := attempt()
		if err != nil && time.Now().Before(c.deadline) {
			return false, nil
		}
		return true, err
	})
	return stream, err
}

// commit ends the retries. The caller holds mu.
func (c *retryConn) commit() {
	c.committed = true
	c.replay = nil
}

func (c *retryConn) Read(data []byte) (int, error) {
	for {
		c.mu.Lock()
		stream := c.current
		c.mu.Unlock()
		n, err := stream.Read(data)
		if !c.mayRetry(err) {
			return n, err
		}
		_ = stream.Close()
		if err := c.reconnect(err); err != nil {
			return 0, err
		}
	}
}

// mayRetry takes the error of a Read. Any result but a refusal ends the retries.
func (c *retryConn) mayRetry(err error) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !errors.Is(err, errRefused) {
		c.commit()
	}
	return !c.committed
}

// reconnect replaces the stream, and repeats on the new one what the client did to the old.
func (c *retryConn) reconnect(refusal error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	next, err := c.connect(refusal)
	if err != nil {
		c.commit()
		return err
	}
	c.current = next
	// A failure to write shows in the next Read.
	if len(c.replay) > 0 {
		_, _ = next.Write(c.replay)
	}
	if c.writeClosed {
		_ = next.CloseWrite()
	}
	return nil
}

func (c *retryConn) Write(data []byte) (int, error) {
	stream, kept := c.keepForReplay(data)
	n, err := stream.Write(data)
	if kept {
		return len(data), nil // If the pod refused, Read sends it again.
	}
	return n, err
}

// keepForReplay returns the stream to write data to, and whether a retry would send data again.
func (c *retryConn) keepForReplay(data []byte) (podStream, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.replay) > maxReplay {
		c.commit()
	}
	if c.committed {
		return c.current, false
	}
	c.replay = append(c.replay, data...)
	return c.current, true
}

func (c *retryConn) CloseWrite() error {
	c.mu.Lock()
	c.writeClosed = true
	stream := c.current
	c.mu.Unlock()
	return stream.CloseWrite()
}

func (c *retryConn) Close() error {
	c.cancel() // A reconnect in progress holds mu until it sees this.
	c.mu.Lock()
	c.commit()
	stream := c.current
	c.mu.Unlock()
	return stream.Close()
}

func (*retryConn) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (*retryConn) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (*retryConn) SetDeadline(time.Time) error      { return nil }
func (*retryConn) SetReadDeadline(time.Time) error  { return nil }
func (*retryConn) SetWriteDeadline(time.Time) error { return nil }

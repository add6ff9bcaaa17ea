package portforward

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/kube"
)

// longestReplay bounds what is kept of a request until the pod has answered.
const longestReplay = 1 << 20

// patientConn connects again for as long as the pod refuses. A port-forward
// tells of that only afterwards, so what was sent meanwhile is sent again.
type patientConn struct {
	// connect fails once patience has run out.
	connect func() (*podConn, error)
	cancel  func()

	mu      sync.Mutex
	current *podConn
	// settled ends the keeping of sent, and any connecting again.
	settled, sentAll bool
	sent             []byte
}

// dialPatiently keeps asking find for an endpoint, for up to patience.
func dialPatiently(ctx context.Context, client *kube.Client, patience time.Duration, find func(context.Context) (Endpoint, error)) (net.Conn, error) {
	giveUp := time.Now().Add(patience)
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)()
	c := &patientConn{cancel: cancel}
	c.connect = func() (conn *podConn, err error) {
		// The first try of a later call stands for the one that was refused.
		refused := c.current != nil
		err = kube.Poll(lasting, func() (bool, error) {
			var endpoint Endpoint
			var failure error
			if refused {
				refused, failure = false, c.current.outcome()
			} else if endpoint, failure = find(lasting); failure == nil {
				conn, failure = dialPod(client, endpoint)
			}
			if failure != nil && time.Now().Before(giveUp) {
				return false, nil
			}
			return true, failure
		})
		return conn, err
	}
	var err error
	if c.current, err = c.connect(); err != nil {
		cancel()
		return nil, err
	}
	return c, nil
}

// with changes the state, and returns the connection that it then has.
func (c *patientConn) with(change func()) (current *podConn, settled bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if change(); c.settled {
		c.sent = nil
	}
	return c.current, c.settled
}

func (c *patientConn) Read(data []byte) (int, error) {
	for current, _ := c.with(func() {}); ; {
		n, err := current.Read(data)
		if _, settled := c.with(func() { c.settled = c.settled || !errors.Is(err, errRefused) }); settled {
			return n, err
		}
		_ = current.Close()
		if current, _ = c.with(func() { err = c.reconnect() }); err != nil {
			return 0, err
		}
	}
}

func (c *patientConn) reconnect() error {
	next, err := c.connect()
	if err != nil {
		c.settled = true
		return err
	}
	// A failure to write shows in the next Read.
	if c.current = next; len(c.sent) > 0 {
		_, _ = next.Write(c.sent)
	}
	if c.sentAll {
		_ = next.CloseWrite()
	}
	return nil
}

func (c *patientConn) Write(data []byte) (int, error) {
	current, settled := c.with(func() {
		if c.settled = c.settled || len(c.sent) > longestReplay; !c.settled {
			c.sent = append(c.sent, data...)
		}
	})
	if n, err := current.Write(data); settled {
		return n, err
	}
	return len(data), nil
}

func (c *patientConn) CloseWrite() error {
	current, _ := c.with(func() { c.sentAll = true })
	return current.CloseWrite()
}

func (c *patientConn) Close() error {
	c.cancel()
	current, _ := c.with(func() { c.settled = true })
	return current.Close()
}

func (*patientConn) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (*patientConn) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (*patientConn) SetDeadline(time.Time) error      { return nil }
func (*patientConn) SetReadDeadline(time.Time) error  { return nil }
func (*patientConn) SetWriteDeadline(time.Time) error { return nil }

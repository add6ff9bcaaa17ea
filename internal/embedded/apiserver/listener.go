package apiserver

import (
	"errors"
	"net"
	"sync"
)

// mergedListener accepts from several listeners, and has the first one's address.
type mergedListener struct {
	listeners []net.Listener
	accepted  chan acceptResult
	closed    chan struct{}
	closeOnce sync.Once
}

type acceptResult struct {
	conn net.Conn
	err  error
}

func mergeListeners(listeners []net.Listener) net.Listener {
	merged := &mergedListener{listeners: listeners, accepted: make(chan acceptResult), closed: make(chan struct{})}
	for _, listener := range listeners {
		go merged.acceptFrom(listener)
	}
	return merged
}

func (m *mergedListener) acceptFrom(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		select {
		case m.accepted <- acceptResult{conn, err}:
		case <-m.closed:
			if conn != nil {
				_ = conn.Close()
			}
			return
		}
	}
}

func (m *mergedListener) Accept() (net.Conn, error) {
	select {
	case next := <-m.accepted:
		return next.conn, next.err
	case <-m.closed:
		return nil, net.ErrClosed
	}
}

func (m *mergedListener) Addr() net.Addr { return m.listeners[0].Addr() }

func (m *mergedListener) Close() error {
	m.closeOnce.Do(func() { close(m.closed) })
	var errs []error
	for _, listener := range m.listeners {
		errs = append(errs, listener.Close())
	}
	return errors.Join(errs...)
}

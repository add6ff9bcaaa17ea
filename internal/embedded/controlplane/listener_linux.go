package controlplane

import "net"

// mergedListener accepts from several listeners and has the first one's address.
// It lives as long as the process does.
type mergedListener struct {
	net.Listener
	accepted chan acceptance
}

type acceptance struct {
	conn net.Conn
	err  error
}

func mergeListeners(listeners ...net.Listener) net.Listener {
	merged := &mergedListener{Listener: listeners[0], accepted: make(chan acceptance)}
	for _, listener := range listeners {
		go func() {
			for {
				conn, err := listener.Accept()
				merged.accepted <- acceptance{conn, err}
			}
		}()
	}
	return merged
}

func (m *mergedListener) Accept() (net.Conn, error) {
	next := <-m.accepted
	return next.conn, next.err
}

// Package accept keeps a server accepting connections after an error, such as a lack of open files or memory.
package accept

import (
	"errors"
	"net"
	"time"
)

const firstPause, maxPause = 5 * time.Millisecond, 250 * time.Millisecond

// Retrying returns a listener whose Accept fails only once it is closed. If failed is
// not nil, it gets the first error of each run of them.
func Retrying(listener net.Listener, failed func(error)) net.Listener {
	return retrying{Listener: listener, failed: failed}
}

type retrying struct {
	net.Listener
	failed func(error)
}

func (r retrying) Accept() (net.Conn, error) {
	for pause := firstPause; ; pause = min(2*pause, maxPause) {
		conn, err := r.Listener.Accept()
		if err == nil || errors.Is(err, net.ErrClosed) {
			return conn, err
		}
		if pause == firstPause && r.failed != nil {
			r.failed(err)
		}
		time.Sleep(pause)
	}
}

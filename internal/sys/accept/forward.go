package accept

import (
	"io"
	"net"
)

// Forward joins each of a listener's connections to one from dial, until the listener is closed.
// If dial fails, the connection is dropped.
func Forward(listener net.Listener, dial func() (io.ReadWriteCloser, error)) {
	listener = Retrying(listener, nil)
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			server, err := dial()
			if err != nil {
				_ = client.Close()
				return
			}
			Join(client, server)
		}()
	}
}

// Join copies both ways until the server has sent all, and then closes both connections.
func Join(client, server io.ReadWriteCloser) {
	go func() {
		_, err := io.Copy(server, client)
		half, canHalfClose := server.(interface{ CloseWrite() error })
		if err != nil || !canHalfClose || half.CloseWrite() != nil {
			_ = server.Close()
		}
	}()
	_, _ = io.Copy(client, server)
	_ = client.Close()
	_ = server.Close()
}

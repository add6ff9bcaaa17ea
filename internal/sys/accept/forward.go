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
			_ = Join(client, server)
		}()
	}
}

// Join copies both ways until the server has sent all, and then closes both connections.
// It returns the error that has ended the copy from the server.
func Join(client, server io.ReadWriteCloser) error {
	go func() {
		_, err := io.Copy(server, client)
		half, canHalfClose := server.(interface{ CloseWrite() error })
		if err == nil && canHalfClose {
			_ = half.CloseWrite()
		} else {
			_ = server.Close()
		}
	}()
	_, err := io.Copy(client, server)
	_ = client.Close()
	_ = server.Close()
	return err
}

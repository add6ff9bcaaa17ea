package accept

import (
	"io"
	"net"
	"sync"
)

// Forward joins each of a listener's connections to one from dial, until the listener is closed.
// It then closes those that are still open. If dial fails, the connection is dropped.
func Forward(listener net.Listener, dial func() (io.ReadWriteCloser, error)) {
	var open sync.Map
	defer open.Range(func(client, _ any) bool {
		_ = client.(net.Conn).Close()
		return true
	})
	listener = Retrying(listener, nil)
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		open.Store(client, nil)
		go func() {
			defer open.Delete(client)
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

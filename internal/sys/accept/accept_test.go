package accept

import (
	"errors"
	"net"
	"slices"
	"syscall"
	"testing"
	"testing/synctest"
)

// fakeListener returns each of its errors in turn, and a connection for nil.
type fakeListener struct {
	net.Listener
	results []error
}

func (l *fakeListener) Accept() (net.Conn, error) {
	err := l.results[0]
	l.results = l.results[1:]
	if err != nil {
		return nil, &net.OpError{Op: "accept", Err: err}
	}
	return new(net.TCPConn), nil
}

func TestOnlyClosingEndsAccept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		results := append(slices.Repeat([]error{syscall.EMFILE}, 1000), nil, nil, syscall.ENOBUFS, syscall.EPROTO, nil, net.ErrClosed)
		var reported []error
		listener := Retrying(&fakeListener{results: results}, func(err error) { reported = append(reported, errors.Unwrap(err)) })
		for range 3 {
			if conn, err := listener.Accept(); conn == nil || err != nil {
				t.Fatalf("got %v, %v", conn, err)
			}
		}
		if _, err := listener.Accept(); !errors.Is(err, net.ErrClosed) {
			t.Errorf("after Close, got %v", err)
		}
		if !slices.Equal(reported, []error{syscall.EMFILE, syscall.ENOBUFS}) {
			t.Errorf("it reported %v", reported)
		}
	})
}

package portforward

import (
	"errors"
	"net"
	"syscall"
	"testing"

	"github.com/seatrial/seatrial/internal/project/config"
)

// fakeListener fails with each of its errors in turn.
type fakeListener struct {
	net.Listener
	errors []error
}

func (l *fakeListener) Accept() (net.Conn, error) {
	err := l.errors[0]
	l.errors = l.errors[1:]
	return nil, err
}

func TestAForwardAcceptsUntilItIsClosed(t *testing.T) {
	listener := &fakeListener{errors: []error{syscall.EMFILE, syscall.ENOBUFS, net.ErrClosed}}
	var reported []error
	Forward(t.Context(), listener, nil, config.Destination{}, func(err error) { reported = append(reported, err) })
	if len(listener.errors) > 0 || len(reported) != 1 || !errors.Is(reported[0], syscall.EMFILE) {
		t.Errorf("it stopped before %v, and reported %v", listener.errors, reported)
	}
}

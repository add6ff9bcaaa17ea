package portforward

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// fakeStream refuses, or else echoes what was written to it.
type fakeStream struct {
	bytes.Buffer
	refuses, writeClosed, closed bool
}

func (f *fakeStream) Read(data []byte) (int, error) {
	if f.refuses {
		return 0, errRefused
	}
	return f.Buffer.Read(data)
}

func (f *fakeStream) CloseWrite() error {
	f.writeClosed = true
	return nil
}

func (f *fakeStream) Close() error {
	f.closed = true
	return nil
}

// dialFakes returns a connection that gets the streams in turn, and then the last one for ever.
func dialFakes(t *testing.T, streams ...*fakeStream) net.Conn {
	t.Helper()
	conn, err := dialWithRetries(t.Context(), time.Minute, func(context.Context) (podStream, error) {
		next := streams[0]
		if len(streams) > 1 {
			streams = streams[1:]
		}
		return next, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func TestARefusedRequestIsSentAgainExactlyOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first, second, accepting := &fakeStream{refuses: true}, &fakeStream{refuses: true}, &fakeStream{}
		conn := dialFakes(t, first, second, accepting)
		_, _ = io.WriteString(conn, "GET ")
		_, _ = io.WriteString(conn, "/")
		_ = conn.(podStream).CloseWrite()
		if got, err := io.ReadAll(conn); err != nil || string(got) != "GET /" {
			t.Errorf("got %q, %v", got, err)
		}
		if !first.closed || !second.closed || !accepting.writeClosed {
			t.Errorf("got the streams %#v, %#v and %#v", first, second, accepting)
		}
	})
}

func TestRetriesEndAtTheTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		_, err := dialFakes(t, &fakeStream{refuses: true}).Read(make([]byte, 1))
		if !errors.Is(err, errRefused) || time.Since(start).Round(time.Minute) != time.Minute {
			t.Errorf("got %v after %s", err, time.Since(start))
		}
	})
}

func TestNothingIsSentAgainOnceThePodHasAnswered(t *testing.T) {
	first, second := &fakeStream{}, &fakeStream{}
	conn := dialFakes(t, first, second)
	_, _ = io.WriteString(conn, "a")
	_, _ = conn.Read(make([]byte, 1))
	first.refuses = true
	if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, errRefused) || second.Len() > 0 {
		t.Errorf("got %v, and the next pod got %q", err, second)
	}
}

func TestALongRequestIsNotKept(t *testing.T) {
	conn := dialFakes(t, &fakeStream{refuses: true}, &fakeStream{})
	_, _ = conn.Write(make([]byte, maxReplay+1))
	_, _ = conn.Write([]byte{0})
	if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, errRefused) {
		t.Errorf("got %v, want the refusal", err)
	}
}

func TestOnlyAnUndeliveredConnectionCountsAsRefused(t *testing.T) {
	for message, want := range map[string]bool{
		"connecting to port 80 in the pod: dial tcp 127.0.0.1:80: connect: connection refused": true,
		"failed to find sandbox \"abc\" in store":                                              true,
		"read: connection reset by peer":                                                       false,
	} {
		if err := readOutcome(strings.NewReader(message), Endpoint{}); err == nil || errors.Is(err, errRefused) != want {
			t.Errorf("%q: got %v", message, err)
		}
	}
	if err := readOutcome(strings.NewReader(""), Endpoint{}); !errors.Is(err, io.EOF) {
		t.Errorf("with no message: got %v, want EOF", err)
	}
}

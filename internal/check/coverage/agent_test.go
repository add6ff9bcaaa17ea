package coverage

import (
	"encoding/binary"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func frame(kind byte, data string) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{kind}, uint32(len(data))), data...)
}

// fakeAgent reads the token and sends its greeting. Then it calls serve, and hangs up.
func fakeAgent(token string, greeting []byte, serve func(net.Conn)) net.Conn {
	ours, theirs := net.Pipe()
	go func() {
		defer func() { _ = theirs.Close() }()
		_, _ = io.ReadFull(theirs, make([]byte, len(token)))
		_, _ = theirs.Write(greeting)
		serve(theirs)
	}()
	return ours
}

func TestCountersOfRunningAndEndedProcessesAreSaved(t *testing.T) {
	meta := frame(frameMeta, strings.Repeat("\x01", metaHashEnd))
	exited := make(chan struct{})
	running := func(conn net.Conn) {
		_, _ = conn.Read(make([]byte, 1))
		_, _ = conn.Write(frame(frameReply, "on request"))
	}
	exiting := func(conn net.Conn) {
		defer close(exited)
		_, _ = conn.Write(frame(frameExit, "at exit"))
		_, _ = conn.Read(make([]byte, 1))
	}
	c := newCollector()
	for _, serve := range []func(net.Conn){running, func(net.Conn) {}, exiting} {
		found, ok := handshake(t.Context(), fakeAgent(c.token, meta, serve), c.token)
		if !ok {
			t.Fatal("the agent was not recognized")
		}
		c.add(t.Context(), found)
	}
	<-exited
	dir := t.TempDir()
	if saved, err := c.save(t.Context(), dir); saved != 2 || err != nil {
		t.Fatalf("saved %d, with %v", saved, err)
	}
	hash := strings.Repeat("01", 16)
	for name, want := range map[string]string{
		"covmeta." + hash: string(meta[5:]), "covcounters." + hash + ".1.1": "on request", "covcounters." + hash + ".2.1": "at exit",
	} {
		if got, err := os.ReadFile(filepath.Join(dir, name)); err != nil || string(got) != want {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, want)
		}
	}
}

func TestAnotherProgramIsNoAgent(t *testing.T) {
	for _, greeting := range [][]byte{[]byte("HTTP/1.1 400 Bad Request\r\n"), frame(frameReply, "counters")} {
		if _, ok := handshake(t.Context(), fakeAgent("token", greeting, func(net.Conn) {}), "token"); ok {
			t.Errorf("%q was taken for an agent", greeting)
		}
	}
}

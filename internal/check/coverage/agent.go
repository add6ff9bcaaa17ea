package coverage

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
)

// The agent's protocol, which internal/image/coveragent describes.
const (
	firstPort = 61400
	portCount = 16

	// frameMeta is the first frame, and has the program's coverage meta-data. All others have counters.
	frameMeta = 'M'
	// frameReply answers a request, which is that same byte.
	frameReply = '?'
	// frameExit comes from a process that is about to end, and waits to get that byte back.
	frameExit = '!'
)

// Where the hash is in the header of Go's coverage meta-data.
const metaHashStart, metaHashEnd = 24, 40

// agent is the connection to one instrumented process, and its latest counters.
type agent struct {
	conn      io.ReadWriteCloser
	imageName string
	meta      []byte
	// replied gets a value for each reply, and is closed with the connection.
	replied chan struct{}

	mu       sync.Mutex
	counters []byte
}

// handshake closes conn unless an agent with this token is at its other end.
func handshake(ctx context.Context, conn io.ReadWriteCloser, token string) (*agent, bool) {
	keepOpen := context.AfterFunc(ctx, func() { _ = conn.Close() })
	_, _ = io.WriteString(conn, token) // If this fails, so does the read.
	kind, meta, err := readFrame(conn)
	if !keepOpen() || err != nil || kind != frameMeta {
		_ = conn.Close()
		return nil, false
	}
	return &agent{conn: conn, meta: meta, replied: make(chan struct{}, 1)}, true
}

// receive keeps the counters up to date until the process or ctx ends.
func (a *agent) receive(ctx context.Context) {
	defer close(a.replied)
	defer func() { _ = a.conn.Close() }()
	stop := context.AfterFunc(ctx, func() { _ = a.conn.Close() })
	defer stop()
	for {
		kind, counters, err := readFrame(a.conn)
		if err != nil {
			return
		}
		a.mu.Lock()
		a.counters = counters
		a.mu.Unlock()
		switch {
		case kind == frameExit:
			_, _ = a.conn.Write([]byte{frameExit}) // If this fails, so does the next read.
		case kind == frameReply && len(a.replied) == 0:
			a.replied <- struct{}{}
		}
	}
}

// readFrame reads a kind, a big-endian length, and that many bytes.
func readFrame(from io.Reader) (kind byte, data []byte, err error) {
	var header [5]byte
	if _, err := io.ReadFull(from, header[:]); err != nil {
		return 0, nil, err
	}
	// The buffer grows as data arrives, since another program's bytes may read as any length.
	var body bytes.Buffer
	if _, err := io.CopyN(&body, from, int64(binary.BigEndian.Uint32(header[1:]))); err != nil {
		return 0, nil, err
	}
	return header[0], body.Bytes(), nil
}

// refresh asks for the current counters. For a process that has ended, the last that it sent remain.
func (a *agent) refresh(ctx context.Context) {
	_, _ = a.conn.Write([]byte{frameReply}) // If this fails, replied gets closed.
	select {
	case <-a.replied:
	case <-ctx.Done():
	}
}

func (a *agent) hasData() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.meta) >= metaHashEnd && a.counters != nil
}

// writeFiles writes what Go would have written into GOCOVERDIR for a process with this id.
func (a *agent) writeFiles(dir string, id int) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	hash := hex.EncodeToString(a.meta[metaHashStart:metaHashEnd])
	if err := os.WriteFile(filepath.Join(dir, "covmeta."+hash), a.meta, 0o600); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, fmt.Sprintf("covcounters.%s.%d.1", hash, id)), a.counters, 0o600)
}

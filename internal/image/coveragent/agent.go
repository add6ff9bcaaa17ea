// Package coveragent is compiled into programs that are built for coverage, and
// never into seatrial. It hands their counters to internal/check/coverage, which
// connects through a port-forward, so pods need no volume and no shell.
//
// It is compiled as part of the user's module, so it keeps to old Go.
package coveragent

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"os"
	"os/signal"
	"runtime/coverage"
	"strconv"
	"sync"
	"syscall"
	"time"
	"unsafe"
)

const (
	// The containers of a pod each take the first free port.
	firstPort, ports = 61400, 16
	// lookEvery bounds what SIGKILL or a panic loses.
	lookEvery = 20 * time.Millisecond
	// lastWordLimit is how long an exit waits for the collector.
	lastWordLimit = 5 * time.Second
)

type exitHook struct {
	run       func()
	onFailure bool
}

//go:linkname addExitHook internal/runtime/exithook.Add
func addExitHook(exitHook)

//go:linkname signalHandlers os/signal.handlers
var signalHandlers struct {
	sync.Mutex
	_     unsafe.Pointer
	count [65]int64
}

// lastWord takes a channel to close once the collector has the counters.
var lastWord = make(chan chan struct{})

func init() {
	token := os.Getenv("SEATRIAL_COVER")
	// Go warns without it. That folder is writable even under a read-only root.
	if os.Getenv("GOCOVERDIR") == "" {
		_ = os.Setenv("GOCOVERDIR", "/dev/shm")
	}
	// Nobody looks for a probe or another command that is run in a container, which has no parent there.
	if token == "" || os.Getppid() == 0 && os.Getpid() != 1 {
		return
	}
	for port := firstPort; port < firstPort+ports; port++ {
		if listener, err := net.Listen("tcp4", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			go accept(listener, token)
			addExitHook(exitHook{handOver, true})
			terminations := make(chan os.Signal, 1)
			signal.Notify(terminations, syscall.SIGTERM)
			go dieAsUsual(terminations)
			return
		}
	}
}

func handOver() {
	done, limit := make(chan struct{}), time.After(lastWordLimit)
	select {
	case lastWord <- done:
		select {
		case <-done:
		case <-limit:
		}
	case <-limit:
	}
}

// dieAsUsual lets SIGTERM end a program that does not handle it, but only after the hand-over.
func dieAsUsual(terminations chan os.Signal) {
	<-terminations
	signalHandlers.Lock()
	alone := signalHandlers.count[syscall.SIGTERM] == 1
	signalHandlers.Unlock()
	if alone {
		handOver()
	}
	if signal.Stop(terminations); alone {
		_ = syscall.Kill(os.Getpid(), syscall.SIGTERM)
	}
}

// accept hangs up on all but one collector at a time.
func accept(listener net.Listener, token string) {
	turn := make(chan struct{}, 1)
	for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
		go func(conn net.Conn) {
			defer func() { _ = conn.Close() }()
			given := make([]byte, len(token))
			if _, err := io.ReadFull(conn, given); err != nil || string(given) != token {
				return
			}
			select {
			case turn <- struct{}{}:
				serve(conn)
				<-turn
			default:
			}
		}(conn)
	}
}

// serve sends frames of a kind, a length and the data: first the meta-data, then
// the counters when they change. The collector asks for them with '?', which a
// frame of that kind answers, and confirms one of the kind '!' with the same byte.
func serve(conn net.Conn) {
	requests := make(chan byte, 16)
	go func() {
		defer close(requests)
		for one := make([]byte, 1); ; requests <- one[0] {
			if _, err := conn.Read(one); err != nil {
				return
			}
		}
	}()
	var data bytes.Buffer
	// It is there once main's package has begun to initialise.
	for coverage.WriteMeta(&data) != nil {
		time.Sleep(lookEvery)
	}
	send(conn, 'M', data.Bytes())
	var sent []byte
	var confirmed chan struct{}
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	for {
		kind := byte('C')
		select {
		case <-ticker.C:
		case confirmed = <-lastWord:
			kind = '!'
		case request, open := <-requests:
			if request != '?' && confirmed != nil {
				close(confirmed)
				confirmed = nil
			}
			if !open {
				return
			} else if request == '?' {
				kind = request
			}
		}
		data.Reset()
		if coverage.WriteCounters(&data) == nil && (kind != 'C' || !bytes.Equal(sent, data.Bytes())) {
			sent = append(sent[:0], data.Bytes()...)
			send(conn, kind, sent)
		}
	}
}

// send leaves a failure to the reader of the connection.
func send(conn net.Conn, kind byte, data []byte) {
	_, _ = conn.Write(append(binary.BigEndian.AppendUint32([]byte{kind}, uint32(len(data))), data...))
}

// Package coveragent is compiled into programs that are built for coverage, and
// never into seatrial. It hands their counters to internal/check/coverage, which
// connects through a port-forward, so pods need no volume and no shell.
//
// It is compiled as part of the user's module, with their version of Go, so it uses only
// the standard library and no recent features of the language.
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
	// pollInterval bounds how much coverage a SIGKILL or a panic loses.
	pollInterval = 20 * time.Millisecond
	// flushTimeout is how long an exit waits for the collector.
	flushTimeout = 5 * time.Second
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

// flushRequests carries a channel that serve closes once the collector has confirmed the final counters.
var flushRequests = make(chan chan struct{})

func init() {
	token := os.Getenv("SEATRIAL_COVER")
	// Go warns without it. That folder is writable even under a read-only root.
	if os.Getenv("GOCOVERDIR") == "" {
		_ = os.Setenv("GOCOVERDIR", "/dev/shm")
	}
	// A probe or `kubectl exec` has its parent outside the container. Its coverage is not collected.
	isExec := os.Getppid() == 0 && os.Getpid() != 1
	if token == "" || isExec {
		return
	}
	for port := firstPort; port < firstPort+ports; port++ {
		if listener, err := net.Listen("tcp4", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			go accept(listener, token)
			addExitHook(exitHook{flush, true})
			terminations := make(chan os.Signal, 1)
			signal.Notify(terminations, syscall.SIGTERM)
			go flushOnTermination(terminations)
			return
		}
	}
}

// flush waits until the collector has the counters, or until flushTimeout.
func flush() {
	done, limit := make(chan struct{}), time.After(flushTimeout)
	select {
	case flushRequests <- done:
		select {
		case <-done:
		case <-limit:
		}
	case <-limit:
	}
}

// flushOnTermination lets SIGTERM end a program that has no handler of its own for it, but flushes first.
func flushOnTermination(terminations chan os.Signal) {
	<-terminations
	signalHandlers.Lock()
	onlyOurs := signalHandlers.count[syscall.SIGTERM] == 1
	signalHandlers.Unlock()
	if !onlyOurs {
		signal.Stop(terminations)
		return
	}
	flush()
	signal.Stop(terminations)
	_ = syscall.Kill(os.Getpid(), syscall.SIGTERM)
}

// accept serves one collector at a time, and closes the connections of others.
func accept(listener net.Listener, token string) {
	turn := make(chan struct{}, 1)
	for {
		conn, err := listener.Accept()
		if err != nil {
			// Nothing closes the listener, so this will pass: the program may be out of files.
			time.Sleep(pollInterval)
			continue
		}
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
	go readRequests(conn, requests)
	var data bytes.Buffer
	// The meta-data exists only once the main package has begun to initialise.
	for coverage.WriteMeta(&data) != nil {
		time.Sleep(pollInterval)
	}
	send(conn, 'M', data.Bytes())
	var sent []byte
	var confirmed chan struct{}
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		kind := byte('C')
		select {
		case <-ticker.C:
		case confirmed = <-flushRequests:
			kind = '!'
		case request, open := <-requests:
			if request != '?' && confirmed != nil {
				close(confirmed)
				confirmed = nil
			}
			if !open {
				return
			}
			if request == '?' {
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

func readRequests(conn net.Conn, requests chan<- byte) {
	defer close(requests)
	request := make([]byte, 1)
	for {
		if _, err := conn.Read(request); err != nil {
			return
		}
		requests <- request[0]
	}
}

// send ignores errors, since readRequests notices a broken connection.
func send(conn net.Conn, kind byte, data []byte) {
	_, _ = conn.Write(append(binary.BigEndian.AppendUint32([]byte{kind}, uint32(len(data))), data...))
}

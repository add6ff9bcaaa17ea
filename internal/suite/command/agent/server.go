// Package agent puts a little code into a command's test processes, which tells seatrial when each test begins and
// ends, and waits for the answer. Go gets it as an overlay and pytest as a plugin, so the project's files stay as they are.
// A process without the agent's variables, such as a test binary that is run later, behaves as if it had no agent.
package agent

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/sys/accept"
)

// The events of a Message.
const (
	// Hello is sent before a process runs any test.
	Hello = "hello"
	Begin = "begin"
	End   = "end"
)

// Message is what an agent sends. Its process stands still until the message has been handled.
type Message struct {
	Token string
	Event string
	PID   int
	// Class and Name are those of the test's case.
	Class, Name string
	Failed      bool
	// Parallel says that the process is one of several that share the tests.
	Parallel bool
	// Limits are the timeouts of the whole process, as Go writes durations.
	Limits []string
	// Spec is set if the test is one of Ginkgo's.
	Spec   *Spec
	Labels []string
	DryRun bool
}

// Spec has the parts of Ginkgo's SpecReport that all of v2 writes as JSON.
type Spec struct {
	LeafNodeLocation           Location
	State                      string
	StartTime                  time.Time
	RunTime                    time.Duration
	Failure                    Failure
	AdditionalFailures         []struct{ Failure Failure }
	NumAttempts                int
	CapturedGinkgoWriterOutput string
	CapturedStdOutErr          string
}

// Failure is why a spec failed or was skipped.
type Failure struct {
	Message, ForwardedPanic, FailureNodeType string
	Location                                 Location
	// AdditionalFailure is what a node that timed out was waiting for.
	AdditionalFailure *struct{ Failure Failure }
}

// Location is a line of Go source.
type Location struct {
	FileName       string
	LineNumber     int
	FullStackTrace string
}

// Server receives the messages of one command's agents.
type Server struct {
	// The listener is on loopback, since the path of a socket in the run's folder may be too long. The token keeps other users out.
	listener net.Listener
	token    string

	mu     sync.Mutex
	handle func(Message)
}

// Listen calls handle for one message at a time. While it runs, no agent gets past its next message.
func Listen(handle func(Message)) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listening for the command's tests: %w", err)
	}
	listener = accept.Retrying(listener, nil)
	s := &Server{listener: listener, token: rand.Text(), handle: handle}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go s.serve(conn)
		}
	}()
	return s, nil
}

// serve reads one message. Closing the connection is the answer.
func (s *Server) serve(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	var message Message
	if err := json.NewDecoder(conn).Decode(&message); err != nil {
		return
	}
	if subtle.ConstantTimeCompare([]byte(message.Token), []byte(s.token)) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handle(message)
}

// Variables tell the agents where the server is. The first agent of a process claims the last two, so that
// tests which that process starts are not reported as the command's own.
func (s *Server) Variables() map[string]string {
	return map[string]string{
		"SEATRIAL_AGENT":        s.listener.Addr().String(),
		"SEATRIAL_AGENT_TOKEN":  s.token,
		"SEATRIAL_AGENT_PID":    "",
		"SEATRIAL_AGENT_GINKGO": "",
	}
}

// Close returns once handle has returned for the last time.
func (s *Server) Close() {
	_ = s.listener.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handle = func(Message) {}
}

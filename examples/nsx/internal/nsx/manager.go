package nsx

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
)

// A page of 1,000 certificates takes about 2 MiB.
const maxAnswerSize = 32 << 20

// manager is one member of the NSX cluster.
type manager struct {
	address string
	http    *http.Client
	auth    Authenticator

	mutex sync.Mutex
	login *login // each manager has its own sessions
}

// login holds the headers that prove who we are.
type login struct{ header http.Header }

// send makes one request. If the login is refused, it logs in again, once.
func (m *manager) send(ctx context.Context, req request) ([]byte, error) {
	var refused *login
	for {
		current, err := m.loginOtherThan(ctx, refused)
		if err != nil {
			return nil, err
		}
		_, answer, err := m.exchange(ctx, req, current.header)
		if refused != nil || !hasStatus(err, http.StatusUnauthorized, http.StatusForbidden) {
			return answer, err
		}
		refused = current
	}
}

// loginOtherThan returns the current login, or makes a new one if that is the one that NSX refused.
func (m *manager) loginOtherThan(ctx context.Context, refused *login) (*login, error) {
	m.mutex.Lock()
	current := m.login
	m.mutex.Unlock()
	if current != nil && current != refused {
		return current, nil
	}
	// The lock is not held while logging in: calls would queue up behind a dead manager's time-outs.
	header, err := m.auth.logIn(ctx, m)
	if err != nil {
		return nil, err
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.login == current {
		m.login = &login{header: header}
	}
	return m.login, nil
}

func (m *manager) exchange(ctx context.Context, req request, header http.Header) (http.Header, []byte, error) {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	outgoing, err := http.NewRequestWithContext(ctx, req.method, "https://"+m.address+req.target, bytes.NewReader(req.body))
	if err != nil {
		return nil, nil, err
	}
	outgoing.Header.Set("Accept", "application/json")
	outgoing.Header.Set("Content-Type", "application/json")
	for key, values := range header {
		outgoing.Header[key] = values
	}
	response, err := m.http.Do(outgoing)
	if err != nil {
		return nil, nil, &UnreachableError{Manager: m.address, Err: err, maybeDelivered: connected.Load()}
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerSize))
	if err != nil {
		return nil, nil, &UnreachableError{Manager: m.address, Err: err, maybeDelivered: true}
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, nil, newAPIError(response, answer)
	}
	return response.Header, answer, nil
}

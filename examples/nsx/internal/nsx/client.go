// Package nsx is a client for the few NSX Manager calls that the operator makes.
package nsx

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	maxTries = 4
	// A longer Retry-After ends the call, so that it does not tie up a worker.
	maxRetryTime = time.Minute
)

// Config says how to reach NSX.
type Config struct {
	// Managers are the HOST or HOST:PORT of each member of one NSX cluster.
	Managers []string
	// CA holds the PEM certificates to trust. Nothing else is trusted.
	CA   []byte
	Auth Authenticator
	// Timeout limits each request; by default 30 s.
	Timeout time.Duration
	// RetryDelay is the first pause between tries; by default 500 ms.
	RetryDelay time.Duration
}

// Client calls NSX. It is safe for concurrent use.
type Client struct {
	managers   []*manager
	preferred  atomic.Int64 // index of the manager to ask first
	retryDelay time.Duration
}

// New checks the configuration. It makes no call.
func New(config Config) (*Client, error) {
	if len(config.Managers) == 0 {
		return nil, errors.New("no NSX Manager is named; give at least one HOST or HOST:PORT")
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(config.CA) {
		return nil, errors.New("the CA of NSX holds no PEM certificate")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	transport.MaxIdleConnsPerHost = 16
	httpClient := &http.Client{
		Transport: transport,
		Timeout:   cmp.Or(config.Timeout, 30*time.Second),
		// Following a redirect could hand the login to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	client := &Client{retryDelay: cmp.Or(config.RetryDelay, 500*time.Millisecond)}
	for _, address := range config.Managers {
		if parsed, err := url.Parse("https://" + address); err != nil || address == "" || parsed.Host != address {
			return nil, fmt.Errorf("NSX Manager %q is not a HOST or HOST:PORT", address)
		}
		client.managers = append(client.managers, &manager{address: address, http: httpClient, auth: config.Auth})
	}
	return client, nil
}

type request struct {
	method string
	target string // path and query
	body   []byte
}

// call sends in, and decodes the answer into out. Either may be nil.
func (c *Client) call(ctx context.Context, method, target string, in, out any) (err error) {
	defer func() {
		if err != nil {
			path, _, _ := strings.Cut(target, "?")
			err = fmt.Errorf("%s %s: %w", method, path, err)
		}
	}()
	req := request{method: method, target: target}
	if in != nil {
		if req.body, err = json.Marshal(in); err != nil {
			return err
		}
	}
	answer, err := c.retry(ctx, req)
	if err != nil || out == nil {
		return err
	}
	if err := json.Unmarshal(answer, out); err != nil {
		return fmt.Errorf("NSX's answer is not the expected JSON: %w", err)
	}
	return nil
}

func (c *Client) retry(ctx context.Context, req request) ([]byte, error) {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier = c.retryDelay, 2
	return backoff.Retry(ctx, func() ([]byte, error) {
		answer, err := c.failOver(ctx, req)
		if err != nil && !mayRepeat(req, err) {
			return nil, backoff.Permanent(err)
		}
		return answer, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(maxTries), backoff.WithMaxElapsedTime(maxRetryTime))
}

// failOver asks each manager in turn until one is in service.
func (c *Client) failOver(ctx context.Context, req request) ([]byte, error) {
	// Failures are kept in the configured order, so that one outage has one message.
	failures := make(outage, len(c.managers))
	first := int(c.preferred.Load())
	for offset := range c.managers {
		index := (first + offset) % len(c.managers)
		answer, err := c.managers[index].send(ctx, req)
		if !isOutOfService(err) {
			return answer, err
		}
		c.preferred.Store(int64((index + 1) % len(c.managers)))
		if !mayRepeat(req, err) {
			return nil, err
		}
		failures[index] = err
	}
	return nil, failures
}

func isOutOfService(err error) bool {
	_, unreachable := errors.AsType[*UnreachableError](err)
	return unreachable || hasStatus(err, http.StatusServiceUnavailable)
}

// mayRepeat reports whether sending the request again is both useful and safe.
// A POST whose answer was lost may have taken effect, so the caller must look first.
func mayRepeat(req request, err error) bool {
	if unreachable, ok := errors.AsType[*UnreachableError](err); ok {
		return req.method != http.MethodPost || !unreachable.maybeDelivered
	}
	return hasStatus(err, http.StatusTooManyRequests, http.StatusServiceUnavailable)
}

// remove deletes an object. One that is gone already counts as deleted.
func (c *Client) remove(ctx context.Context, target string) error {
	if err := c.call(ctx, http.MethodDelete, target, nil, nil); !IsNotFound(err) {
		return err
	}
	return nil
}

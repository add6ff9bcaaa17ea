package kube

import (
	"context"
	"net/http"
)

// Limited returns a client with the same connection that has at most so many requests in flight.
// A request counts until its answer begins, so a watch or a log does not hold up the others.
func (c *Client) Limited(requests int) (*Client, error) {
	limited := *c.HTTP
	limited.Transport = limitedTransport{next: c.Transport(), slots: make(chan struct{}, requests)}
	client, err := connectThrough(c.REST, &limited)
	if err != nil {
		return nil, err
	}
	client.source = c.source
	return client, nil
}

// Transport returns what sends the client's requests, with its credentials.
func (c *Client) Transport() http.RoundTripper {
	if c.HTTP.Transport == nil {
		return http.DefaultTransport
	}
	return c.HTTP.Transport
}

type limitedTransport struct {
	next  http.RoundTripper
	slots chan struct{}
}

func (t limitedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	select {
	case t.slots <- struct{}{}:
	case <-request.Context().Done():
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, context.Cause(request.Context())
	}
	defer func() { <-t.slots }()
	return t.next.RoundTrip(request)
}

package imagefeed

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/image"
)

// ErrNotFound means that the cluster has no such image.
var ErrNotFound = errors.New("no such image")

// Client is a node's end of the feed.
type Client struct{ http http.Client }

// Connect returns a client for the feed on a Unix socket.
func Connect(socket string) *Client {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	return &Client{http: http.Client{Transport: &http.Transport{DialContext: dial}}}
}

// Find returns the image with a name or id.
func (c *Client) Find(ctx context.Context, name string) (*Image, error) {
	return c.callForImage(ctx, http.MethodGet, "/image?name="+url.QueryEscape(name), nil)
}

// Pull returns a built image, or else one from its registry.
func (c *Client) Pull(ctx context.Context, request image.Pull) (*Image, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	return c.callForImage(ctx, http.MethodPost, "/pull", body)
}

// UseStub reports whether a pod's image is a stub, and if so counts it as used.
func (c *Client) UseStub(ctx context.Context, name string) (bool, error) {
	body, err := c.call(ctx, http.MethodPost, "/stub?name="+url.QueryEscape(name), nil)
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, body.Close()
}

// Layer returns a layer as an uncompressed tar stream.
func (c *Client) Layer(ctx context.Context, id v1.Hash) (io.ReadCloser, error) {
	return c.call(ctx, http.MethodGet, "/layer/"+id.String(), nil)
}

func (c *Client) callForImage(ctx context.Context, method, path string, body []byte) (*Image, error) {
	response, err := c.call(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Close() }()
	var found Image
	if err := json.NewDecoder(response).Decode(&found); err != nil {
		return nil, err
	}
	return &found, nil
}

func (c *Client) call(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://supervisor"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, fmt.Errorf("asking the supervisor for an image: %w", err)
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusNotFound {
		return nil, ErrNotFound
	}
	message, _ := io.ReadAll(response.Body)
	return nil, errors.New(strings.TrimSpace(string(message)))
}

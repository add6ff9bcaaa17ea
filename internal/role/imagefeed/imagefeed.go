// Package imagefeed carries images from the supervisor, which can read the
// user's cache, to the nodes, which cannot.
package imagefeed

import (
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

// Image is what a node needs in order to run an image.
type Image struct {
	ID     string
	Size   int64
	Config v1.Config
	Layers []v1.Hash
}

// Handler serves the images that current returns, by name, and any in the
// store by id.
func Handler(store *image.Store, current func() image.Set) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /image", func(w http.ResponseWriter, r *http.Request) {
		id := r.FormValue("name")
		if built, found := current().Match(id); found {
			id = built.ID
		}
		config, err := store.Config(id)
		if err != nil {
			http.NotFound(w, r)
			return
		}
		layers := config.RootFS.DiffIDs
		_ = json.NewEncoder(w).Encode(Image{ID: id, Size: store.Size(layers), Config: config.Config, Layers: layers})
	})
	mux.HandleFunc("GET /layer/{id}", func(w http.ResponseWriter, r *http.Request) {
		layer, err := store.Layer(r.PathValue("id"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		defer func() { _ = layer.Close() }()
		_, _ = io.Copy(w, layer) // a short layer fails to unpack
	})
	return mux
}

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
	body, err := c.get(ctx, "/image?name="+url.QueryEscape(name))
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	var found Image
	return &found, json.NewDecoder(body).Decode(&found)
}

// Layer returns a layer as an uncompressed tar stream.
func (c *Client) Layer(ctx context.Context, id v1.Hash) (io.ReadCloser, error) {
	return c.get(ctx, "/layer/"+id.String())
}

func (c *Client) get(ctx context.Context, path string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://supervisor"+path, nil)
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

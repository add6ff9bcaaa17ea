package imagefeed

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/api/imageset"
)

// hostImage is that of a container in whose place a command runs on the user's machine.
var hostImage = Image{ID: imageset.HostID, Config: v1.Config{User: strconv.Itoa(StubUser)}}

func hostPath(namespace, deployment, path string) string {
	return "/host/" + namespace + "/" + deployment + path
}

// ClaimedContainer returns the name of the container in whose place a command runs, or "" if a Deployment has none.
func (c *Client) ClaimedContainer(ctx context.Context, namespace, deployment string) (string, error) {
	body, err := c.call(ctx, http.MethodGet, hostPath(namespace, deployment, control.ClaimedContainer), nil)
	if errors.Is(err, ErrNotFound) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	defer func() { _ = body.Close() }()
	name, err := io.ReadAll(body)
	return string(name), err
}

// DialHost opens one of package control's streams to the runner of that command.
func (c *Client) DialHost(ctx context.Context, namespace, deployment, path string) (io.ReadWriteCloser, error) {
	return control.OpenStream(ctx, &c.http, "http://supervisor"+hostPath(namespace, deployment, path))
}

package embedded

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"

	"github.com/seatrial/seatrial/internal/api/control"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/sys/watchdog"
)

var errOlderSupervisor = errors.New("an older seatrial started this environment; run `seatrial down` first")

// Running reports whether the cluster's supervisor is alive.
func (c *Cluster) Running() bool {
	conn, err := control.Dial(context.Background(), c.dir, control.Socket)
	if err != nil {
		return false
	}
	_ = conn.Close()
	return true
}

// LoadImages names the images that pods may use from now on. The nodes read them from the store, so none is copied.
func (c *Cluster) LoadImages(ctx context.Context, load cluster.ImageLoad) (imageset.Set, error) {
	return load.Images, c.ask(ctx, control.SetImages, control.Images{Built: load.Images, Mirrors: load.Mirrors})
}

// AddImages adds the images of a project that uses the cluster as an existing one.
func (c *Cluster) AddImages(ctx context.Context, images imageset.Set) error {
	return c.ask(ctx, control.AddImages, images)
}

// SetStubs names the images that are stubs for the pods to come.
func (c *Cluster) SetStubs(ctx context.Context, stubs config.Stubs) error {
	return c.ask(ctx, control.SetStubs, stubs)
}

// UsedStubs returns the present stubs that a pod has used since the cluster started.
func (c *Cluster) UsedStubs(ctx context.Context) ([]string, error) {
	answer, err := c.request(ctx, control.UsedStubs, nil)
	if err != nil {
		return nil, err
	}
	var names []string
	if err := json.Unmarshal(answer, &names); err != nil {
		return nil, err
	}
	return names, nil
}

// StartCertManager runs cert-manager's controllers, which wait until their CRDs are
// established, unless they are running.
func (c *Cluster) StartCertManager(ctx context.Context) error {
	return c.ask(ctx, control.StartCertManager, nil)
}

// StopCertManager ends cert-manager's controllers, if they are running.
func (c *Cluster) StopCertManager(ctx context.Context) error {
	return c.ask(ctx, control.StopCertManager, nil)
}

// CertManagerExited is false if the supervisor does not say.
func (c *Cluster) CertManagerExited(ctx context.Context) bool {
	answer, err := c.request(ctx, control.CertManagerExited, nil)
	return err == nil && string(bytes.TrimSpace(answer)) == "true"
}

func (c *Cluster) ask(ctx context.Context, route string, argument any) error {
	_, err := c.request(ctx, route, argument)
	return err
}

// request has no time limit. It fails with a watchdog.Fault if the supervisor hangs.
func (c *Cluster) request(ctx context.Context, route string, argument any) ([]byte, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go failOnHang(ctx, fail, func() []watchdog.Process { return c.supervisorProcess(ctx) })
	return c.requestThrough(ctx, c.dial, route, argument)
}

type dialFunc func(ctx context.Context, network, address string) (net.Conn, error)

func (c *Cluster) requestThrough(ctx context.Context, dial dialFunc, route string, argument any) ([]byte, error) {
	body, err := json.Marshal(argument)
	if err != nil {
		return nil, err
	}
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(ctx, method, "http://supervisor"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := (&http.Transport{DialContext: dial, DisableKeepAlives: true}).RoundTrip(request)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, c.withLog(errors.New("the cluster has stopped"))
	}
	defer func() { _ = response.Body.Close() }()
	message, err := io.ReadAll(response.Body)
	if response.StatusCode == http.StatusNotFound {
		return nil, errOlderSupervisor
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(strings.TrimSpace(string(message)))
	}
	return message, err
}

// dial wakes a supervisor that a signal has stopped, which would never answer.
func (c *Cluster) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	conn, err := control.Dial(ctx, c.dir, control.Socket)
	if err != nil {
		return nil, err
	}
	control.Signal(conn, syscall.SIGCONT)
	return conn, nil
}

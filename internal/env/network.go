package env

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/cluster/daemon"
	"github.com/seatrial/seatrial/internal/cluster/embedded"
	"github.com/seatrial/seatrial/internal/portforward"
)

// route brings the host names and forwards to what the project says.
func (e *environment) route(ctx context.Context, p *project) error {
	if e.embedded != nil && !maps.Equal(e.state.Hosts, p.Hosts) {
		if err := embedded.SetHosts(ctx, e.client, p.Hosts); err != nil {
			return err
		}
	}
	e.state.Hosts, e.state.NoProxy = p.Hosts, p.NoProxy
	var wanted []daemon.Forward
	for _, forward := range p.Forwards {
		kept := daemon.Forward{Forward: forward}
		if i := slices.IndexFunc(e.state.Forwards, func(earlier daemon.Forward) bool { return earlier.Name == forward.Name }); i >= 0 {
			kept.Port = e.state.Forwards[i].Port
		}
		wanted = append(wanted, kept)
	}
	if slices.Equal(wanted, e.state.Forwards) && e.forwarding(ctx) {
		return nil
	}
	if err := e.checkPorts(wanted); err != nil {
		return err
	}
	e.forwarder.Forwards = wanted
	if err := e.forwarder.Stop(ctx); err != nil || len(wanted) == 0 {
		e.state.Forwards = nil
		return err
	}
	var opened []daemon.Forward
	if err := e.forwarder.Start(ctx, &opened); err != nil {
		return err
	}
	e.state.Forwards = opened
	for _, forward := range e.state.Forwards {
		e.Emit(event.Note{Text: "forward " + forward.String()})
	}
	return nil
}

// checkPorts comes before the running forwards are stopped, so that a mistake costs none of them.
func (e *environment) checkPorts(wanted []daemon.Forward) error {
	for _, forward := range wanted {
		if forward.Local == 0 || slices.ContainsFunc(e.state.Forwards, func(held daemon.Forward) bool { return held.Port == forward.Local }) {
			continue
		}
		listener, err := portforward.Listen(forward.Local)
		if err != nil {
			return fmt.Errorf(`the forward %q: %w; free the port, or remove "local" to get any`, forward.Name, err)
		}
		_ = listener.Close()
	}
	return nil
}

// forwarding is false if the forwards have stopped, as after a reboot.
func (e *environment) forwarding(ctx context.Context) bool {
	return len(e.state.Forwards) == 0 || e.forwarder.Running(ctx)
}

// testEnv is commandEnv with a proxy for the cluster's names, which lasts until ctx ends.
func (e *environment) testEnv(ctx context.Context, kubeconfig, as string) ([]string, error) {
	variables, err := e.commandEnv(kubeconfig, as)
	if err != nil {
		return nil, err
	}
	names := portforward.Names{Client: e.client, Hosts: e.state.Hosts}
	dropped := func(err error) { e.Emit(event.Warning{Text: "a forward dropped a connection: " + err.Error()}) }
	proxy, err := portforward.StartProxy(ctx, names, variables, dropped)
	if err != nil {
		return nil, err
	}
	e.secrets.Add(proxy.Password)
	e.learnCredentials()
	for _, forward := range e.state.Forwards {
		variables = append(variables, forward.Variable()+"="+forward.Address())
	}
	if !e.state.NoProxy {
		variables = append(variables, proxy.Variables()...)
	}
	return append(variables, "SEATRIAL_PROXY="+proxy.URL(), "SEATRIAL_PROJECT="+e.state.Project), nil
}

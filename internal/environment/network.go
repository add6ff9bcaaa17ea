package environment

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/cluster/daemon"
	"github.com/seatrial/seatrial/internal/portforward"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/project/config"
)

// convergeNetwork brings the host names and forwards to what the project says.
func (e *Environment) convergeNetwork(ctx context.Context, p *project.Project) error {
	if dns, ok := e.cluster.(cluster.Hosts); ok && !maps.Equal(e.state.Hosts, p.Hosts) {
		if err := dns.SetHosts(ctx, e.client, p.Hosts); err != nil {
			return err
		}
	}
	e.state.Hosts = p.Hosts
	e.state.NoProxy = p.NoProxy

	wanted := keepPorts(p.Forwards, e.state.Forwards)
	if slices.Equal(wanted, e.state.Forwards) && e.forwardsRunning(ctx) {
		return nil
	}
	if err := e.checkPorts(wanted); err != nil {
		return err
	}
	return e.restartForwards(ctx, wanted)
}

// keepPorts gives each forward the port that it had before, since users may have noted that.
func keepPorts(forwards []config.Forward, earlier []daemon.Forward) []daemon.Forward {
	ports := map[string]int{}
	for _, forward := range earlier {
		ports[forward.Name] = forward.Port
	}
	var wanted []daemon.Forward
	for _, forward := range forwards {
		wanted = append(wanted, daemon.Forward{Forward: forward, Port: ports[forward.Name]})
	}
	return wanted
}

func (e *Environment) restartForwards(ctx context.Context, wanted []daemon.Forward) error {
	if err := e.forwarder.Stop(ctx); err != nil || len(wanted) == 0 {
		e.state.Forwards = nil
		return err
	}
	e.forwarder.Forwards = wanted
	var opened []daemon.Forward
	if err := e.forwarder.Start(ctx, &opened); err != nil {
		return err
	}
	e.state.Forwards = opened
	for _, forward := range opened {
		e.Emit(event.Note{Text: "forward " + forward.String()})
	}
	return nil
}

// checkPorts comes before the running forwards are stopped, so that a mistake costs none of them.
func (e *Environment) checkPorts(wanted []daemon.Forward) error {
	for _, forward := range wanted {
		isOurs := slices.ContainsFunc(e.state.Forwards, func(open daemon.Forward) bool { return open.Port == forward.Local })
		if forward.Local == 0 || isOurs {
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

// forwardsRunning is false if the forwards have stopped, as after a reboot.
func (e *Environment) forwardsRunning(ctx context.Context) bool {
	return len(e.state.Forwards) == 0 || e.forwarder.Running(ctx)
}

// TestEnv returns the environment variables for a test that runs as a user, or with no name as the
// administrator. They include a proxy for the cluster's names, which lasts until ctx ends.
func (e *Environment) TestEnv(ctx context.Context, as string) ([]string, error) {
	return e.proxiedEnv(ctx, testsKubeconfig, as)
}

// proxiedEnv is commandEnv with a proxy for the cluster's names, which lasts until ctx ends.
func (e *Environment) proxiedEnv(ctx context.Context, kubeconfig, as string) ([]string, error) {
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
	e.maskCredentials()
	for _, forward := range e.state.Forwards {
		variables = append(variables, forward.Variable()+"="+forward.Address())
	}
	if !e.state.NoProxy {
		variables = append(variables, proxy.Variables()...)
	}
	return append(variables, "SEATRIAL_PROXY="+proxy.URL(), "SEATRIAL_PROJECT="+e.state.Project), nil
}

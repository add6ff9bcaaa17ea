package environment

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/install/users"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

// Access is how a command uses an environment.
type Access struct {
	// As is a user, or empty for the administrator.
	As string
	// Update first brings an environment that is up to what the project says.
	Update bool
}

// Within calls use with the variables that reach the folder's environment, or a throwaway one.
// If the cluster dies or hangs, the context of use ends, and Within returns that as the reason.
func (m Manager) Within(ctx context.Context, dir string, access Access, use func(ctx context.Context, environ []string) error) error {
	return m.Use(ctx, dir, access, func(ctx context.Context, _ *Environment, environ []string) error { return use(ctx, environ) })
}

// UseFunc works on an environment, which the variables in environ reach.
type UseFunc func(ctx context.Context, e *Environment, environ []string) error

// Use is Within for a caller that needs the environment itself.
func (m Manager) Use(ctx context.Context, dir string, access Access, use UseFunc) error {
	projectDir, err := config.Resolve(dir)
	if err != nil {
		return err
	}
	as := cmp.Or(access.As, inheritedUser(projectDir))
	e, err := m.findUp(projectDir)
	if err != nil {
		return err
	}
	if e != nil && !access.Update && e.isCurrent(ctx) {
		defer func() { m.warn(e.reportExit()) }()
		return e.runWith(ctx, as, use)
	}

	p, err := m.LoadProject(ctx, dir)
	if err != nil {
		return err
	}
	if err := config.CheckUser(input.Position{}, as, p.UserNames()); err != nil {
		return err
	}
	if err := m.Render(ctx, p); err != nil {
		return err
	}
	e, err = m.Open(ctx, p, Throwaway)
	if err != nil {
		return err
	}
	if err := e.Converge(ctx, p); err != nil {
		return errors.Join(err, e.Close(ctx))
	}
	err = e.runWith(ctx, as, use)
	return errors.Join(err, e.Close(ctx))
}

// isCurrent reports whether a command can use an environment that is up without reading the project.
func (e *Environment) isCurrent(ctx context.Context) bool {
	hasFlags := !reflect.ValueOf(e.manager.Options).IsZero()
	return !hasFlags && !slices.ContainsFunc(e.state.Users, users.Credential.Due) && e.forwardsRunning(ctx)
}

func (e *Environment) runWith(ctx context.Context, as string, use UseFunc) error {
	// An interrupted command may still need the proxy as it cleans up.
	proxyCtx, stopProxy := context.WithCancel(context.WithoutCancel(ctx))
	defer stopProxy()
	environ, err := e.proxiedEnv(proxyCtx, usersKubeconfig, as)
	if err != nil {
		return err
	}
	defer e.noteStubs(ctx)
	return e.unlessItFails(ctx, func(alive context.Context) error { return use(alive, e, environ) })
}

// Kubeconfig returns a user's kubeconfig for the folder's environment, or with no name the administrator's.
func (m Manager) Kubeconfig(dir, as string) ([]byte, error) {
	e, err := m.requireUp(dir)
	if err != nil {
		// A misspelt user is the more useful thing to hear of.
		if p, loadErr := m.loadProject(dir, inheritAll); loadErr == nil {
			if err := config.CheckUser(input.Position{}, as, p.UserNames()); err != nil {
				return nil, err
			}
		}
		return nil, err
	}
	as = cmp.Or(as, inheritedUser(e.state.Project))
	if as == "" {
		return []byte(e.state.Kubeconfig), nil
	}
	credential, err := e.credentialOf(as)
	if err != nil {
		return nil, err
	}
	if credential.Due() {
		m.Emit(event.Warning{Text: "this credential has expired, or will soon; `seatrial up` renews it"})
	}
	return []byte(credential.Kubeconfig), nil
}

// Variables returns those that reach the folder's environment, which must be up.
func (m Manager) Variables(dir string) ([]string, error) {
	e, err := m.requireUp(dir)
	if err != nil {
		return nil, err
	}
	return e.commandEnv(usersKubeconfig, inheritedUser(e.state.Project))
}

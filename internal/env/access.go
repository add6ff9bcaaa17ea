package env

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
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

// Within calls use with the variables that reach the folder's environment, or a
// throwaway one.
func (r Runner) Within(ctx context.Context, dir string, access Access, use func(variables []string) error) error {
	project, err := config.Resolve(dir)
	if err != nil {
		return err
	}
	access.As = cmp.Or(access.As, inheritedUser(project))
	e, err := r.running(project)
	if err != nil {
		return err
	}
	if e == nil || access.Update || !reflect.ValueOf(r.Options).IsZero() || slices.ContainsFunc(e.state.Users, users.Credential.Due) || !e.forwarding(ctx) {
		p, err := r.loadSettings(dir, true)
		if err == nil {
			err = config.CheckUser(input.Position{}, access.As, p.UserNames())
		}
		if err == nil {
			err = p.render(ctx, r, nil)
		}
		if err != nil {
			return err
		}
		var release func()
		if e, release, err = r.acquire(ctx, p); err != nil {
			return err
		}
		defer release()
	} else {
		defer func() { r.warn(e.loss()) }()
	}
	// An interrupted command may still need the proxy as it tidies up.
	lasting, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	variables, err := e.testEnv(lasting, usersKubeconfig, access.As)
	if err != nil {
		return err
	}
	defer e.noteStubs(ctx)
	return use(variables)
}

// Kubeconfig returns a user's for the folder's environment, or with no name the administrator's.
func (r Runner) Kubeconfig(dir, as string) ([]byte, error) {
	e, err := r.mustBeUp(dir)
	if err != nil {
		if p, unreadable := r.loadSettings(dir, true); unreadable == nil {
			err = cmp.Or(config.CheckUser(input.Position{}, as, p.UserNames()), err)
		}
		return nil, err
	}
	if as = cmp.Or(as, inheritedUser(e.state.Project)); as == "" {
		return []byte(e.state.Kubeconfig), nil
	}
	credential, err := e.credentialOf(as)
	if err == nil && credential.Due() {
		r.Emit(event.Warning{Text: "this credential has expired, or will soon; `seatrial up` renews it"})
	}
	return []byte(credential.Kubeconfig), err
}

// Variables returns those that reach the folder's environment, which must be up.
func (r Runner) Variables(dir string) ([]string, error) {
	e, err := r.mustBeUp(dir)
	if err != nil {
		return nil, err
	}
	return e.commandEnv(usersKubeconfig, inheritedUser(e.state.Project))
}

func (r Runner) mustBeUp(dir string) (*environment, error) {
	project, err := config.Resolve(dir)
	if err != nil {
		return nil, err
	}
	e, err := r.running(project)
	if e != nil || err != nil {
		return e, err
	}
	dead, _ := r.saved(r.Home.keptDir(project))
	if death := dead.death(); death != nil {
		return nil, dead.withRemedy(death)
	}
	for parent := filepath.Dir(project); parent != filepath.Dir(parent); parent = filepath.Dir(parent) {
		if above, _ := r.running(parent); above != nil {
			return nil, fmt.Errorf("no environment is up for %s, but one is for %s; run this there", project, parent)
		}
	}
	return nil, fmt.Errorf("no environment is up for %s; run `seatrial up` there first", project)
}

package env

import (
	"context"
	"fmt"
	"path/filepath"
	"reflect"

	"github.com/seatrial/seatrial/internal/config"
)

// Within calls use with the variables that reach the folder's environment as it
// is, or a throwaway one.
func (r Runner) Within(ctx context.Context, dir string, use func(variables []string) error) error {
	project, err := config.Resolve(dir)
	if err != nil {
		return err
	}
	e, err := r.running(project)
	if err != nil {
		return err
	}
	if e == nil || !reflect.ValueOf(r.Options).IsZero() {
		p, err := r.loadSettings(dir, true)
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
	}
	variables, err := e.commandEnv(usersKubeconfig)
	if err != nil {
		return err
	}
	return use(variables)
}

// Kubeconfig returns the administrator's kubeconfig for the folder's environment.
func (r Runner) Kubeconfig(dir string) ([]byte, error) {
	e, err := r.mustBeUp(dir)
	if err != nil {
		return nil, err
	}
	return []byte(e.state.Kubeconfig), nil
}

// Variables returns those that reach the folder's environment, which must be up.
func (r Runner) Variables(dir string) ([]string, error) {
	e, err := r.mustBeUp(dir)
	if err != nil {
		return nil, err
	}
	return e.commandEnv(usersKubeconfig)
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
	for parent := filepath.Dir(project); parent != filepath.Dir(parent); parent = filepath.Dir(parent) {
		if above, _ := r.running(parent); above != nil {
			return nil, fmt.Errorf("no environment is up for %s, but one is for %s; run this there", project, parent)
		}
	}
	return nil, fmt.Errorf("no environment is up for %s; run `seatrial up` there first", project)
}

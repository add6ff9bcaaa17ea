package testrun

import (
	"context"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/cluster"
	"github.com/seatrial/seatrial/internal/environment"
	"github.com/seatrial/seatrial/internal/install/users"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/state"
	"github.com/seatrial/seatrial/internal/suite"
)

// testEnvironment is what a run uses of an environment.Environment. Tests have a fake one.
type testEnvironment interface {
	Converge(ctx context.Context, p *project.Project) error
	WhileUp(ctx context.Context, work func(context.Context) error) error
	Emit(event.Event)

	Client() *kube.Client
	Cluster() cluster.Cluster
	Traits() cluster.Traits
	FastPaths() bool
	State() state.State
	Secrets() *secret.Set
	InstallOwner() string
	UsedStubs(ctx context.Context) []string
	KnownStubs() []string
	CertManagerExited(ctx context.Context) bool

	MakeScratch() (string, error)
	Kubectl() string
	TestKubeconfig() string
	TestEnv(ctx context.Context, as string) ([]string, error)
	UserEnv(as string) ([]string, error)
}

// opener returns an environment that is as the project describes, and a function to call when the run has ended.
type opener func(context.Context, environment.Manager, *project.Project) (testEnvironment, func(), error)

func openWith(lifetime environment.Lifetime) opener {
	return func(ctx context.Context, m environment.Manager, p *project.Project) (testEnvironment, func(), error) {
		e, err := m.Open(ctx, p, lifetime)
		if err != nil {
			return nil, nil, err
		}
		return convergeOrClose(ctx, e, p)
	}
}

func convergeOrClose(ctx context.Context, e *environment.Environment, p *project.Project) (testEnvironment, func(), error) {
	release := func() { _ = e.Close(ctx) } // Close fails only for an environment that is to stay up.
	if err := e.Converge(ctx, p); err != nil {
		release()
		return nil, nil, err
	}
	return e, release, nil
}

// newTarget describes the environment to a suite whose commands run as a user, or if as is empty, as the administrator.
func newTarget(ctx context.Context, e testEnvironment, as, scratch string) (suite.Target, error) {
	variables, err := e.TestEnv(ctx, as)
	if err != nil {
		return suite.Target{}, err
	}
	limitedUsers, err := suiteUsers(e)
	if err != nil {
		return suite.Target{}, err
	}
	return suite.Target{
		Client:                e.Client(),
		Env:                   variables,
		Kubectl:               e.Kubectl(),
		Users:                 limitedUsers,
		As:                    as,
		Images:                e.State().Images,
		Disposable:            !e.Traits().Preexisting,
		FastNamespaceDeletion: e.FastPaths(),
		Scratch:               scratch,
		Secrets:               e.Secrets(),
	}, nil
}

// suiteUsers returns the users that a suite may act as.
func suiteUsers(e testEnvironment) (map[string]suite.User, error) {
	byName := map[string]suite.User{}
	for _, credential := range e.State().Users {
		client, err := e.Client().As([]byte(credential.Kubeconfig))
		if err != nil {
			return nil, err
		}
		variables, err := e.UserEnv(credential.Name)
		if err != nil {
			return nil, err
		}
		byName[credential.Name] = suite.User{Client: client, Env: variables}
	}
	return byName, nil
}

// checkUsers returns the users as the API server knows them. One that has a token is a service account there.
func checkUsers(e testEnvironment) []check.User {
	var all []check.User
	for _, credential := range e.State().Users {
		if credential.Token {
			all = append(all, check.User{Name: credential.Name, Username: users.Account(e.InstallOwner(), credential.Name)})
		} else {
			all = append(all, check.User{Name: credential.Name, Username: credential.Name, Groups: credential.Groups})
		}
	}
	return all
}

// refusalLog is empty for a cluster that keeps none.
func refusalLog(e testEnvironment) string {
	if log, ok := e.Cluster().(cluster.RefusalLog); ok {
		return log.RefusalLog()
	}
	return ""
}

package env

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/seatrial/seatrial/internal/install/users"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
)

func (s State) userNames() []string {
	var names []string
	for _, credential := range s.Users {
		names = append(names, credential.Name)
	}
	return names
}

// inheritedUser keeps a command that runs as a user from becoming the administrator by calling seatrial.
func inheritedUser(project string) string {
	if os.Getenv("SEATRIAL_PROJECT") != project {
		return ""
	}
	return os.Getenv("SEATRIAL_USER")
}

// credentialOf fails for a user that the environment lacks, or that the file has only since.
func (e *environment) credentialOf(name string) (users.Credential, error) {
	known := e.state.userNames()
	if i := slices.Index(known, name); i >= 0 {
		return e.state.Users[i], nil
	}
	if settings, err := config.Load(e.state.Project, e.state.Options); err == nil {
		if known = settings.UserNames(); slices.Contains(known, name) {
			return users.Credential{}, fmt.Errorf("the environment does not have the user %q yet; run `seatrial up`", name)
		}
	}
	return users.Credential{}, config.CheckUser(input.Position{}, name, known)
}

// identity writes the kubeconfigs that a command may have, which with as is that
// user's alone, and returns the variables that lead to them.
func (e *environment) identity(as string) ([]string, error) {
	handed, dir := e.state.Users, filepath.Join(e.dir, "users")
	var variables []string
	if as != "" {
		own, err := e.credentialOf(as)
		if err != nil {
			return nil, err
		}
		handed, dir = []users.Credential{own}, filepath.Join(e.dir, "as", as)
		variables = []string{"KUBECONFIG=" + filepath.Join(dir, as)}
	}
	if err := e.writeKubeconfigs(dir, handed); err != nil {
		return nil, fmt.Errorf("writing the users' kubeconfigs: %w", err)
	}
	return append(variables, "SEATRIAL_USER="+as, "SEATRIAL_USERS="+dir), nil
}

func (e *environment) writeKubeconfigs(dir string, credentials []users.Credential) error {
	if err := e.makeFolder(dir); err != nil {
		return err
	}
	atomicfile.RemoveAbandoned(dir)
	var errs []error
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		// A hidden file is one that another command is writing.
		if name := entry.Name(); name[0] != '.' && !slices.ContainsFunc(credentials, func(c users.Credential) bool { return c.Name == name }) {
			errs = append(errs, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	for _, credential := range credentials {
		errs = append(errs, atomicfile.Replace(filepath.Join(dir, credential.Name), []byte(credential.Kubeconfig)))
	}
	return errors.Join(errs...)
}

// actors returns the users that a suite may act as.
func (e *environment) actors() (map[string]suite.User, error) {
	actors := map[string]suite.User{}
	for _, credential := range e.state.Users {
		client, err := e.client.As([]byte(credential.Kubeconfig))
		if err != nil {
			return nil, err
		}
		variables, err := e.identity(credential.Name)
		if err != nil {
			return nil, err
		}
		actors[credential.Name] = suite.User{Client: client, Env: variables}
	}
	return actors, nil
}

// learnCredentials has them masked, since a command may print its kubeconfig.
func (e *environment) learnCredentials() {
	for _, credential := range e.state.Users {
		if client, err := kube.New([]byte(credential.Kubeconfig)); err == nil {
			e.secrets.Add(client.REST.BearerToken + string(client.REST.KeyData))
		}
	}
}

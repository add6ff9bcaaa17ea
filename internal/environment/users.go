package environment

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/install/users"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
)

// inheritedUser keeps a command that runs as a user from becoming the administrator by calling seatrial.
func inheritedUser(projectDir string) string {
	if os.Getenv("SEATRIAL_PROJECT") != projectDir {
		return ""
	}
	return os.Getenv("SEATRIAL_USER")
}

// credentialOf fails for a user that the environment lacks, or that was added to the file after it came up.
func (e *Environment) credentialOf(name string) (users.Credential, error) {
	var known []string
	for _, credential := range e.state.Users {
		if credential.Name == name {
			return credential, nil
		}
		known = append(known, credential.Name)
	}
	if settings, err := config.Load(e.state.Project, e.state.Options); err == nil {
		known = settings.UserNames()
	}
	if slices.Contains(known, name) {
		return users.Credential{}, fmt.Errorf("the environment does not have the user %q yet; run `seatrial up`", name)
	}
	return users.Credential{}, config.CheckUser(input.Position{}, name, known)
}

// UserEnv writes the users' kubeconfigs that a command may have, and returns the variables that lead to them.
// A command that runs as a user gets only that user's.
func (e *Environment) UserEnv(as string) ([]string, error) {
	credentials := e.state.Users
	dir := filepath.Join(e.dirAlias, "users")
	var variables []string
	if as != "" {
		own, err := e.credentialOf(as)
		if err != nil {
			return nil, err
		}
		credentials = []users.Credential{own}
		dir = filepath.Join(e.dirAlias, "as", as)
		variables = []string{"KUBECONFIG=" + filepath.Join(dir, as)}
	}
	if err := e.writeKubeconfigs(dir, credentials); err != nil {
		return nil, fmt.Errorf("writing the users' kubeconfigs: %w", err)
	}
	return append(variables, "SEATRIAL_USER="+as, "SEATRIAL_USERS="+dir), nil
}

func (e *Environment) writeKubeconfigs(dir string, credentials []users.Credential) error {
	if err := e.makeFolder(dir); err != nil {
		return err
	}
	atomicfile.RemoveAbandoned(dir)
	var errs []error
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		isWanted := slices.ContainsFunc(credentials, func(c users.Credential) bool { return c.Name == entry.Name() })
		// A hidden file is one that another command is writing.
		if !isWanted && !strings.HasPrefix(entry.Name(), ".") {
			errs = append(errs, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	for _, credential := range credentials {
		errs = append(errs, atomicfile.Replace(filepath.Join(dir, credential.Name), []byte(credential.Kubeconfig)))
	}
	return errors.Join(errs...)
}

// maskCredentials has the users' credentials masked, since a command may print its kubeconfig.
func (e *Environment) maskCredentials() {
	for _, credential := range e.state.Users {
		if client, err := kube.New([]byte(credential.Kubeconfig)); err == nil {
			e.secrets.Add(client.REST.BearerToken + string(client.REST.KeyData))
		}
	}
}

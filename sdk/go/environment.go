// Package seatrial gives Go tests a real cluster with a project's operator and
// users in it. It runs the seatrial program, so it links none of Kubernetes' servers.
package seatrial

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Environment is a project's cluster, images, components and users. Its zero
// value is ready to Start. After that it is safe for concurrent use.
type Environment struct {
	// Dir is the project's folder. By default it is that of the seatrial command that
	// runs the tests, or else the nearest one, from the current folder up, with a seatrial.yaml.
	Dir string
	// User is who the tests are by default. If it is set, they get no other credential.
	User string
	// Args are flags for seatrial, such as --provider=kind.
	Args []string
	// Scheme is for Client; by default client-go's.
	Scheme *runtime.Scheme
	// Progress gets what seatrial prints as it works.
	Progress io.Writer

	variables map[string]string
	stop      func() error
}

// Start joins the environment if it is up, and else starts one that lasts until
// Stop or the end of this process. It returns the configuration of the default
// user, who is the administrator unless one was named.
func (e *Environment) Start() (*rest.Config, error) {
	if e.variables != nil {
		return nil, errors.New("seatrial: the environment has already started")
	}
	if project := os.Getenv("SEATRIAL_PROJECT"); project != "" && (e.Dir == "" || sameFolder(e.Dir, project)) {
		e.variables = map[string]string{}
		for _, entry := range os.Environ() {
			name, value, _ := strings.Cut(entry, "=")
			e.variables[name] = value
		}
	} else if err := e.hold(); err != nil {
		return nil, err
	}
	config, err := e.Config("")
	if err != nil {
		return nil, errors.Join(err, e.Stop())
	}
	return config, nil
}

func (e *Environment) hold() error {
	args := []string{"hold"}
	if e.User != "" {
		args = append(args, "--as="+e.User)
	}
	args = append(args, e.Args...)
	args = append(args, "--", cmp.Or(e.Dir, nearestProject()))
	cmd := exec.Command(cmp.Or(os.Getenv("SEATRIAL"), "seatrial"), args...)
	var progress bytes.Buffer
	cmd.Stderr = &progress
	if e.Progress != nil {
		cmd.Stderr = io.MultiWriter(&progress, e.Progress)
	}
	lifeline, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, cmd.Start()); err != nil {
		return fmt.Errorf("cannot run seatrial; put it on the PATH, or name it in $SEATRIAL: %w", err)
	}
	e.stop = func() error {
		_ = lifeline.Close()
		if err := cmd.Wait(); err != nil {
			return fmt.Errorf("seatrial failed (%w):\n%s", err, bytes.TrimSpace(progress.Bytes()))
		}
		return nil
	}
	line, _ := bufio.NewReader(output).ReadBytes('\n')
	if err := json.Unmarshal(line, &e.variables); err != nil {
		if err := e.Stop(); err != nil {
			return err
		}
		return errors.New("seatrial did not describe the environment")
	}
	return nil
}

// Stop deletes an environment that Start made, and leaves one that it joined.
func (e *Environment) Stop() error {
	stop := e.stop
	e.stop, e.variables = nil, nil
	if stop == nil {
		return nil
	}
	return stop()
}

// Config returns the configuration of a user of seatrial.yaml, or with no name
// that of the default user.
func (e *Environment) Config(user string) (*rest.Config, error) {
	path, err := e.kubeconfig(user)
	if err != nil {
		return nil, err
	}
	loaded, err := clientcmd.LoadFromFile(path)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.NewDefaultClientConfig(*loaded, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	return config, nil
}

func (e *Environment) kubeconfig(user string) (string, error) {
	if e.variables == nil {
		return "", errors.New("seatrial: call Start first")
	}
	user = cmp.Or(user, e.User)
	if user == "" {
		return e.variables["KUBECONFIG"], nil
	}
	folder := e.variables["SEATRIAL_USERS"]
	entries, _ := os.ReadDir(folder) // a project with no users has none
	var known []string
	for _, entry := range entries {
		if known = append(known, entry.Name()); entry.Name() == user {
			return filepath.Join(folder, user), nil
		}
	}
	if acting := e.variables["SEATRIAL_USER"]; acting != "" {
		return "", fmt.Errorf("seatrial: the tests run as %q, and so cannot be %q", acting, user)
	}
	return "", fmt.Errorf("seatrial: there is no user %q; the users are: %s", user, cmp.Or(strings.Join(known, ", "), "none"))
}

// Environ returns the variables for a program that a test runs: this process's,
// with KUBECONFIG, the proxy, and kubectl on the PATH.
func (e *Environment) Environ() []string {
	environ := os.Environ()
	for name, value := range e.variables {
		environ = append(environ, name+"="+value)
	}
	if path, err := e.kubeconfig(""); err == nil {
		environ = append(environ, "KUBECONFIG="+path)
	}
	return (&exec.Cmd{Env: environ}).Environ()
}

func sameFolder(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// nearestProject falls back on the current folder, which gets a bare cluster.
func nearestProject() string {
	for dir, _ := os.Getwd(); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		for _, name := range []string{"seatrial.yaml", "seatrial.yml", "seatrial.json"} {
			if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
				return dir
			}
		}
	}
	return "."
}

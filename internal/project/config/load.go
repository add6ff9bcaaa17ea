package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/seatrial/seatrial/internal/project/input"
)

// Resolve returns the canonical path of a project's folder: absolute, and with links followed.
func Resolve(dir string) (string, error) {
	at := input.Position{File: dir}
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", input.Errorf(at, "the folder does not exist%s", input.SuggestPath("", dir))
	case err != nil:
		return "", input.Errorf(at, "cannot open the folder: %v", input.Cause(err))
	case !info.IsDir():
		return "", input.Errorf(at, "this is a file; name its folder, %q", filepath.Dir(dir))
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// Load reads the settings of the project in dir and reports all that is wrong
// with them. It leaves the files that they name to CheckPaths, since `prepare`
// may yet write those.
func Load(dir string, options Options) (*Config, error) {
	dir, err := Resolve(dir)
	if err != nil {
		return nil, err
	}
	config := &Config{
		Dir:     dir,
		Cluster: Cluster{Provider: defaultProvider(), Nodes: 1},
		Resync:  Resync{Quiet: defaultResync.Quiet, Patience: defaultResync.Patience},
		Explore: Explore{Patience: defaultExplore.Patience},
		Tests:   []Suite{{Name: "tests", Chainsaw: dir}},
	}
	config.File, err = findFile(dir)
	if err != nil {
		return nil, err
	}
	var document input.Node
	if config.File != "" {
		document, err = readDocument(config.File)
		if err != nil {
			return nil, err
		}
	}
	l := loader{dir: dir}
	document = l.applyProfiles(document, options.Profiles, config)
	config.Variables = l.projectVariables(document, options.Variables)
	document = l.substitute(l.chooseProvider(document, options, config), "", config.Variables)
	// A value that could not be filled in would only bring more errors.
	if config.File != "" && len(l.errs) == 0 {
		l.load(document, config)
	}
	if len(l.errs) == 0 {
		l.applyOptions(options, config)
	}
	if err := l.err(); err != nil {
		return nil, err
	}
	config.Cluster.Faults = options.Faults
	return config, nil
}

// fileNames are the names that a project's settings may have.
var fileNames = []string{FileName, "seatrial.yml", "seatrial.json"}

// findFile returns "" for a folder that has no settings.
func findFile(dir string) (string, error) {
	found := ""
	for _, name := range fileNames {
		file := filepath.Join(dir, name)
		if _, err := os.Lstat(file); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if found != "" {
			return "", input.Errorf(input.Position{File: file}, "there is also %s; keep one of them", filepath.Base(found))
		}
		found = file
	}
	if found == "" {
		return "", misnamedFile(dir)
	}
	return found, nil
}

// misnamedFile fails for a file whose name is nearly seatrial.yaml. Without that, the typo would silently give a bare cluster.
func misnamedFile(dir string) error {
	entries, _ := os.ReadDir(dir) // an unreadable folder is reported when its tests are looked for
	for _, entry := range entries {
		if _, near := input.Nearest(entry.Name(), []string{FileName}); near && !entry.IsDir() {
			return input.Errorf(input.Position{File: filepath.Join(dir, entry.Name())}, "this file is not read; rename it to %s", FileName)
		}
	}
	return nil
}

func readDocument(file string) (input.Node, error) {
	documents, err := input.ReadYAML(file)
	switch {
	case err != nil:
		return input.Node{}, err
	case len(documents) == 0:
		at := input.Position{File: file, Line: 1}
		return input.Node{}, input.Errorf(at, `the file is empty; start it with "apiVersion: %s"`, APIVersion)
	case len(documents) > 1:
		return input.Node{}, input.Errorf(documents[1].Position(), `the file must hold one document; remove the "---" above this line`)
	}
	return documents[0], nil
}

func (l *loader) load(document input.Node, config *Config) {
	var file fileEntry
	if l.decode(document, "the file", &file) {
		l.apiVersion(document, file.APIVersion)
	}
	l.cluster(file.Cluster, config)
	config.Prepare = l.prepare(file.Prepare)
	config.Images, config.Stubs = l.images(file.Images)
	config.Components = l.components(file.Components)
	config.Users = l.users(file.Users)
	config.Forwards = l.forwards(file.Forward)
	l.hosts(file.Hosts, config)
	if file.Tests != nil {
		config.Tests = l.suites(file.Tests, config)
	}
	for i := range config.Tests {
		config.Tests[i].ComponentPaths = config.componentPaths()
	}
	config.FailOnRestart = file.FailOnRestart
	config.Resync = l.resync(document)
	config.Explore = l.explore(document, config.Resync)
}

func (l *loader) apiVersion(document input.Node, version string) {
	node, found := document.Get("apiVersion")
	switch {
	case !found:
		l.failf(document.Position(), `"apiVersion" is missing; start the file with "apiVersion: %s"`, APIVersion)
	case version != APIVersion:
		l.fail(node.Mismatch(`"apiVersion"`, APIVersion))
	}
}

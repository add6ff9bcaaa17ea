// Package config reads seatrial.yaml. Every value keeps its place in the file,
// so that later stages can point at it.
package config

import (
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/internal/project/input"
)

// Names that the file uses.
const (
	FileName   = "seatrial.yaml"
	APIVersion = "seatrial/v1"
)

// The built-in components.
const (
	CertManager    = "cert-manager"
	PrometheusCRDs = "prometheus-crds"
	GatewayAPICRDs = "gateway-api-crds"
)

var builtins = []string{CertManager, PrometheusCRDs, GatewayAPICRDs}

// Config is a project's settings. Its paths are absolute.
type Config struct {
	Dir string
	// File is empty for a folder that has none.
	File    string
	Cluster Cluster
	// ClusterAt has the positions of the keys of "cluster", for errors that are found only when the cluster starts.
	ClusterAt map[string]input.Position
	Mirrors   Mirrors
	Delivery  Delivery
	// Profiles are the names of all that the file defines.
	Profiles []string
	// Variables are those of --var and of files. Commands get them in their environment.
	Variables map[string]string
	Prepare   []Command
	Images    []Image
	Stubs     Stubs
	// Components are in an order in which they can be installed.
	Components []Component
	Users      []User
	Hosts      Hosts
	// NoProxy is set by "hosts: false". seatrial then does not change the proxy variables of commands.
	NoProxy  bool
	Forwards []Forward
	Tests    []Suite
	Resync   Resync
	Explore  Explore
	// FailOnRestart fails a run in which a component's container restarts or panics.
	FailOnRestart bool
}

// Command is a shell command.
type Command struct {
	Script string
	// Shell is the program and options that take Script as their last argument. Empty means sh -c.
	Shell []string
	// Inputs are patterns for the files that a `prepare` command depends on.
	Inputs []string
	At     input.Position
}

// Image is an image to build. At most one of Go, Dir, Archive and Dockerfile is set;
// with none of them, it is Base with Contents.
type Image struct {
	Name string
	// Go is a folder, or an import path if it is not absolute.
	Go         string
	Dir        string
	Archive    string
	Dockerfile string
	Path       string

	Base     string
	LDFlags  string
	Tags     Words
	Env      map[string]string
	Contents Contents

	// Cover, if set, builds a Go program with coverage. The program sends the value with its requests to the collector.
	Cover string

	Context string
	Args    map[string]string
	Target  string
	// Builder is seatrial, docker or podman, or empty for the default.
	Builder string
	// At is where the source is named.
	At input.Position
}

// Component is something to install. It has one source: Builtin, Kustomize,
// Manifests, Helm or Run. With Patch, its Manifests and Inline are partial objects.
type Component struct {
	Name    string
	Builtin string
	// Version is the upstream release of a Builtin.
	Version   string
	Kustomize Path
	Overrides Overrides
	// LoadRestrictor is LoadAnywhere, LoadRootOnly, or empty if the file does not say.
	LoadRestrictor string
	Manifests      []Path
	Helm           *Helm
	Run            string
	Undo           string
	Patch          bool
	Inline         []input.Object
	// Host is nil unless a command runs in the place of the component's Deployment. The component then needs no source.
	Host *HostCommand

	Needs []string
	Wait  []Wait
	// SkipReady applies the objects and does not wait for them.
	SkipReady bool
	// Namespace is for the objects that name none.
	Namespace string
	Timeout   time.Duration
	// At is where the source is named.
	At input.Position
}

// Path is a file or folder that the user named. A component's may also be a URL,
// or start with ModulePrefix.
type Path struct {
	Name string
	// SHA256 is what a download must have, if set.
	SHA256 string
	At     input.Position
}

// Suite is a set of tests. Exactly one of Chainsaw, Run and Findings is set.
type Suite struct {
	Name     string
	Chainsaw string
	Run      string
	Findings string
	Env      map[string]string
	// As is the user that the suite runs as, in place of the administrator.
	As string
	// Setup runs before the suite.
	Setup []Command
	// Profile is what the components are brought to before the suite runs.
	Profile string
	// Config is a Chainsaw configuration file, and Values are files for $values.
	Config Path
	Values []Path
	// Selector is what the labels of the tests to run must match.
	Selector labels.Requirements
	// ComponentPaths are the components' files and folders. The search for tests skips
	// them, since a manifest such as 01-crds.yaml is named like a step of a test.
	ComponentPaths []string
	// Shell runs Run, as in Command. ShellAt is where it is named.
	Shell   []string
	ShellAt input.Position
	// Shims are the programs that seatrial stands in for, in Run and Setup.
	Shims []string
	// Envtest runs Run under `seatrial envtest`.
	Envtest bool
	// JUnit holds patterns for the reports that a Run command writes.
	JUnit []Path
	// Timeout limits a Run command; zero means no limit.
	Timeout time.Duration
	// At is where Chainsaw, Run or Findings is named.
	At input.Position
}

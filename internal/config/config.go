// Package config reads seatrial.yaml. Every value keeps its place in the file,
// so that later stages can point at it.
package config

import (
	"time"

	"github.com/seatrial/seatrial/internal/input"
)

// Names that the file uses.
const (
	FileName    = "seatrial.yaml"
	APIVersion  = "seatrial/v1"
	CertManager = "cert-manager"
)

// Config is a project's settings. Its paths are absolute.
type Config struct {
	Dir string
	// File is empty for a folder that has none.
	File    string
	Cluster Cluster
	// ClusterAt is where each key of "cluster" is, for what only the cluster can check.
	ClusterAt map[string]input.Position
	Mirrors   Mirrors
	Delivery  Delivery
	// Profiles are the names of all that the file defines.
	Profiles []string
	// Variables are those of --var and of files. Commands get them in their environment.
	Variables map[string]string
	Prepare   []Command
	Images    []Image
	// Components are in an order in which they can be installed.
	Components []Component
	Users      []User
	Hosts      Hosts
	// NoProxy leaves the proxy variables of commands alone.
	NoProxy  bool
	Forwards []Forward
	Tests    []Suite
	Resync   Resync
	// FailOnRestart fails a run in which a component's container restarts.
	FailOnRestart bool
}

// Command is a shell command.
type Command struct {
	Script string
	At     input.Position
}

// Image is an image to build. Exactly one of Go, Dir, Archive and Dockerfile is set.
type Image struct {
	Name string `json:"name"`
	// Go is a folder, or an import path if it is not absolute.
	Go         string `json:"go"`
	Dir        string `json:"dir"`
	Archive    string `json:"archive"`
	Dockerfile string `json:"dockerfile"`
	Path       string `json:"path"`

	Base    string            `json:"base"`
	LDFlags string            `json:"ldflags"`
	Tags    Words             `json:"tags"`
	Env     map[string]string `json:"-"`

	// Cover, if set, builds a Go program for coverage, and is what its agent asks of a collector.
	Cover string `json:"-"`

	Context string            `json:"context"`
	Args    map[string]string `json:"-"`
	// At is where the source is named.
	At input.Position `json:"-"`
}

// Component is something to install. It has one source: Builtin, Kustomize,
// Manifests, Helm or Run. With Patch, its Manifests and Inline are partial objects.
type Component struct {
	Name    string `json:"name"`
	Builtin string `json:"builtin"`
	// Version is the upstream release of a Builtin.
	Version   string         `json:"version"`
	Kustomize Path           `json:"-"`
	Overrides Overrides      `json:"-"`
	Manifests []Path         `json:"-"`
	Helm      *Helm          `json:"-"`
	Run       string         `json:"run"`
	Undo      string         `json:"undo"`
	Patch     bool           `json:"-"`
	Inline    []input.Object `json:"-"`

	Needs []string `json:"-"`
	Wait  []Wait   `json:"-"`
	// Namespace is for the objects that name none.
	Namespace string        `json:"namespace"`
	Timeout   time.Duration `json:"timeout"`
	// At is where the source is named.
	At input.Position `json:"-"`
}

// Path is a file or folder that the user named. A component's may also be a URL,
// or start with ModulePrefix.
type Path struct {
	Name string
	// SHA256 is what a download must have, if set.
	SHA256 string
	At     input.Position
}

// Suite is a set of tests. Exactly one of Chainsaw and Run is set.
type Suite struct {
	Name     string            `json:"name"`
	Chainsaw string            `json:"chainsaw"`
	Run      string            `json:"run"`
	Env      map[string]string `json:"-"`
	// As is the user that the suite runs as, in place of the administrator.
	As string `json:"as"`
	// Setup runs before the suite.
	Setup []Command `json:"-"`
	// Profile is what the components are brought to before the suite runs.
	Profile string `json:"profile"`
	// Config is a Chainsaw configuration file, and Values are files for $values.
	Config Path   `json:"-"`
	Values []Path `json:"-"`
	// NotTests are the components' files and folders, whose names may look like
	// those of a test made of numbered files.
	NotTests []string `json:"-"`
	// JUnit holds patterns for the reports that a Run command writes.
	JUnit []Path `json:"-"`
	// Timeout limits a Run command; zero means no limit.
	Timeout time.Duration `json:"timeout"`
	// At is where Chainsaw or Run is named.
	At input.Position `json:"-"`
}

package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/cluster/daemon"
	"github.com/seatrial/seatrial/internal/install/users"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/sys/atomicfile"
)

const (
	stateFile   = "state.json"
	stateFormat = 1
)

// State is what is saved of an environment.
type State struct {
	Format  int            `json:"format"`
	Project string         `json:"project"`
	Started time.Time      `json:"started"`
	Cluster config.Cluster `json:"cluster"`
	// Kubeconfig is the original; commands get a copy, which they may change.
	Kubeconfig string       `json:"kubeconfig"`
	Kubernetes string       `json:"kubernetes"`
	Images     imageset.Set `json:"images"`
	Components []Component  `json:"components"`
	// Options are the flags that it came up with, and Variables what its commands get.
	Options   config.Options     `json:"options,omitzero"`
	Variables map[string]string  `json:"variables,omitempty"`
	Users     []users.Credential `json:"users,omitempty"`
	Hosts     config.Hosts       `json:"hosts,omitempty"`
	NoProxy   bool               `json:"noProxy,omitempty"`
	Forwards  []daemon.Forward   `json:"forwards,omitempty"`
	Stubs     config.Stubs       `json:"stubs,omitempty"`
	// Machine is part of the name of the install's record on a preexisting cluster. Earlier releases did not set it.
	Machine string `json:"machine,omitempty"`
	// Undo has the undo command of each component that ever ran one.
	Undo map[string]string `json:"undo,omitempty"`
	// HostCommands is a fingerprint of those that seatrial.yaml declares, and OnHost has their Deployments.
	HostCommands string                 `json:"hostCommands,omitempty"`
	OnHost       []types.NamespacedName `json:"onHost,omitempty"`
	Installed    Installed              `json:"installed,omitzero"`
}

// Installed has fingerprints of what the last install was made from, and of the objects that it left.
type Installed struct {
	Inputs  string `json:"inputs"`
	Objects string `json:"objects"`
}

// Component is how a component's last install ended.
type Component struct {
	Name  string `json:"name"`
	Ready bool   `json:"ready"`
}

// ComponentNames returns the names of the components, in the order of their install.
func (s State) ComponentNames() []string {
	var names []string
	for _, component := range s.Components {
		names = append(names, component.Name)
	}
	return names
}

// ErrNewer is the error for a state in a format that this release does not know.
var ErrNewer = errors.New("was written by a newer seatrial")

// IsSaved reports whether an environment's folder has a state.
func IsSaved(dir string) bool { return Exists(filepath.Join(dir, stateFile)) }

// Read returns the state in an environment's folder, which is empty if none was saved.
// With an error, it is also empty.
func Read(dir string) (State, error) {
	path := filepath.Join(dir, stateFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return State{}, nil
	}
	if err != nil {
		return State{}, err
	}
	// The format is read alone, since in a newer one the other fields may have other types.
	var head struct{ Format int }
	if json.Unmarshal(data, &head) == nil && head.Format > stateFormat {
		return State{}, fmt.Errorf("%s %w (format %d, and this one knows %d); use that one, also for `seatrial down`",
			path, ErrNewer, head.Format, stateFormat)
	}
	var state State
	if err := json.Unmarshal(data, &state); err != nil {
		return State{}, fmt.Errorf("%s is damaged (%w); run `seatrial down` and start again", path, err)
	}
	return state, nil
}

// Save replaces the state in an environment's folder.
func (s State) Save(dir string) error {
	s.Format = stateFormat
	data, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	atomicfile.RemoveAbandoned(dir)
	return atomicfile.Replace(filepath.Join(dir, stateFile), data)
}

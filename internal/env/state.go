package env

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/seatrial/seatrial/internal/atomicfile"
	"github.com/seatrial/seatrial/internal/cluster/sidecar"
	"github.com/seatrial/seatrial/internal/config"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/user"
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
	Kubeconfig string           `json:"kubeconfig"`
	Kubernetes string           `json:"kubernetes"`
	Images     image.Set        `json:"images"`
	Components []ComponentState `json:"components"`
	// Options are the flags that it came up with, and Variables what its commands get.
	Options   config.Options    `json:"options,omitzero"`
	Variables map[string]string `json:"variables,omitempty"`
	Users     []user.Credential `json:"users,omitempty"`
	Hosts     config.Hosts      `json:"hosts,omitempty"`
	NoProxy   bool              `json:"noProxy,omitempty"`
	Forwards  []sidecar.Forward `json:"forwards,omitempty"`
	// Undo has the undo command of each component that ever ran one.
	Undo map[string]string `json:"undo,omitempty"`
}

// ComponentState is how a component's last install ended.
type ComponentState struct {
	Name  string `json:"name"`
	Ready bool   `json:"ready"`
}

func readState(dir string) (State, error) {
	var state State
	path := filepath.Join(dir, stateFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return state, err
	}
	if err := json.Unmarshal(data, &state); err != nil {
		return state, fmt.Errorf("%s is damaged (%w); run `seatrial down` and start again", path, err)
	}
	if state.Format > stateFormat {
		return state, fmt.Errorf("%s was written by a newer seatrial; use that one, or run `seatrial down`", path)
	}
	return state, nil
}

func (s State) save(dir string) error {
	s.Format = stateFormat
	data, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Replace(filepath.Join(dir, stateFile), data)
}

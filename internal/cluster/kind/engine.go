package kind

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	kindcluster "sigs.k8s.io/kind/pkg/cluster"

	"github.com/seatrial/seatrial/internal/sys/atomicfile"
	"github.com/seatrial/seatrial/internal/sys/host"
)

// engineRecord says which container engine has a cluster's nodes. It is written before any node is made.
type engineRecord struct {
	// Program is empty if no engine was chosen, and so nothing was made.
	Program string `json:"program"`
	ID      string `json:"id,omitempty"`
}

func (c kindCluster) recordFile() string { return filepath.Join(c.dir, "kind-engine.json") }

func (c kindCluster) writeRecord(record engineRecord) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return atomicfile.Replace(c.recordFile(), data)
}

// familyOf returns the name of kind's driver for a program, as it appears in a node's provider ID.
func familyOf(engine string) string {
	if engine == "docker" || engine == "podman" {
		return engine
	}
	return "nerdctl"
}

func driver(engine string) *kindcluster.Provider {
	switch engine {
	case "docker":
		return kindcluster.NewProvider(kindcluster.ProviderWithDocker())
	case "podman":
		return kindcluster.NewProvider(kindcluster.ProviderWithPodman())
	}
	return kindcluster.NewProvider(kindcluster.ProviderWithNerdctl(engine))
}

// chooseEngine finds an engine that answers, and records it.
func (c kindCluster) chooseEngine(ctx context.Context) (string, error) {
	if err := c.writeRecord(engineRecord{}); err != nil {
		return "", err
	}
	engine, err := host.KindEngine(ctx)
	if err != nil {
		return "", fmt.Errorf("kind cannot be used, since %w", err)
	}
	id, err := host.EngineID(ctx, engine)
	if err != nil {
		return "", fmt.Errorf("kind cannot be used, since %w", err)
	}
	return engine, c.writeRecord(engineRecord{Program: engine, ID: id})
}

// ownEngine returns the engine that has the cluster's nodes, or "" if it is certain that there are none.
func (c kindCluster) ownEngine(ctx context.Context) (string, error) {
	data, err := os.ReadFile(c.recordFile())
	if errors.Is(err, fs.ErrNotExist) { // An earlier release made the cluster.
		return findEngineOf(ctx, c.name, host.InstalledKindEngines(ctx))
	}
	if err != nil {
		return "", err
	}
	var record engineRecord
	if err := json.Unmarshal(data, &record); err != nil {
		return findEngineOf(ctx, c.name, host.InstalledKindEngines(ctx))
	}
	if record.Program == "" {
		return "", nil
	}
	found, id, err := hasNodes(ctx, record.Program, c.name)
	switch {
	case err != nil:
		return "", fmt.Errorf("it was made with %s, and %w", record.Program, err)
	case found:
		return record.Program, nil
	case record.ID != "" && id != record.ID:
		return "", fmt.Errorf("it was made on the %s engine %q, and %[1]s now reaches %[3]q; "+
			"go back to the user, context or DOCKER_HOST that made it", record.Program, record.ID, id)
	}
	return "", nil
}

// findEngineOf returns the first of engines that has a cluster's nodes. It returns "" only if each says that it has none.
func findEngineOf(ctx context.Context, clusterName string, engines []string) (string, error) {
	if len(engines) == 0 {
		return "", errors.New("no container engine is on the PATH")
	}
	var failures []error
	for _, engine := range engines {
		found, _, err := hasNodes(ctx, engine, clusterName)
		if found {
			return engine, nil
		}
		failures = append(failures, err)
	}
	return "", errors.Join(failures...)
}

func hasNodes(ctx context.Context, engine, clusterName string) (found bool, engineID string, err error) {
	// This comes first, since kind would wait for ever on an engine that hangs.
	engineID, err = host.EngineID(ctx, engine)
	if err != nil {
		return false, "", err
	}
	nodes, err := driver(engine).ListNodes(clusterName)
	if err != nil {
		return false, "", fmt.Errorf("%s fails: %w", engine, withOutput(err))
	}
	return len(nodes) > 0, engineID, nil
}

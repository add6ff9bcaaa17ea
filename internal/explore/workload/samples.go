package workload

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

// sampleFolders are where projects usually keep their samples.
var sampleFolders = []string{"config/samples", "deploy/samples", "samples"}

// maxTogether is how many files of samples are also tried as one workload, in case they depend on each other.
const maxTogether = 6

// Samples returns a workload for each file of the project's samples. A mistake in a file is
// an error if seatrial.yaml names its place, and otherwise only a warning.
func Samples(project *config.Config, emit event.Sink) ([]Workload, error) {
	files, err := sampleFiles(project)
	if err != nil {
		return nil, err
	}
	var workloads []Workload
	var all []input.Object
	for _, file := range files {
		objects, err := input.ReadObjects(file)
		if err != nil && len(project.Explore.Samples) > 0 {
			return nil, err
		}
		if err != nil {
			emit(event.Warning{Text: "this sample is left out: " + err.Error()})
		}
		if len(objects) > 0 {
			name, _ := filepath.Rel(project.Dir, file) // Both are absolute.
			workloads = append(workloads, Workload{Name: name, Steps: creations(objects)})
			all = append(all, objects...)
		}
	}
	if len(workloads) > 1 && len(workloads) <= maxTogether {
		workloads = append(workloads, Workload{Name: "all samples", Steps: creations(all)})
	}
	return workloads, nil
}

func sampleFiles(project *config.Config) ([]string, error) {
	places := project.Explore.Samples
	for _, folder := range sampleFolders {
		path := filepath.Join(project.Dir, folder)
		if _, err := os.Stat(path); err == nil && len(places) == 0 {
			places = []config.Path{{Name: path}}
		}
	}
	var files []string
	for _, place := range places {
		err := filepath.WalkDir(place.Name, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			isManifest := slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path))
			if !entry.IsDir() && (path == place.Name || isManifest && !strings.HasPrefix(entry.Name(), "kustomization.")) {
				files = append(files, path)
			}
			return nil
		})
		if err != nil {
			return nil, input.Errorf(place.At, "cannot read the samples in %s: %v%s",
				input.Display(place.Name), input.Cause(err), input.SuggestPath(project.Dir, place.Name))
		}
	}
	return files, nil
}

// creations gives every object a namespace. The first run takes it from those that are cluster-scoped.
func creations(objects []input.Object) Steps {
	var steps Steps
	create := func(ref Ref, object map[string]any) {
		if steps.CreationOf(ref) < 0 {
			steps = append(steps, creation(ref, object))
		}
	}
	for _, object := range objects {
		ref := RefOf(object.Object)
		ref.Name = cmp.Or(ref.Name, object.GetGenerateName()+"sample")
		if !ref.IsNamespace() {
			ref.Namespace = cmp.Or(ref.Namespace, OwnNamespace)
			create(Ref{APIVersion: "v1", Kind: "Namespace", Name: ref.Namespace}, nil)
		}
		create(ref, object.Object)
	}
	return steps[:min(len(steps), maxSteps)]
}

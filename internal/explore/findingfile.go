package explore

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/util/json"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/explore/oracle"
	"github.com/seatrial/seatrial/internal/explore/trial"
	"github.com/seatrial/seatrial/internal/explore/workload"
	"github.com/seatrial/seatrial/internal/project/input"
)

const (
	// FindingFile is the file in a finding's folder that is replayed.
	FindingFile   = "finding.yaml"
	findingFormat = 1
	placeholder   = "placeholder"
	notAFinding   = "this is not a finding as `seatrial explore` writes one"
)

// finding is a FindingFile. Users keep these as tests, so every later release must read them.
type finding struct {
	Format  int        `json:"format"`
	ID      string     `json:"id"`
	Kind    trial.Kind `json:"kind"`
	Summary string     `json:"summary,omitempty"`
	// Symptoms are IDs. The bug is there while a run has any of them.
	Symptoms []string `json:"symptoms"`
	Profile  string   `json:"profile,omitempty"`
	// SecretsLeftOut says that the steps need values which were not saved.
	SecretsLeftOut bool           `json:"secretsLeftOut,omitempty"`
	Steps          workload.Steps `json:"steps"`

	path string
}

// withoutSecrets replaces the values of the Secrets that the user writes, and reports whether there were any.
func withoutSecrets(t trial.Trial) (trial.Trial, bool) {
	t.Steps = slices.Clone(t.Steps)
	replaced := false
	for i, step := range t.Steps {
		if step.Kind != "Secret" || step.APIVersion != "v1" || step.Drift {
			continue
		}
		fields := maps.Clone(step.Fields)
		for key, harmless := range map[string]string{"data": "cGxhY2Vob2xkZXI=", "stringData": placeholder} {
			values, _ := fields[key].(map[string]any)
			values = maps.Clone(values)
			for name, value := range values {
				if value != nil && value != harmless {
					values[name], fields[key], replaced = harmless, values, true
				}
			}
		}
		t.Steps[i].Fields = fields
	}
	return t, replaced
}

func encodeFinding(from workload.Workload, t trial.Trial, symptoms oracle.Symptoms, summary string, mask func(string) string) []byte {
	t, hadSecrets := withoutSecrets(t)
	saved := finding{
		Format: findingFormat, ID: symptoms[0].ID(), Kind: t.Kind, Summary: summary, Symptoms: symptoms.IDs(), Profile: from.Profile,
		SecretsLeftOut: hadSecrets, Steps: t.Steps,
	}
	for i, step := range saved.Steps {
		if step.Kind == "Secret" || step.Fields == nil {
			continue
		}
		// Another object may quote a secret variable.
		masked, _ := maskTexts(step.Fields, mask).(map[string]any)
		before := saved.Steps.Hash()
		saved.Steps[i].Fields = masked
		saved.SecretsLeftOut = saved.SecretsLeftOut || saved.Steps.Hash() != before
	}
	encoded, _ := yaml.Marshal(saved) // The fields were decoded from JSON.
	return append([]byte("# Found by `seatrial explore`. Run it again with `seatrial explore --replay FOLDER`.\n"), encoded...)
}

func maskTexts(value any, mask func(string) string) any {
	switch value := value.(type) {
	case string:
		return mask(value)
	case []any:
		masked := make([]any, len(value))
		for i, item := range value {
			masked[i] = maskTexts(item, mask)
		}
		return masked
	case map[string]any:
		masked := map[string]any{}
		for key, item := range value {
			masked[key] = maskTexts(item, mask)
		}
		return masked
	}
	return value
}

// readFinding takes a finding's folder, or its file.
func readFinding(path string) (finding, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return finding{}, input.Errorf(input.Position{File: path}, "there is no such finding%s", input.SuggestPath("", path))
	}
	if err == nil && info.IsDir() {
		path = filepath.Join(path, FindingFile)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return finding{}, input.Errorf(input.Position{File: filepath.Dir(path)},
				"this folder has no %s; name one finding's folder, as findings/ID", FindingFile)
		}
	}
	documents, err := input.ReadYAML(path)
	if err != nil {
		return finding{}, err
	}
	if len(documents) != 1 {
		return finding{}, input.Errorf(input.Position{File: path}, "the file must hold one finding, as `seatrial explore` has written it")
	}
	return decodeFinding(documents[0])
}

func decodeFinding(document input.Node) (finding, error) {
	value, err := document.Value()
	if err != nil {
		return finding{}, err
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return finding{}, err
	}
	f := finding{path: document.File}
	unknown, err := strictjson.UnmarshalStrict(encoded, &f)
	at := document.Position()
	switch {
	case f.Format > findingFormat:
		return f, input.Errorf(at, "this finding has the format %d, which is from a later seatrial; upgrade it", f.Format)
	case err != nil || len(unknown) > 0:
		return f, input.Errorf(at, "%s: %v", notAFinding, errors.Join(append(unknown, err)...))
	case f.Format < 1 || len(f.Symptoms) == 0 || len(f.Steps) == 0:
		return f, input.Errorf(at, `%s: it needs "format", "symptoms" and "steps"`, notAFinding)
	case f.SecretsLeftOut:
		key, _ := document.Key("secretsLeftOut")
		return f, input.Errorf(key.Position(),
			"this finding needs secret values that were not saved; put them in its steps, and remove this key")
	}
	return f, checkSteps(document, f.Steps)
}

func checkSteps(document input.Node, steps workload.Steps) error {
	list, _ := document.Get("steps")
	actions := []workload.Action{workload.Create, workload.Update, workload.Delete, workload.Restart}
	for i, step := range steps {
		at := list.Items()[i].Position()
		switch {
		case !slices.Contains(actions, step.Action):
			return input.Errorf(at, `"action" must be create, update, delete or restart, not %q`, step.Action)
		case step.Action != workload.Restart && (step.APIVersion == "" || step.Kind == "" || step.Name == ""):
			return input.Errorf(at, `the step needs "apiVersion", "kind" and "name"`)
		case step.Rushed && i == len(steps)-1:
			return input.Errorf(at, `the last step cannot be "rushed"; add the step that follows it`)
		case i == 0 && (step.Action == workload.Restart || step.Drift):
			return input.Errorf(at, "the first step must be one of the user's own writes")
		}
	}
	return nil
}

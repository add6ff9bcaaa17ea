package config_test

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/seatrial/seatrial/internal/project/config"
)

// judges are the two that must agree on a file.
type judges struct {
	*testing.T
	schema *jsonschema.Schema
	dir    string
}

func newJudges(t *testing.T) judges {
	text, err := config.FileSchema().JSON()
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", parsed); err != nil {
		t.Fatal(err)
	}
	schema, err := compiler.Compile("schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return judges{t, schema, t.TempDir()}
}

// validate reads the text as YAML 1.2, as editors do.
func (j judges) validate(text string) error {
	var value any
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		return err
	}
	return j.schema.Validate(value)
}

func (j judges) load(text string, options config.Options) (*config.Config, error) {
	if err := os.WriteFile(filepath.Join(j.dir, config.FileName), []byte(text), 0o644); err != nil {
		j.Fatal(err)
	}
	return config.Load(j.dir, options)
}

func (j judges) loadWithProfiles(text string) error {
	loaded, err := j.load(text, config.Options{})
	if err == nil && len(loaded.Profiles) > 0 {
		_, err = j.load(text, config.Options{Profiles: loaded.Profiles})
	}
	return err
}

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func everyKey(t *testing.T) []string {
	return strings.Split(read(t, "testdata/every-key.yaml"), "---\n")
}

var (
	yamlBlock = regexp.MustCompile("(?s)```yaml\n(.*?)```")
	variable  = regexp.MustCompile(`\$\{(\w+)\}`)
)

// settingsIn returns what may be a seatrial.yaml in a file. A page may show only
// some keys of the file, or of a component.
func settingsIn(t *testing.T, path string) (texts []string) {
	switch {
	case filepath.Base(path) == config.FileName:
		texts = append(texts, read(t, path))
	case filepath.Ext(path) == ".txtar":
		for _, file := range txtar.Parse([]byte(read(t, path))).Files {
			if bytes.Contains(file.Data, []byte(config.APIVersion)) {
				texts = append(texts, string(file.Data))
			}
		}
	case filepath.Ext(path) == ".md":
		for _, block := range yamlBlock.FindAllStringSubmatch(read(t, path), -1) {
			texts = append(texts, block[1], header+block[1], header+"components:\n- name: a\n  "+strings.ReplaceAll(block[1], "\n", "\n  "))
		}
	}
	return texts
}

func TestTheRepositorysOwnFilesAreValid(t *testing.T) {
	j := newJudges(t)
	for _, root := range []string{"README.md", "docs", "examples", "sdk", "test"} {
		checked := 0
		err := filepath.WalkDir(filepath.Join("../../..", root), func(path string, _ fs.DirEntry, err error) error {
			for _, text := range settingsIn(t, path) {
				options := config.Options{Variables: map[string]string{}}
				for _, use := range variable.FindAllStringSubmatch(text, -1) {
					options.Variables[use[1]] = "a"
				}
				// Scripts also hold mistakes, and not all that a page shows is this file.
				if _, err := j.load(text, options); err != nil && filepath.Base(path) != config.FileName {
					continue
				}
				checked++
				if err := j.validate(text); err != nil {
					t.Errorf("%s: %v\n%s", path, err, text)
				}
			}
			return err
		})
		t.Logf("%s: %d", root, checked)
		if err != nil || checked == 0 {
			t.Errorf("found nothing to check in %s: %v", root, err)
		}
	}
}

// keysOf maps each key's path, such as .cluster.nodes, to its description.
func keysOf(schema config.Schema, path string, into map[string]string) {
	for _, key := range schema.Keys {
		if key.Ref == "" {
			into[path+"."+key.Name] = key.Description
			keysOf(key.Schema, path+"."+key.Name, into)
		}
	}
	if schema.Items != nil {
		keysOf(*schema.Items, path, into)
	}
	if values, named := schema.OtherKeys.(config.Schema); named {
		keysOf(values, path+".*", into)
	}
}

func TestEveryKeyIsDescribed(t *testing.T) {
	keys := map[string]string{}
	keysOf(config.FileSchema(), "", keys)
	upstreams := regexp.MustCompile(`\.(rules|overrides\.images|overrides\.patches)\.`)
	for path, description := range keys {
		if description == "" && !upstreams.MatchString(path) || strings.Count(description, "`")%2 != 0 {
			t.Errorf("%s is described as %q", path, description)
		}
	}
}

// eachEntry visits every key and value, with a function that returns the text as it then is.
func eachEntry(t *testing.T, text string, visit func(path string, key, value *yaml.Node, current func() string)) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		t.Fatal(err)
	}
	current := func() string {
		data, err := yaml.Marshal(&document)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	var walk func(node *yaml.Node, path string)
	walk = func(node *yaml.Node, path string) {
		for i, child := range node.Content {
			if node.Kind != yaml.MappingNode {
				walk(child, path)
			} else if i%2 == 1 {
				key := node.Content[i-1]
				visit(path+"."+key.Value, key, child, current)
				walk(child, path+"."+key.Value)
			}
		}
	}
	walk(&document, "")
}

func TestBothKnowTheSameKeys(t *testing.T) {
	j := newJudges(t)
	untried := map[string]string{}
	keysOf(config.FileSchema(), "", untried)
	for _, text := range everyKey(t) {
		if loading, validating := j.loadWithProfiles(text), j.validate(text); loading != nil || validating != nil {
			t.Fatalf("loading: %v\nvalidating: %v\n%s", loading, validating, text)
		}
		eachEntry(t, text, func(path string, key, _ *yaml.Node, current func() string) {
			spelt := key.Value
			key.Value += "x"
			misspelt := current()
			key.Value = spelt
			loading, validating := j.loadWithProfiles(misspelt), j.validate(misspelt)
			unknown := loading != nil && strings.Contains(loading.Error(), `unknown key "`+spelt+`x"`)
			if unknown != (validating != nil) {
				t.Errorf("with %sx:\nloading: %v\nvalidating: %v", path, loading, validating)
			}
			if unknown {
				delete(untried, regexp.MustCompile(`^\.forward\.\w+\.`).ReplaceAllString(path, ".forward.*."))
			}
		})
	}
	if len(untried) > 0 {
		t.Errorf("testdata/every-key.yaml lacks %v", slices.Sorted(maps.Keys(untried)))
	}
}

func TestWrongValuesAreNotValid(t *testing.T) {
	j := newJudges(t)
	for _, text := range []string{
		"images: []",
		"apiVersion: v1",
		header + "cluster: {nodes: two}",
		header + "cluster: {provider: embedde}",
		header + "cluster: {shortenWaits: never}",
		header + "images: {name: a, go: .}",
		header + "images: [{go: .}]",
		header + "components: [{name: a, run: b, timeout: 30}]",
		header + "components: [{name: a, run: b, timeout: soon}]",
		header + "components: [{name: a, run: b, wait: {name: c}}]",
		header + "profiles: {a: {apiVersion: seatrial/v1}}",
		header + "profiles: {a: {cluster: {nodes: two}}}",
	} {
		if loading, validating := j.loadWithProfiles(text), j.validate(text); loading == nil || validating == nil {
			t.Errorf("%q:\nloading: %v\nvalidating: %v", text, loading, validating)
		}
	}
}

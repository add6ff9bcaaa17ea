package spec_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

const (
	header = "apiVersion: chainsaw.kyverno.io/v1alpha1\nkind: Test\nmetadata: {name: a}\n"
	clean  = header + "spec:\n  steps:\n  - try:\n    - apply: {file: é.yaml}\n" +
		"    - script:\n        content: |\n          one\n          two\n"
	object = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
)

func load(t testing.TB, dir string, files map[string]string) ([]spec.Test, error) {
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	unexpected := func(err error) { t.Errorf("a file is left out: %v", err) }
	entry := config.Suite{Chainsaw: dir, ComponentPaths: []string{filepath.Join(dir, "deploy")}}
	tests, err := spec.Load(entry, spec.Defaults(), unexpected)
	for _, test := range tests {
		err = errors.Join(err, errors.Join(test.LoadErrors...), errors.Join(test.RunErrors...), errors.Join(test.Warnings...))
	}
	return tests, err
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"bom and crlf.yaml":     func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		"empty [documents].yml": func(text string) string { return "# first\n---\n---\n" + text + "---\n# last\n" },
		"list.yaml": func(text string) string {
			return "apiVersion: v1\nkind: List\nitems:\n- " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  ") + "\n"
		},
		"utf-16.yaml": func(text string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			return encoded
		},
		"tabs.json": func(text string) string {
			var indented bytes.Buffer
			compact, _ := yaml.YAMLToJSON([]byte(text))
			_ = json.Indent(&indented, compact, "", "\t")
			return indented.String()
		},
	} {
		tests, err := load(t, t.TempDir(), map[string]string{
			name + "/chainsaw-test" + filepath.Ext(name): save(clean),
			name + "/é.yaml":   save(object),
			"deploy/01-a.yaml": object,
		})
		if err != nil || len(tests) != 1 {
			t.Fatalf("%s gives %+v, %v", name, tests, err)
		}
		try := tests[0].Steps[0].Try
		documents, err := try[0].Source.Read(t.Context(), tests[0].Dir, "é.yaml", func(err error) { t.Error(err) })
		if err != nil || len(documents) != 1 || documents[0].Copy().GetName() != "a" || try[1].Exec.Args[1] != "one\ntwo\n" {
			t.Errorf("%s gives %+v, %v and %q", name, documents, err, try[1].Exec.Args)
		}
	}
}

func TestMistakesHaveAPlaceAndACause(t *testing.T) {
	for _, c := range []struct{ operation, want string }{
		{"asert: {file: a.yaml}", `7:7: unknown key "asert"; did you mean "assert"\?`},
		{"assert: {file: a.yaml, timout: 1s}", `7:30: unknown key "timout"; did you mean "timeout"\?`},
		{"script: {content: a, chek: {}}", `7:28: unknown key "chek"; did you mean "check"\?`},
		{"assert: {file: a.yaml}\n      timeout: 1s", `8:7: "timeout" is a key of "assert"; indent it beneath that`},
		{"assert: {file: a.yaml}\n      assert: {file: a.yaml}", `8:7: the key "assert" is already set on line 7`},
		{"assert:\n\tfile: a.yaml", `8: a tab is used`},
		{"assert: {file: b.yaml}", `7:22: no file matches "b.yaml"; did you mean "a.yaml"\?`},
		{"apply: {file: 's3://bucket/a.yaml'}", `7:21: a URL must be`},
		{"wait: {apiVersion: v1, kind: Pod, for: {deletion: }}", `7:13: "wait" needs a "for"`},
		{"get: {apiVersion: v1, kind: Pod, format: wide}", `7:48: "format" must be one of json, yaml`},
		{"assert: {resource: {(a ==): 1}}", `7:27: the expression is not valid`},
		{"error: {resource: {(a): 1, metadata: {annotations: {seatrial/hold-for: 5}}}}", `"seatrial/hold-for" must be a duration`},
		{
			"assert: {resource: {apiVersion: v1, kind: Pod, metadata: {annotations: {seatrial/holdfor: 5s}}}}",
			`did you mean "seatrial/hold-for"\?`,
		},
	} {
		test := header + "spec:\n  steps:\n  - try:\n    - " + c.operation + "\n"
		_, err := load(t, t.TempDir(), map[string]string{"chainsaw-test.yaml": test, "a.yaml": object})
		if err == nil || !regexp.MustCompile(`^\S+chainsaw-test.yaml:.*`+c.want).MatchString(err.Error()) {
			t.Errorf("%s\ngives %v\nwant  %s", c.operation, err, c.want)
		}
	}
}

func TestBothVersionsOfAConfigurationSayTheSame(t *testing.T) {
	dir := t.TempDir()
	var read []spec.Configuration
	for _, text := range []string{
		`v1alpha1", spec: {timeouts: {exec: 9s}, skipDelete: true, template: false, compiler: cel,
failFast: true, parallel: 3, repeatCount: 2, deletionPropagationPolicy: Orphan, reportFormat: XML, reportPath: out, reportName: r,
namespace: ns, namespaceTemplate: {a: b}, namespaceTemplateCompiler: jp, fastNamespaceDeletion: true,
fullName: true, includeTestRegex: a, excludeTestRegex: b, testFile: t, forceTerminationGracePeriod: 1s, delayBeforeCleanup: 2s,
clusters: {c: {kubeconfig: k, context: x}}}`,
		`v1alpha2", spec: {timeouts: {exec: 9s}, cleanup: {skipDelete: true, delayBeforeCleanup: 2s},
templating: {enabled: false, compiler: cel}, execution: {failFast: true, parallel: 3, repeatCount: 2, forceTerminationGracePeriod: 1s},
deletion: {propagation: Orphan}, report: {format: XML, path: out, name: r},
namespace: {name: ns, template: {a: b}, compiler: jp, fastDelete: true},
discovery: {fullName: true, includeTestRegex: a, excludeTestRegex: b, testFile: t},
clusters: {c: {kubeconfig: k, context: x}}}`,
	} {
		file := filepath.Join(dir, "c.yaml")
		_ = os.WriteFile(file, []byte(`{kind: Configuration, apiVersion: "chainsaw.kyverno.io/`+text+"}"), 0o600)
		configuration, err := spec.ReadConfiguration(file, dir)
		if err != nil {
			t.Fatal(err)
		}
		read = append(read, configuration.Over(spec.Defaults()))
	}
	c := read[0]
	if !reflect.DeepEqual(c, read[1]) {
		t.Errorf("got\n%+v and\n%+v", c, read[1])
	}
	if c.Timeouts.Exec.Seconds() != 9 || c.Timeouts.Assert.Seconds() != 30 || *c.Template || c.Report.Dir != filepath.Join(dir, "out") {
		t.Errorf("got\n%+v", c)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(clean)
	f.Add(header + "spec: {scenarios: [{bindings: [{name: a, value: (b)}]}], clusters: {a: {kubeconfig: b}}, " +
		"namespaceTemplate: {a: (cel; 1)}, steps: [{use: {template: a}}]}")
	f.Add(header + "spec: {steps: [{try: [{wait: {apiVersion: v1, kind: Pod, for: {jsonPath: {path: a}}}}, " +
		"{delete: {ref: {apiVersion: v1, kind: A}, expect: [{check: {~.(a): b}}]}}]}]}")
	f.Add(header + "spec: {steps: [{try: [{assert: {resource: {(a)->b: [1], metadata: {annotations: {seatrial/hold-for: 1s}}}}}, " +
		"{command: {entrypoint: a, outputs: [{name: b, value: 1}]}}]}]}")
	f.Add("{apiVersion: chainsaw.kyverno.io/v1alpha2, kind: Configuration, " +
		"spec: {error: {catch: [{events: {}}]}, execution: {parallel: 1}, discovery: {includeTestRegex: a/b}}}")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "..") || regexp.MustCompile(`[\s"'{,]/`).MatchString(text) {
			return // It could name files outside the folder.
		}
		_, testErr := load(t, dir, map[string]string{"chainsaw-test.yaml": text, "é.yaml": object})
		_, configErr := spec.ReadConfiguration(filepath.Join(dir, "chainsaw-test.yaml"), dir)
		for _, err := range []error{testErr, configErr} {
			if mistake, isInput := errors.AsType[*input.Error](err); err != nil && (!isInput || mistake.Position.File == "") {
				t.Fatalf("an error with no place: %v", err)
			}
		}
	})
}

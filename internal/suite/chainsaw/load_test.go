package chainsaw

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

func TestEachCaseHasAUniqueName(t *testing.T) {
	twin := testDocument("{name: twin}", "{steps: []}")
	root := writeFiles(t, map[string]string{
		"a/chainsaw-test.yaml": twin + twin,
		"b/chainsaw-test.yaml": twin,
		"c/chainsaw-test.yaml": testDocument("{name: sizes}", "{steps: [], scenarios: [{name: small}, {}]}"),
	})
	loaded, err := Load(&config.Config{Dir: root}, config.Suite{Chainsaw: root}, Flags{})
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, test := range loaded.Tests() {
		names = append(names, test.Name)
		if test.WithPrevious != (test.Name == "sizes [scenario 2]") {
			t.Errorf("%s: WithPrevious is %t", test.Name, test.WithPrevious)
		}
	}
	if want := []string{"twin (a)", "twin (a) #2", "twin (b)", "sizes [small]", "sizes [scenario 2]"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}

func TestALoadErrorCountsOnlyInASelectedTest(t *testing.T) {
	root := writeFiles(t, map[string]string{
		"chainsaw-test.yaml": testDocument("{name: good, labels: {ok: 'true'}}", "{steps: []}") +
			testDocument("{name: bad}", "{steps: [{try: []}]}"),
	})
	project, entry := &config.Config{Dir: root}, config.Suite{Chainsaw: root}
	if _, err := Load(project, entry, Flags{}); err == nil || !strings.Contains(err.Error(), "the step has nothing to do") {
		t.Errorf("with all tests: %v", err)
	}
	loaded, err := Load(project, entry, Flags{Labels: labels.SelectorFromSet(labels.Set{"ok": "true"})})
	if err != nil || len(loaded.Tests()) != 1 {
		t.Errorf("with a selector: %+v, %v", loaded, err)
	}
}

func TestFlagsOverrideTheNearestConfiguration(t *testing.T) {
	const header = "apiVersion: chainsaw.kyverno.io/v1alpha1\nkind: Configuration\nspec: "
	root := writeFiles(t, map[string]string{
		".chainsaw.yaml":               header + "{parallel: 1, repeatCount: 1, failFast: true}",
		"tests/.chainsaw.yml":          header + "{parallel: 2, repeatCount: 2}",
		"tests/e2e/chainsaw-test.yaml": testDocument("{name: a}", "{steps: []}"),
	})
	flags := Flags{Overrides: spec.Configuration{Parallel: 3, Report: spec.Report{Name: "out"}}}
	loaded, err := Load(&config.Config{Dir: root}, config.Suite{Chainsaw: filepath.Join(root, "tests/e2e")}, flags)
	if err != nil {
		t.Fatal(err)
	}
	if c := loaded.configuration; c.Parallel != 3 || c.RepeatCount != 2 || *c.FailFast || c.Report.Format != "JSON" {
		t.Errorf("got %+v", c)
	}
}

func TestValuesAreMergedInOrder(t *testing.T) {
	file := filepath.Join(writeFiles(t, map[string]string{"values.yaml": "{a: {file: 1, flag: 1, set: 1}, list: [1, 2]}"}), "values.yaml")
	documents, err := input.ParseYAML("flag.yaml", []byte("{a: {flag: 2, set: 2}, list: [3]}"))
	if err != nil {
		t.Fatal(err)
	}
	flags := Values{Documents: documents, Set: []string{"a.set=3"}, SetString: []string{"text=4"}}
	values, err := flags.over([]config.Path{{Name: file}}, func(err error) { t.Error(err) })
	if err != nil {
		t.Fatal(err)
	}
	got, _ := json.Marshal(values)
	if want := `{"a":{"file":1,"flag":2,"set":3},"list":[3],"text":"4"}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestABadAssignmentDoesNotShowItsValue(t *testing.T) {
	_, err := Values{Set: []string{"password=hunter2,oops"}}.over(nil, nil)
	if err == nil || !strings.HasPrefix(err.Error(), "--set password: write KEY=VALUE") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

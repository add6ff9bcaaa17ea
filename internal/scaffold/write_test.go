package scaffold

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

var awkwardText = rapid.Custom(func(t *rapid.T) string {
	part := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"$", "${HOME}", "$${", "yes", "null", "1e3", "0x1F", ".inf", " #", ": ", "\n", "\n\n", "\u2028", "\t", " ", "-", ",",
	}))
	return strings.Join(rapid.SliceOfN(part, 1, 3).Draw(t, "parts"), "")
})

func TestTextStaysTextInTheSettings(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		text, path := awkwardText.Draw(t, "text"), filepath.Join(dir, config.FileName)
		_ = os.Remove(path)
		chart := &component{Name: "chart", Chart: "chart", Namespace: "default", Set: []setting{{Key: "key", Value: text}}}
		data := settings{Components: []*component{chart}, Alternatives: []string{text}}
		if _, err := create([]file{{path, "seatrial.yaml.tmpl", data}}); err != nil {
			t.Fatal(err)
		}
		project, err := config.Load(dir, config.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := project.Components[0].Helm.Set[0]; got.Assignment != "key="+text || !got.Text {
			t.Fatalf("got %+v", got)
		}
	})
}

func TestNestedValuesStayAsTheyAre(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := map[string]any{"first": []any{awkwardText.Draw(t, "first")}, "last": awkwardText.Draw(t, "last")}
		text, err := nested(4, want)
		if err != nil {
			t.Fatal(err)
		}
		documents, err := input.ParseYAML("", []byte("outer:\n"+text+"\nnext: {}\n"))
		if err != nil {
			t.Fatal(err)
		}
		var got map[string]map[string]any
		if err := documents[0].Decode(&got); err != nil || !cmp.Equal(got["outer"], want) {
			t.Fatalf("got %q, %v from\n%s", got, err, text)
		}
	})
}

func TestAFailedWriteLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	theirs := filepath.Join(dir, "theirs")
	if err := os.WriteFile(theirs, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		theirs:                         "the file exists",
		filepath.Join(theirs, "below"): "not a directory; nothing was written",
	} {
		_, err := create([]file{
			{filepath.Join(dir, "a/b/new"), "seatrial.yaml.tmpl", settings{}},
			{path, "seatrial.yaml.tmpl", settings{}},
		})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if left, _ := os.ReadDir(dir); len(left) != 1 || read(t, theirs) != "mine" {
			t.Errorf("%v are left, and theirs holds %q", left, read(t, theirs))
		}
	}
}

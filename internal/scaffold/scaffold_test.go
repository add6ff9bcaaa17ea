package scaffold

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/scaffold/recipe"
)

func read(t *testing.T, file string) string {
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestMakeTargets(t *testing.T) {
	for _, c := range []struct{ makefile, kustomized, otherwise string }{
		{"manifests: controller-gen\ngenerate:\n\t$(CONTROLLER_GEN) object\n", "make manifests generate", "make manifests generate"},
		{"manifests:\n\thack/crds.sh\ngenerate:\n\tmockgen\ncontroller-gen:\n", "make manifests", ""},
		{"manifests := a b\ngenerate := controller-gen\nall-manifests:\n", "", ""},
	} {
		r := &repository{dir: t.TempDir()}
		if err := os.WriteFile(r.abs("Makefile"), []byte(c.makefile), 0o600); err != nil {
			t.Fatal(err)
		}
		r.recipe = recipe.NewReader(r.dir)
		got := []string{makeCommand(r.generators(t.Context(), true)), makeCommand(r.generators(t.Context(), false))}
		if want := []string{c.kustomized, c.otherwise}; !slices.Equal(got, want) {
			t.Errorf("%q gives %q, want %q", c.makefile, got, want)
		}
	}
}

func TestTheValueOfASettingThatIsLeftOutIsNotShown(t *testing.T) {
	var warnings []string
	r := &repository{emit: func(e event.Event) { warnings = append(warnings, e.(event.Warning).Text) }}
	got := r.settingsOf(recipe.Source{
		Set:       []string{"replicas=2,image.tag=dev", "tokens={sesame,other}"},
		SetString: []string{`password=se\,same=`, "id=007"},
	})
	if want := []setting{{Key: "replicas", Value: int64(2)}, {Key: "id", Value: "007"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	const advice = `=… is not carried over; add it to the chart's "values"`
	if want := []string{"--set tokens" + advice, "--set password" + advice}; !slices.Equal(warnings, want) {
		t.Errorf("got %q, want %q", warnings, want)
	}
}

func TestStartedPrograms(t *testing.T) {
	built := recipe.Image{
		Programs:   []recipe.Program{{Path: "/opt/bin/agent"}, {Path: "/app/manager"}},
		Links:      []recipe.Link{{Path: "/app/run", Target: "manager"}, {Path: "/hook", Target: "/opt/bin/agent"}},
		Entrypoint: []string{"./run"},
		WorkingDir: "/app",
	}
	agent, hook := container{Command: []string{"agent"}}, container{Command: []string{"/hook"}}
	for name, c := range map[string]struct {
		built      recipe.Image
		containers []container
		want       string
	}{
		"the entrypoint, through a link": {built, nil, "/app/manager"},
		"one program by two names":       {built, []container{agent, hook}, "/opt/bin/agent"},
		"two programs":                   {built, []container{{}, agent}, "/app/manager /opt/bin/agent"},
		"the base's entrypoint":          {recipe.Image{}, []container{{Args: []string{"serve"}}}, ""},
		"flags for that":                 {recipe.Image{Cmd: []string{"--verbose"}}, nil, ""},
	} {
		if got := strings.Join(startedPrograms(c.built, c.containers), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestLabel(t *testing.T) {
	for name, want := range map[string]string{
		"My_Operator.v2":               "my-operator-v2",
		"--a--":                        "a",
		"???":                          "operator",
		strings.Repeat("a", 52) + "-b": strings.Repeat("a", 52),
	} {
		if got := label(name); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

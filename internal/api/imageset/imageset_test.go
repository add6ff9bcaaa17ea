package imageset

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestMatch(t *testing.T) {
	set := Set{{Name: "example.com/a:v1", ID: "tagged"}, {Name: "example.com/a", ID: "any"}, {Name: "b:latest", ID: "latest"}}
	for ref, want := range map[string]string{
		"example.com/a":    "any",
		"example.com/a:v2": "any",
		"example.com/a:v1": "tagged",
		"example.com/ab":   "",
		"b":                "latest",
		"library/b":        "latest",
		"b:v1":             "",
		"Not An Image":     "",
		"example.com/a:v1@sha256:" + strings.Repeat("0", 64): "",
	} {
		if got, found := set.Match(ref); got.ID != want || found != (want != "") {
			t.Errorf("%q matches %q, want %q", ref, got.ID, want)
		}
	}
}

func TestRunningKnowsAnImageByItsRef(t *testing.T) {
	set := Set{{Name: "a", ID: "1", Ref: "example.com/a:seatrial-1"}, {Name: "b", ID: "2"}}
	for ref, want := range map[string]string{"example.com/a:seatrial-1": "1", "b:v1": "2", "example.com/a:seatrial-2": ""} {
		if got, found := set.Running(ref); got.ID != want || found != (want != "") {
			t.Errorf("%q is %q, want %q", ref, got.ID, want)
		}
	}
}

func TestWithReplacesByNameAndLeavesTheOriginal(t *testing.T) {
	set := Set{{Name: "a", ID: "1"}, {Name: "b", ID: "2"}}
	got := set.With(Set{{Name: "a", ID: "3"}})
	if want := (Set{{Name: "b", ID: "2"}, {Name: "a", ID: "3"}}); !slices.Equal(got, want) || set[0].ID != "1" {
		t.Errorf("got %v, and the original is %v", got, set)
	}
}

// A set is stored in state.json and sent between processes, which may be of different releases.
func TestJSON(t *testing.T) {
	got, err := json.Marshal(Set{{Name: "a", ID: "1", Cached: true}, {Name: "b", ID: "2", Ref: "c"}})
	if want := `[{"name":"a","id":"1"},{"name":"b","id":"2","ref":"c"}]`; err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestVariables(t *testing.T) {
	got := Set{{Name: "example.com/my-app", Ref: "example.com/my-app:seatrial-1"}, {Name: "b:v1.2"}}.Variables()
	want := []string{"SEATRIAL_IMAGE_MY_APP=example.com/my-app:seatrial-1", "SEATRIAL_IMAGE_B_V1_2=b:v1.2"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRewrite(t *testing.T) {
	set := Set{{Name: "app", ID: "1", Ref: "new"}, {Name: "local", ID: "2"}}
	decode := func(text string) (value any) {
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		return value
	}
	for _, c := range []struct{ object, want, used string }{
		{`{"containers": [{"image": "app:v1"}, {"image": "other"}]}`, `{"containers": [{"image": "new"}, {"image": "other"}]}`, "app:v1"},
		{`{"image": "app", "imagePullPolicy": "Always"}`, `{"image": "new", "imagePullPolicy": "IfNotPresent"}`, "app"},
		{`{"image": "local", "imagePullPolicy": "Always"}`, `{"image": "local", "imagePullPolicy": "Always"}`, "local"},
		{`{"env": [{"value": "app:v1"}, {"value": "app"}, 3]}`, `{"env": [{"value": "new"}, {"value": "app"}, 3]}`, "app:v1"},
		{`{"data": {"image": "app"}, "labels": {"image": "app"}}`, `{"data": {"image": "app"}, "labels": {"image": "app"}}`, ""},
	} {
		object := decode(c.object)
		var used []string
		set.Rewrite(object, func(written string, _ Image) { used = append(used, written) })
		if !reflect.DeepEqual(object, decode(c.want)) || strings.Join(used, " ") != c.used {
			t.Errorf("%s became %v, and uses %q", c.object, object, used)
		}
	}
}

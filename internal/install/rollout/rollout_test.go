package rollout

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/imageset"
	"github.com/seatrial/seatrial/internal/install/helm"
	"github.com/seatrial/seatrial/internal/install/installtest"
	"github.com/seatrial/seatrial/internal/install/inventory"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/manifest/manifesttest"
	"github.com/seatrial/seatrial/internal/kube"
)

var builtImages = imageset.Set{{Name: "example.com/app", ID: "sha256:1111111111111111", Ref: "example.com/app:built"}}

// The hash is the released seatrial's. Another would roll every pod of an environment that it brought up.
func TestTheRevisionFollowsTheTemplateAndTheBuild(t *testing.T) {
	const released = "24c829fadeefa2b7"
	revision := func(images imageset.Set, container string) string {
		template := "{metadata: null, spec: {containers: [{" + container + "}]}}"
		object := manifesttest.One(t, "{apiVersion: apps/v1, kind: Deployment, spec: {template: "+template+"}}")
		if err := (&rollout{Options: Options{Emit: event.Discard}, images: images}).setImages(object); err != nil {
			t.Fatal(err)
		}
		return object.Revision()
	}
	if got := revision(builtImages, "image: example.com/app"); got != released {
		t.Errorf("the revision is %s, want %s", got, released)
	}
	if revision(builtImages, "image: example.com/app, args: [a]") == released {
		t.Error("another template has the same revision")
	}
	rebuilt := slices.Clone(builtImages)
	rebuilt[0].ID = "sha256:2222222222222222"
	if revision(rebuilt, "image: example.com/app") == released {
		t.Error("another build has the same revision")
	}
}

// The hash is the released seatrial's. Another would run every command again in an environment that it brought up.
func TestACommandsInputsAreWhatItMentions(t *testing.T) {
	const released = "328e2d6b9ef1c349f0f49b900c95dffbecc045038968ee6b895460e7c0ca4358"
	const script = "echo $MODE $PATH $SEATRIAL_IMAGE_APP"
	for _, c := range []struct {
		name, script, env string
		images            imageset.Set
		same              bool
	}{
		{"nothing", script, "MODE=fast PATH=/bin OTHER=1", builtImages, true},
		{"PATH and an unused variable", script, "OTHER=2 PATH=/sbin MODE=fast", builtImages, true},
		{"a variable", script, "MODE=slow", builtImages, false},
		{"the script", script + "\n", "MODE=fast", builtImages, false},
		{"the images", script, "MODE=fast", nil, false},
	} {
		shell := Shell{Dir: t.TempDir(), Env: strings.Fields(c.env)}
		if err := os.WriteFile(filepath.Join(shell.Dir, "setup.sh"), []byte(c.script), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := shell.hashInputs("sh setup.sh", c.images); (got == released) != c.same {
			t.Errorf("changing %s gives %s", c.name, got)
		}
	}
}

func TestHelmIsKeptFromOtherPeoplesObjects(t *testing.T) {
	const (
		hook   = "helm.sh/hook: pre-install, "
		keep   = "helm.sh/resource-policy: keep, "
		absent = "absent"
	)
	ref := func(name string) []manifest.Ref {
		return []manifest.Ref{manifest.NewRef("v1", "Secret", "default", name)}
	}
	record, err := inventory.Open(t.Context(), installtest.NewFakeCluster(t).Client, inventory.ID{Project: "owner"})
	if err != nil {
		t.Fatal(err)
	}
	recorder := record.For("other", time.Minute)
	if err := errors.Join(recorder.AddObjects(t.Context(), ref("ours"), nil), recorder.AddHooks(t.Context(), ref("our-hook"))); err != nil {
		t.Fatal(err)
	}
	r := &releaseRollout{rollout: &rollout{Options: Options{Record: record}}, previous: ref("released")}
	r.chart = &helm.Chart{Release: helm.Release{Name: "db"}}
	for _, c := range []struct {
		kind, name, annotations, liveAnnotations string
		want                                     decision
	}{
		{"Secret", "new", "", absent, send},
		{"Secret", "released", "", "", send},
		{"Secret", "ours", "", "", adopt},
		{"Secret", "theirs", "", "meta.helm.sh/release-name: db", refuse},
		{"Secret", "left", keep, "meta.helm.sh/release-name: db", send},
		{"Secret", "left", keep, "meta.helm.sh/release-name: other", refuse},
		{"Namespace", "theirs", "", "", skip},
		{"Secret", "new", hook, absent, sendAsOwnHook},
		{"Secret", "new", hook + keep, absent, send},
		{"Secret", "our-hook", hook, hook, sendAsOwnHook},
		{"Secret", "theirs", hook, hook, refuse},
		{"Secret", "left", hook + keep, hook, send},
		{"Namespace", "theirs", hook + keep, hook, skip},
		{"Secret", "theirs", "helm.sh/hook: test", "", send},
	} {
		with := func(annotations string) manifest.Object {
			const format = "{apiVersion: v1, kind: %s, metadata: {name: %s, annotations: {%s}}}"
			return manifesttest.One(t, fmt.Sprintf(format, c.kind, c.name, annotations))
		}
		var live *kube.Stored
		if c.liveAnnotations != absent {
			live = &kube.Stored{Unstructured: with(c.liveAnnotations).Unstructured}
		}
		if got := r.decide(with(c.annotations), live); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

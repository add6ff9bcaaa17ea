package inventory

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/seatrial/seatrial/internal/install/helm"
	"github.com/seatrial/seatrial/internal/install/installtest"
	"github.com/seatrial/seatrial/internal/install/manifest"
)

var recordRef = manifest.NewRef("v1", "Secret", "kube-system", "owner")

// releasedRecord returns a record of format 1, as the released seatrial encodes it.
func releasedRecord(t *testing.T) string {
	t.Helper()
	indented, err := os.ReadFile("testdata/format-1.json")
	check(t, err)
	var compact bytes.Buffer
	check(t, json.Compact(&compact, indented))
	return compact.String()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func clusterWithRecord(t *testing.T, content string) *installtest.FakeCluster {
	fake := installtest.NewFakeCluster(t)
	stored := recordRef.Object()
	stored.Object["type"] = secretType
	stored.Object["data"] = map[string]any{"record.json": base64.StdEncoding.EncodeToString([]byte(content))}
	fake.Put(stored)
	return fake
}

func TestAReleasedRecordOpens(t *testing.T) {
	record, err := Open(t.Context(), clusterWithRecord(t, releasedRecord(t)).Client, ID{Project: "owner"})
	check(t, err)
	manager := manifest.NewRef("apps/v1", "Deployment", "system", "manager")
	shared := manifest.NewRef("v1", "ConfigMap", "default", "shared").WithUID("uid-shared")
	restore, _ := record.For("tweak", 0).RestorePatch("uid-coredns")
	for fact, holds := range map[string]bool{
		"it created the Deployment":          record.Created(manager.WithUID("uid-manager")),
		"but not a later one of that name":   !record.Created(manager.WithUID("later")),
		"it was about to make the namespace": record.Created(manifest.NamespaceRef("system").WithUID("any")),
		"it did not create the ConfigMap":    !record.Created(shared),
		"it installed the release":           record.HasRelease(helm.Release{Name: "db", Namespace: "data"}),
		"the Job is a hook":                  record.HasHook(manifest.NewRef("batch/v1", "Job", "data", "migrate")),
		"the patch can be undone":            string(restore) == `{"data":{"a":null}}`,
		"one command succeeded":              record.For("script", 0).CommandSucceeded("abc123"),
		"the other did not":                  !record.For("interrupted", 0).CommandSucceeded("abc123"),
	} {
		if !holds {
			t.Errorf("this does not hold: %s", fact)
		}
	}
}

func TestARecordIsWrittenInTheReleasedFormat(t *testing.T) {
	ctx, fake := t.Context(), installtest.NewFakeCluster(t)
	record, err := Open(ctx, fake.Client, ID{Project: "owner"})
	check(t, err)
	manager := manifest.NewRef("apps/v1", "Deployment", "system", "manager")
	shared := manifest.NewRef("v1", "ConfigMap", "default", "shared").WithUID("uid-shared")
	coreDNS := manifest.NewRef("v1", "ConfigMap", "kube-system", "coredns").WithUID("uid-coredns")
	operator, chart := record.For("operator", 2*time.Minute), record.For("chart", time.Minute)
	check(t, operator.AddObjects(ctx, []manifest.Ref{manifest.NamespaceRef("system"), manager}, []manifest.Ref{shared}))
	check(t, operator.SetUIDs(ctx, []manifest.Ref{manager.WithUID("uid-manager"), shared}))
	check(t, chart.SetRelease(ctx, helm.Release{Name: "db", Namespace: "data"}))
	check(t, chart.AddHooks(ctx, []manifest.Ref{manifest.NewRef("batch/v1", "Job", "data", "migrate")}))
	check(t, record.For("tweak", time.Minute).SetRestorePatch(ctx, coreDNS, []byte(`{"data":{"a":null}}`)))
	check(t, record.For("script", time.Minute).FinishCommand(ctx, "abc123"))
	check(t, record.For("interrupted", time.Minute).StartCommand(ctx))

	stored := manifest.Of(fake.Get(recordRef))
	content, err := base64.StdEncoding.DecodeString(stored.Text("data", "record.json"))
	check(t, err)
	if diff := cmp.Diff(releasedRecord(t), string(content)); diff != "" || stored.Text("type") != "seatrial/record" {
		t.Errorf("the Secret has the type %q (-want +got):\n%s", stored.Text("type"), diff)
	}
	check(t, record.Clear(ctx))
	if fake.Get(recordRef) != nil {
		t.Error("an empty record still has its Secret")
	}
}

func TestAnUnreadableRecordIsRefused(t *testing.T) {
	const damaged = "the Secret kube-system/owner, which lists what is installed, is damaged; delete it to start afresh"
	for content, want := range map[string]string{
		`{"format":`:                       damaged,
		`{"format":1,"components":[null]}`: damaged,
		`{"format":2}`:                     "a newer seatrial installed this project; use that one",
	} {
		if _, err := Open(t.Context(), clusterWithRecord(t, content).Client, ID{Project: "owner"}); fmt.Sprint(err) != want {
			t.Errorf("%s: got %v, want %s", content, err, want)
		}
	}
}

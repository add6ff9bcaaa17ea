package evidence

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/fakeapi"
	"github.com/seatrial/seatrial/internal/journal/recorder"
	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/secret"
)

const operatorAccount = "system:serviceaccount:ops:operator"

func newCollector(t *testing.T, responses map[string]any) *collector {
	secrets := &secret.Set{}
	secrets.Add("hunter22")
	run := &check.Run{Client: fakeapi.Serve(t, fakeapi.Static(responses)), Secrets: secrets, Emit: func(e event.Event) { t.Error(e) }}
	run.Recorder = &recorder.Recorder{}
	return &collector{dir: filepath.Join(t.TempDir(), "failures"), run: run}
}

func operatorPod(log string) loggedPod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: "operator"}}
	return loggedPod{Pod: pod, logs: map[string]string{"main": log}}
}

func forbidden(user, resource, namespace string) string {
	return fmt.Sprintf(`User %q cannot get resource %q in API group "" in the namespace %q`, user, resource, namespace) + "\n"
}

func TestTheAuditLogGivesTheLastOfEachRefusal(t *testing.T) {
	var log []byte
	for second, message := range []string{
		"exceeded quota", forbidden("alice", "pods", "shop"), "exceeded quota", "forbidden because it is being terminated",
	} {
		record := auditv1.Event{
			Verb: "create", ObjectRef: &auditv1.ObjectReference{Resource: "jobs"}, ResponseStatus: &metav1.Status{Message: message},
			StageTimestamp: metav1.NewMicroTime(time.Unix(int64(second), 0)),
		}
		line, err := json.Marshal(record)
		if err != nil {
			t.Fatal(err)
		}
		log = fmt.Appendf(log, "%s\nnot JSON\n", line)
	}
	want := []refusal{
		{verb: "create", resource: "jobs", reason: "exceeded quota", first: time.Unix(0, 0), time: time.Unix(2, 0)},
		{user: "alice", verb: "get", resource: "pods", namespace: "shop", first: time.Unix(1, 0), time: time.Unix(1, 0)},
	}
	if got := parseAuditLog(log); !slices.Equal(got, want) {
		t.Errorf("got %#v", got)
	}
}

func TestAnyTextSurvivesInTheSavedObjects(t *testing.T) {
	c := newCollector(t, nil)
	awkward := rapid.StringOf(rapid.RuneFrom([]rune("\x00\x1b\x7f\u0080\u0085\u009f\u2028\ufeff\uffff\t\r\n :#-a")))
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.OneOf(awkward, rapid.String()).Draw(t, "text")
		object := &unstructured.Unstructured{Object: map[string]any{"kind": "ConfigMap", "data": map[string]any{"text": want}}}
		saved, err := c.objectsAsYAML([]kube.Stored{{Unstructured: object}})
		var got struct{ Data struct{ Text string } }
		if err := errors.Join(err, yaml.Unmarshal([]byte(saved), &got)); err != nil || got.Data.Text != want {
			t.Fatalf("got %q and %v from\n%s", got.Data.Text, err, saved)
		}
	})
}

func TestSavedFilesAreMaskedAndNamesakesKeptApart(t *testing.T) {
	c := newCollector(t, nil)
	for _, want := range []string{"a-b", "a-b-2"} {
		folder, err := c.saveSnapshot("../a b", &snapshot{components: []loggedPod{operatorPod("saw hunter22")}})
		if err != nil || folder != filepath.Join(c.dir, want) {
			t.Fatalf("got %s and %v, want %s", folder, err, want)
		}
		failures := []event.Failure{{Message: "got hunter22", Causes: []string{"a typo"}}}
		c.AfterFailedTest(t.Context(), event.Result{Evidence: folder, Failures: failures})
		for name, ending := range map[string]string{
			"components/ops/operator/main.log": "saw (secret)", "failure.txt": "got (secret)\nlikely cause: a typo\n",
		} {
			if text, err := os.ReadFile(filepath.Join(folder, name)); err != nil || !strings.HasSuffix(string(text), ending) {
				t.Errorf("%s: got %q and %v", name, text, err)
			}
		}
	}
}

func TestClearSparesTheUsersFolders(t *testing.T) {
	c := newCollector(t, nil)
	theirs := filepath.Join(c.dir, "theirs")
	saveAndClear := func() {
		_, err := c.saveSnapshot("ours", &snapshot{})
		if err := errors.Join(err, Clear(c.dir)); err != nil {
			t.Fatal(err)
		}
	}
	saveAndClear()
	if _, err := os.Stat(c.dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the emptied folder stays: %v", err)
	}
	if err := os.MkdirAll(theirs, 0o700); err != nil {
		t.Fatal(err)
	}
	saveAndClear()
	if entries, err := os.ReadDir(c.dir); err != nil || len(entries) != 1 || entries[0].Name() != "theirs" {
		t.Errorf("got %v and %v", entries, err)
	}
}

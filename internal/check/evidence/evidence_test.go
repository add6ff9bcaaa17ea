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

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/fakeapi"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/suite"
)

const operatorAccount = "system:serviceaccount:ops:operator"

func newCollector(t *testing.T, responses map[string]any) *collector {
	secrets := &secret.Set{}
	secrets.Add("hunter22")
	run := &check.Run{Client: fakeapi.Serve(t, fakeapi.Static(responses)), Secrets: secrets, Emit: func(e event.Event) { t.Error(e) }}
	return &collector{dir: filepath.Join(t.TempDir(), "failures"), run: run}
}

func operatorPod(log string) loggedPod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: "operator"}}
	return loggedPod{Pod: pod, logs: map[string]string{"main": log}}
}

func forbidden(user, resource, namespace string) string {
	return fmt.Sprintf(`User %q cannot get resource %q in API group "" in the namespace %q`, user, resource, namespace) + "\n"
}

func TestCauses(t *testing.T) {
	held := &unstructured.Unstructured{Object: map[string]any{"kind": "Widget"}}
	held.SetName("w")
	held.SetUID("1")
	held.SetFinalizers([]string{"example.com/keep"})
	held.SetDeletionTimestamp(new(metav1.Now()))
	warning := func(message string) corev1.Event {
		about := corev1.ObjectReference{Kind: "Widget", Name: "w", UID: "1"}
		return corev1.Event{Type: corev1.EventTypeWarning, Reason: "Bad", Message: message, InvolvedObject: about}
	}
	const errorLine = "ERROR in shop: hunter22\n"
	const remedy = `get pods in shop` + "\n  " + `its role needs {apiGroups: [""], resources: [pods], verbs: [get]}`
	for name, c := range map[string]struct {
		snapshot
		log  string
		want []string
	}{
		"a logged error": {
			log:  errorLine + "ERROR elsewhere\n",
			want: []string{"the component's Pod ops/operator logged an error\n  ERROR in shop: (secret)"},
		},
		"a refusal, which hides logged errors": {
			log:  errorLine + forbidden(operatorAccount, "pods", "shop"),
			want: []string{"the service account ops/operator was forbidden to " + remedy},
		},
		"another test's refusal": {log: forbidden(operatorAccount, "pods", "chainsaw-other")},
		"a user's quoted refusal, which hides other users'": {
			snapshot: snapshot{FailureContext: suite.FailureContext{Message: forbidden("alice", "pods", "shop")}},
			log:      forbidden("bob", "pods", "shop"), want: []string{"the user alice was forbidden to " + remedy},
		},
		"the last warning, and finalizers": {
			snapshot: snapshot{objects: []*unstructured.Unstructured{held}, events: []corev1.Event{warning("old"), warning("new")}},
			want: []string{
				"Widget w has the warning Bad: new",
				"Widget w is being deleted, but is held by its finalizers: example.com/keep",
			},
		},
	} {
		c.Namespace, c.components = "shop", []loggedPod{operatorPod(c.log)}
		if got := newCollector(t, nil).causes(t.Context(), &c.snapshot); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTheAuditLogIsSplitAtTheTestsStart(t *testing.T) {
	var log []byte
	for second, message := range map[int64]string{
		99: forbidden("alice", "pods", "shop"), 100: "exceeded quota", 101: "forbidden because it is being terminated",
	} {
		record := auditv1.Event{
			Verb: "create", ObjectRef: &auditv1.ObjectReference{Resource: "jobs"}, ResponseStatus: &metav1.Status{Message: message},
			StageTimestamp: metav1.NewMicroTime(time.Unix(second, 0)),
		}
		line, err := json.Marshal(record)
		if err != nil {
			t.Fatal(err)
		}
		log = fmt.Appendf(log, "%s\nnot JSON\n", line)
	}
	during, before := parseAuditLog(log, time.Unix(100, 0))
	if during.Len() != 1 || !during.Has(refusal{verb: "create", resource: "jobs", reason: "exceeded quota"}) {
		t.Errorf("during the test: %v", during)
	}
	if before.Len() != 1 || !before.Has(refusal{user: "alice", verb: "get", resource: "pods", namespace: "shop"}) {
		t.Errorf("before the test: %v", before)
	}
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

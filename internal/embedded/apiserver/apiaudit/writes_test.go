package apiaudit

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/api/journal"
)

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "team", Name: name} }

func settings(color string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: named("settings"), Data: map[string]string{"color": color}}
}

func TestAnUpdateIsRecordedOnceWithItsWriterAndChanges(t *testing.T) {
	s := newFakeServer(t)
	s.read("after=-1")
	conflicted := write{who: operator, before: settings("stale"), after: settings("blue")}
	s.request(http.StatusOK, conflicted.step, write{who: operator, before: settings("red"), after: settings("blue")}.step)

	page := s.read("after=0")
	if len(page.Writes) != 1 || page.Writes[0].Time.IsZero() {
		t.Fatalf("the writes are %+v", page.Writes)
	}
	want := journal.Write{
		Time: page.Writes[0].Time, User: operator.Name, Agent: "manager", Pod: "team/operator-1", Verb: journal.Update,
		Resource: "configmaps", Kind: "ConfigMap", Namespace: "team", Name: "settings",
		Changes: []event.Change{{Path: "data.color", Before: `"red"`, After: `"blue"`}},
	}
	if !reflect.DeepEqual(page.Writes[0], want) {
		t.Errorf("got  %+v\nwant %+v", page.Writes[0], want)
	}
}

func TestWhichWritesAreRecorded(t *testing.T) {
	rootCA := &corev1.ConfigMap{ObjectMeta: named("kube-root-ca.crt")}
	for _, test := range []struct {
		name   string
		write  write
		status int
		verbs  string
	}{
		{"a creation", write{who: operator, after: settings("")}, 201, "create"},
		{"a deletion", write{who: operator, before: settings("")}, 200, "delete"},
		{"a controller's", write{who: systemUser, after: settings("")}, 201, "create"},
		{"the operator's root CA", write{who: operator, after: rootCA}, 201, "create"},
		{"the cluster's root CA", write{who: systemUser, after: rootCA}, 201, ""},
		{"a conflict", write{who: operator, after: settings("")}, 409, ""},
		{"one that admission refused", write{who: operator, after: settings(""), refused: true}, 200, ""},
		{"a dry run", write{who: operator, after: settings(""), dryRun: true}, 201, ""},
		{"an event", write{who: operator, after: &corev1.Event{}}, 201, ""},
		{"a lease", write{who: operator, after: &coordinationv1.Lease{}}, 201, ""},
		{"a review", write{who: operator, after: &authorizationv1.SubjectAccessReview{}}, 201, ""},
		{"a token", write{who: operator, after: &corev1.ServiceAccount{}, subresource: "token"}, 201, ""},
	} {
		s := newFakeServer(t)
		s.read("after=-1")
		s.request(test.status, test.write.step)
		var verbs string
		for _, write := range s.read("after=0").Writes {
			verbs += write.Verb
		}
		if verbs != test.verbs {
			t.Errorf("%s is recorded as %q, want %q", test.name, verbs, test.verbs)
		}
	}
}

func TestASecretsDataNeverLeaves(t *testing.T) {
	secret := func(value string) *corev1.Secret {
		metadata := named("login")
		metadata.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: value}
		data := map[string][]byte{"password": []byte(value)}
		return &corev1.Secret{ObjectMeta: metadata, Data: data, StringData: map[string]string{"a": value}}
	}
	s := newFakeServer(t)
	s.read("after=-1")
	s.request(http.StatusCreated, write{who: operator, after: secret("hunter2")}.step)
	s.request(http.StatusOK, write{who: operator, before: secret("hunter2"), after: secret("swordfish")}.step)
	s.request(http.StatusOK, write{who: operator, before: secret("swordfish")}.step)

	page := s.read("after=0")
	text := fmt.Sprint(page)
	if len(page.Writes) != 3 || strings.Count(text, "data.password") != 2 {
		t.Errorf("the journal does not say which key changed: %s", text)
	}
	for _, value := range []string{"hunter2", "swordfish"} {
		if strings.Contains(text, value) || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(value))) {
			t.Errorf("the journal has %q: %s", value, text)
		}
	}
}

func TestWritesAreKeptOnlyForAReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newFakeServer(t)
		create := write{who: operator, after: &corev1.ConfigMap{ObjectMeta: named("one")}}.step
		expect := func(query string, writes, next int, gap bool) {
			t.Helper()
			if page := s.read(query); len(page.Writes) != writes || page.Next != next || page.Gap != gap {
				t.Errorf("%s gives %d writes, next %d, gap %t; want %d, %d, %t",
					query, len(page.Writes), page.Next, page.Gap, writes, next, gap)
			}
		}
		s.request(http.StatusCreated, create)
		expect("after=0", 0, 1, true)
		s.request(http.StatusCreated, create)
		s.request(http.StatusCreated, create)
		expect("after=-1", 0, 3, false)
		expect("after=1", 2, 3, false)
		expect("after=2", 1, 3, false)
		expect("after=9", 0, 3, false)

		<-time.After(journal.Retention + time.Second)
		expect("after=-1", 0, 3, false)
		s.request(http.StatusCreated, create)
		expect("after=1", 1, 4, true)
	})
}

func TestLargeObjectsAreComparedBeforeAnyoneAsks(t *testing.T) {
	s := newFakeServer(t)
	s.read("after=-1")
	large := settings(strings.Repeat("a", 1<<20))
	for range 40 {
		s.request(http.StatusOK, write{who: operator, before: settings("red"), after: large}.step)
	}
	log := &s.recorder.writes
	if log.pendingBytes > maxPendingBytes || log.pendingBytes == 0 {
		t.Errorf("objects of %d bytes wait to be compared", log.pendingBytes)
	}
	if page := s.read("after=0"); len(page.Writes) != 40 || page.Gap || log.pendingBytes != 0 {
		t.Errorf("got %d writes and gap %t, and %d bytes still wait", len(page.Writes), page.Gap, log.pendingBytes)
	}
}

func TestLargeChangesPushOutOlderOnesAndAllGoWithTheReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newFakeServer(t)
		s.read("after=-1")
		longKey := &corev1.ConfigMap{ObjectMeta: named("one"), Data: map[string]string{strings.Repeat("a", 1<<20): "b"}}
		for range 20 {
			s.request(http.StatusCreated, write{who: operator, after: longKey}.step)
		}
		s.read("after=0")
		if page := s.read("after=0"); len(page.Writes) != 15 || !page.Gap {
			t.Errorf("got %d writes, and gap %t", len(page.Writes), page.Gap)
		}
		<-time.After(journal.Retention)
		synctest.Wait()
		if log := &s.recorder.writes; len(log.kept) > 0 || log.bytes != 0 {
			t.Errorf("%d writes of %d bytes are kept for nobody", len(log.kept), log.bytes)
		}
	})
}

func TestAgentOf(t *testing.T) {
	for header, want := range map[string]string{
		"kubectl/v1.37.2 (linux/amd64) kubernetes/abc":                                "kubectl",
		"kube-controller-manager/v1.37.2 (linux/amd64) kubernetes/abc/job-controller": "job-controller",
		"seatrial": "seatrial",
	} {
		if got := agentOf(header); got != want {
			t.Errorf("%s gives %q, want %q", header, got, want)
		}
	}
}

package kube

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	listRequest  = "GET " + configMapsPath
	watchRequest = "WATCH " + configMapsPath
)

func TestUntilSeesEachState(t *testing.T) {
	a, b := configMap("a"), configMap("b")
	expired := `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": 410}`
	for _, c := range []struct {
		name, queryName string
		script          script
		want            []string
	}{
		{
			name: "a watch, with the objects sorted",
			script: script{
				listRequest:  {list(b)},
				watchRequest: {{body: watchEvent("ADDED", a) + watchEvent("BOOKMARK", configMap("")) + watchEvent("DELETED", b)}},
			},
			want: []string{"b", "a b", "a"},
		},
		{
			name:   "a new list after the watch has expired",
			script: script{listRequest: {list(a), list(b)}, watchRequest: {{body: watchEvent("ERROR", expired)}}},
			want:   []string{"a", "b"},
		},
		{
			name:   "a retry while the server is busy",
			script: script{listRequest: {{code: http.StatusTooManyRequests}, {code: http.StatusServiceUnavailable}, list(a)}},
			want:   []string{"a"},
		},
		{
			name:   "polling for a user who may not watch",
			script: script{listRequest: {list(), list(a)}, watchRequest: {{code: http.StatusForbidden}}},
			want:   []string{"", "a"},
		},
		{
			name:      "polling by name for a user who may not list",
			queryName: "a",
			script:    script{listRequest: {{code: http.StatusForbidden}}, listRequest + "/a": {{code: http.StatusNotFound}, {body: a}}},
			want:      []string{"", "a"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			client, _ := newFakeClient(t, c.script)
			var states []string
			query := Query{Resource: configMaps, Namespace: "ns", Name: c.queryName}
			err := UntilTyped(t.Context(), client, query, func(found []corev1.ConfigMap) (bool, error) {
				var names []string
				for _, object := range found {
					names = append(names, object.Name)
				}
				states = append(states, strings.Join(names, " "))
				return len(states) == len(c.want), nil
			})
			if err != nil || !slices.Equal(states, c.want) {
				t.Errorf("got %q and %v, want %q", states, err, c.want)
			}
		})
	}
}

func TestUntilDoesNotRetryWhatCannotSucceed(t *testing.T) {
	client, server := newFakeClient(t, script{listRequest: {{code: http.StatusForbidden}}})
	err := client.AwaitExistence(t.Context(), Query{Resource: configMaps, Namespace: "ns"})
	if !apierrors.IsForbidden(err) || !strings.HasPrefix(err.Error(), "list configmaps: ") {
		t.Errorf("a forbidden list gives %v", err)
	}
	err = client.AwaitExistence(t.Context(), Query{Resource: configMaps, Namespace: "a/b"})
	if err == nil || !strings.HasPrefix(err.Error(), `invalid namespace "a/b"`) {
		t.Errorf("an invalid namespace gives %v", err)
	}
	if got := server.received(); !slices.Equal(got, []string{listRequest}) {
		t.Errorf("the requests were %q", got)
	}
}

func TestPollReturnsTheCauseOfCancellation(t *testing.T) {
	cause := errors.New("timed out")
	for _, tryErr := range []error{nil, context.Canceled} {
		ctx, cancel := context.WithCancelCause(t.Context())
		cancel(cause)
		if err := Poll(ctx, func() (bool, error) { return false, tryErr }); !errors.Is(err, cause) {
			t.Errorf("after %v, got %v", tryErr, err)
		}
	}
}

func TestQuerySelectors(t *testing.T) {
	got := Query{Name: "a,b", Labels: "app=web", Fields: "type=Opaque"}.options()
	if got.FieldSelector != `metadata.name=a\,b,type=Opaque` || got.LabelSelector != "app=web" {
		t.Errorf("got the fields %q and the labels %q", got.FieldSelector, got.LabelSelector)
	}
}

func TestTransient(t *testing.T) {
	for err, want := range map[error]bool{
		nil:                                 false,
		errors.New("connection refused"):    true,
		apierrors.NewResourceExpired(""):    true,
		apierrors.NewBadRequest(""):         false,
		apierrors.NewUnauthorized(""):       false,
		apierrors.NewTimeoutError("", 0):    true,
		apierrors.NewTooManyRequests("", 0): true,
	} {
		if got := Transient(err); got != want {
			t.Errorf("%#v: got %t", err, got)
		}
	}
}

func storedConfigMap(t *testing.T, name string) Stored {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON([]byte(configMap(name))); err != nil {
		t.Fatal(err)
	}
	return Stored{Unstructured: object, Resource: configMaps}
}

func TestDeleteIgnoresOnlyNotFound(t *testing.T) {
	client, _ := newFakeClient(t, script{"DELETE " + configMapsPath + "/protected": {{code: http.StatusForbidden}}})
	if err := client.Delete(t.Context(), storedConfigMap(t, "gone"), metav1.DeletePropagationBackground); err != nil {
		t.Errorf("an absent object gives %v", err)
	}
	if err := client.Delete(t.Context(), storedConfigMap(t, "protected"), metav1.DeletePropagationBackground); !apierrors.IsForbidden(err) {
		t.Errorf("a protected object gives %v", err)
	}
}

func TestAwaitDeletionEndsWhenTheObjectIsGone(t *testing.T) {
	a := configMap("a")
	for name, responses := range map[string]script{
		"deleted":          {listRequest: {list(a)}, watchRequest: {{body: watchEvent("DELETED", a)}}},
		"made again":       {listRequest: {list(strings.Replace(a, `"uid": "a"`, `"uid": "new"`, 1))}},
		"its kind is gone": {},
	} {
		client, _ := newFakeClient(t, responses)
		if err := client.AwaitDeletion(t.Context(), storedConfigMap(t, "a"), nil); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAwaitDeletionNamesTheFinalizersThatItSawLast(t *testing.T) {
	held := strings.Replace(configMap("a"), `"uid"`, `"finalizers": ["example.com/a", "example.com/b"], "uid"`, 1)
	client, _ := newFakeClient(t, script{listRequest: {list(held)}})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := client.AwaitDeletion(ctx, storedConfigMap(t, "a"), func(*unstructured.Unstructured) bool {
		cancel()
		return false
	})
	const want = "ConfigMap ns/a\n  was deleted but is held by its finalizers: example.com/a, example.com/b"
	if notDeleted, ok := errors.AsType[*NotDeletedError](err); !ok || notDeleted.Error() != want {
		t.Errorf("got %v", err)
	}
}

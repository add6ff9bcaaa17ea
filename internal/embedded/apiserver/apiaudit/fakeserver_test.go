package apiaudit

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/internal/api/journal"
)

var (
	operator = &user.DefaultInfo{
		Name: "system:serviceaccount:team:operator", Extra: map[string][]string{serviceaccount.PodNameKey: {"operator-1"}},
	}
	systemUser = &user.DefaultInfo{Name: "system:kube-controller-manager"}
)

func isSystemUser(name string) bool { return name == systemUser.Name }

// fakeServer calls a Recorder as the API server does.
type fakeServer struct {
	*testing.T
	recorder *Recorder
}

func newFakeServer(t *testing.T, stored ...runtime.Object) fakeServer {
	return fakeServer{T: t, recorder: NewRecorder(fake.NewSimpleClientset(stored...), isSystemUser)}
}

// step is a part of a request.
type step func(ctx context.Context, recorder *Recorder)

func (s fakeServer) request(status int, steps ...step) {
	handler := s.recorder.TrackRequests(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		for _, step := range steps {
			step(in.Context(), s.recorder)
		}
		out.WriteHeader(status)
	}))
	in := httptest.NewRequest(http.MethodPost, "/", nil)
	in.Header.Set("User-Agent", "manager/v1.0.0 (linux/amd64) kubernetes/abc")
	handler.ServeHTTP(httptest.NewRecorder(), in)
}

func (s fakeServer) read(query string) journal.Page {
	s.Helper()
	out := httptest.NewRecorder()
	s.recorder.ServeJournal(http.NotFoundHandler()).ServeHTTP(out, httptest.NewRequest(http.MethodGet, journal.Path+"?"+query, nil))
	var page journal.Page
	if err := json.Unmarshal(out.Body.Bytes(), &page); err != nil {
		s.Fatal(err)
	}
	return page
}

// check authorizes a verb on RESOURCE or RESOURCE.GROUP, for the object team/one.
func check(who user.Info, verb, resource string, decision authorizer.Decision) step {
	return func(ctx context.Context, recorder *Recorder) {
		decide := func(context.Context, authorizer.Attributes) (authorizer.Decision, string, error) {
			return decision, "", nil
		}
		resource, group, _ := strings.Cut(resource, ".")
		_, _, _ = recorder.Authorizer(authorizer.AuthorizerFunc(decide)).Authorize(ctx, authorizer.AttributesRecord{
			User: who, ResourceRequest: true, Verb: verb, APIGroup: group, Resource: resource, Namespace: "team", Name: "one",
		})
	}
}

// write passes admission. It is a creation without before, and a deletion without after.
type write struct {
	who             user.Info
	before, after   runtime.Object
	subresource     string
	dryRun, refused bool
}

func (w write) step(ctx context.Context, recorder *Recorder) {
	operation, object := admission.Update, w.after
	switch {
	case w.before == nil:
		operation = admission.Create
	case w.after == nil:
		operation, object = admission.Delete, w.before
	}
	kinds, _, _ := scheme.Scheme.ObjectKinds(object)
	resource, _ := meta.UnsafeGuessKindToResource(kinds[0])
	request := admission.NewAttributesRecord(w.after, w.before, kinds[0], "", "", resource, w.subresource, operation, nil, w.dryRun, w.who)
	validation := recorder.Admission(fakePlugin{w.refused}).(admission.ValidationInterface)
	_ = validation.Validate(ctx, request, admission.NewObjectInterfacesFromScheme(scheme.Scheme))
}

type fakePlugin struct{ refuses bool }

func (fakePlugin) Handles(admission.Operation) bool { return true }

func (f fakePlugin) Validate(context.Context, admission.Attributes, admission.ObjectInterfaces) error {
	if f.refuses {
		return errors.New("refused")
	}
	return nil
}

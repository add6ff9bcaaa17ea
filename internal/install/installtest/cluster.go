// Package installtest has a fake API server for the unit tests of the install's packages.
package installtest

import (
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/internal/fakeapi"
	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/kube"
)

// served are the kinds that a FakeCluster has, by the path of their group and version.
var served = map[string][]metav1.APIResource{
	"/api/v1": {
		{Name: "configmaps", Kind: "ConfigMap", Namespaced: true},
		{Name: "namespaces", Kind: "Namespace"},
		{Name: "pods", Kind: "Pod", Namespaced: true},
		{Name: "secrets", Kind: "Secret", Namespaced: true},
		{Name: "serviceaccounts", Kind: "ServiceAccount", Namespaced: true},
	},
	"/apis/example.com/v1": {{Name: "things", Kind: "Thing", Namespaced: true}},
}

// FakeCluster keeps objects in memory. It has no controllers, validation, watches or field
// managers: an apply or a patch merges its fields into the object.
type FakeCluster struct {
	Client *kube.Client
	// Refuse, if set, can answer a request with an error.
	Refuse func(*http.Request) *apierrors.StatusError

	mu sync.Mutex
	// objects are by their path.
	objects map[string]*unstructured.Unstructured
	writes  []string
	lastUID int
}

// NewFakeCluster starts one that is empty, and stops it when the test ends.
func NewFakeCluster(t testing.TB) *FakeCluster {
	t.Helper()
	f := &FakeCluster{objects: map[string]*unstructured.Unstructured{}}
	f.Client = fakeapi.Serve(t, f.serve)
	return f
}

func pathOf(ref manifest.Ref) string {
	for prefix, resources := range served {
		for _, resource := range resources {
			if resource.Kind != ref.Kind {
				continue
			}
			if resource.Namespaced {
				prefix += "/namespaces/" + ref.Namespace
			}
			return prefix + "/" + resource.Name + "/" + ref.Name
		}
	}
	return ""
}

// Put stores objects as someone else would, each with a new UID.
func (f *FakeCluster) Put(objects ...manifest.Object) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, object := range objects {
		f.create(object.DeepCopy())
	}
}

// Get returns a copy of an object, or nil.
func (f *FakeCluster) Get(ref manifest.Ref) *unstructured.Unstructured {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.objects[pathOf(ref)].DeepCopy()
}

// TakeWrites returns the requests that changed something since the last call, such as "create ConfigMap default/a".
// It leaves out kube-system, which has the install's record.
func (f *FakeCluster) TakeWrites() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	writes := f.writes
	f.writes = nil
	return writes
}

func (f *FakeCluster) noteWrite(verb string, object *unstructured.Unstructured) {
	if object.GetNamespace() != metav1.NamespaceSystem {
		f.writes = append(f.writes, verb+" "+kube.Describe(object))
	}
}

func (f *FakeCluster) create(object *unstructured.Unstructured) {
	f.lastUID++
	object.SetUID(types.UID(strconv.Itoa(f.lastUID)))
	f.objects[pathOf(manifest.Of(object).Ref(""))] = object
	if object.GetKind() == manifest.Namespace {
		f.create(manifest.NewRef("v1", "ServiceAccount", object.GetName(), "default").Object().Unstructured)
		f.create(manifest.NewRef("v1", "ConfigMap", object.GetName(), "kube-root-ca.crt").Object().Unstructured)
	}
}

func (f *FakeCluster) serve(w http.ResponseWriter, request *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	answer, refusal := f.handle(request)
	if refusal != nil {
		refusal.ErrStatus.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
		w.WriteHeader(int(refusal.ErrStatus.Code))
		answer = refusal.ErrStatus
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func (f *FakeCluster) handle(request *http.Request) (any, *apierrors.StatusError) {
	if f.Refuse != nil {
		if refusal := f.Refuse(request); refusal != nil {
			return nil, refusal
		}
	}
	path := request.URL.Path
	live := f.objects[path]
	switch {
	case request.URL.Query().Has("watch"):
		return nil, apierrors.NewMethodNotSupported(schema.GroupResource{}, "watch")
	case path == "/api":
		return metav1.APIVersions{Versions: []string{"v1"}}, nil
	case path == "/apis":
		return metav1.APIGroupList{}, nil
	case served[path] != nil:
		return metav1.APIResourceList{APIResources: served[path]}, nil
	case request.Method == http.MethodGet && isCollection(path):
		return f.list(path, request.URL.Query().Get("fieldSelector")), nil
	case live == nil && request.Method != http.MethodPost && request.Method != http.MethodPatch:
		return nil, apierrors.NewNotFound(schema.GroupResource{}, path)
	case request.Method == http.MethodGet:
		return live, nil
	case request.Method == http.MethodDelete:
		delete(f.objects, path)
		f.noteWrite("delete", live)
		return live, nil
	}
	written, err := f.write(request, live)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return written, nil
}

func isCollection(path string) bool {
	for _, resources := range served {
		if slices.ContainsFunc(resources, func(r metav1.APIResource) bool { return strings.HasSuffix(path, "/"+r.Name) }) {
			return true
		}
	}
	return false
}

// list selects by a name or by a Secret's type.
func (f *FakeCluster) list(collection, fieldSelector string) any {
	items := []any{}
	for path, object := range f.objects {
		selectors := []string{"", "metadata.name=" + object.GetName(), "type=" + manifest.Of(object).Text("type")}
		if path == collection+"/"+object.GetName() && slices.Contains(selectors, fieldSelector) {
			items = append(items, object.Object)
		}
	}
	kind := "List"
	if strings.HasSuffix(collection, "/secrets") {
		kind = "SecretList" // A typed client reads these.
	}
	return map[string]any{"apiVersion": "v1", "kind": kind, "items": items}
}

func (f *FakeCluster) write(request *http.Request, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	object, err := requestedObject(request, live)
	if err != nil || request.URL.Query().Has("dryRun") {
		return object, err
	}
	if live == nil {
		f.create(object)
		f.noteWrite("create", object)
	} else if !reflect.DeepEqual(live, object) {
		f.objects[request.URL.Path] = object
		f.noteWrite("update", object)
	}
	return object, nil
}

// requestedObject returns an object as a request would leave it.
func requestedObject(request *http.Request, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	object := &unstructured.Unstructured{}
	if request.Method != http.MethodPatch {
		// Typed clients send protobuf, and leave the namespace to the path.
		typed, kind, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, nil)
		if err != nil {
			return nil, err
		}
		object.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
		object.SetGroupVersionKind(*kind)
		_, namespaced, _ := strings.Cut(request.URL.Path, "/namespaces/")
		object.SetNamespace(strings.Split(namespaced, "/")[0])
		return object, err
	}
	if live == nil {
		return object, object.UnmarshalJSON(body)
	}
	present, err := live.MarshalJSON()
	if err != nil {
		return nil, err
	}
	merged, err := jsonpatch.MergePatch(present, body)
	if err != nil {
		return nil, err
	}
	object.Object = map[string]any{}
	if err := json.Unmarshal(merged, &object.Object); err != nil {
		return nil, err
	}
	unstructured.RemoveNestedField(object.Object, "metadata", "managedFields")
	unstructured.RemoveNestedField(object.Object, "metadata", "resourceVersion")
	return object, nil
}

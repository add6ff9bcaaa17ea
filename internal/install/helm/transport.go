package helm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/seatrial/seatrial/internal/install/apply"
	"github.com/seatrial/seatrial/internal/kube"
)

// applyTransport answers Helm's server-side applies through the package apply, so that a chart
// that Helm 3 installs is not refused. Helm has no other seam that its objects and hooks all pass.
type applyTransport struct {
	next   http.RoundTripper
	client *kube.Client
	warn   func(error)
}

func (t *applyTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodPatch || request.Header.Get("Content-Type") != string(types.ApplyYAMLPatchType) {
		return t.next.RoundTrip(request)
	}
	defer func() { _ = request.Body.Close() }()
	applied, err := t.apply(request)
	if err == nil {
		return respond(request, http.StatusOK, applied)
	}
	refusal, isRefusal := errors.AsType[*apierrors.StatusError](err)
	if !isRefusal {
		return nil, err
	}
	status := refusal.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	return respond(request, int(status.Code), status)
}

func (t *applyTransport) apply(request *http.Request) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	if err := json.NewDecoder(request.Body).Decode(object); err != nil {
		return nil, err
	}
	ctx := request.Context()
	mapping, err := t.client.Mapping(ctx, object.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	resource := t.client.Resource(mapping, object.GetNamespace())
	live, err := resource.Get(ctx, object.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		live = nil
	} else if err != nil {
		return nil, err
	}
	var warned sync.Map
	ctx = kube.WithWarnings(ctx, func(text string) {
		if _, repeated := warned.LoadOrStore(text, true); !repeated {
			t.warn(fmt.Errorf("%s: %s", kube.Describe(object), text))
		}
	})
	query := request.URL.Query()
	return apply.Object(ctx, resource, object, live, apply.Options{
		ApplyOptions: metav1.ApplyOptions{FieldManager: apply.HelmManager, Force: query.Get("force") == "true", DryRun: query["dryRun"]},
		LikeHelm:     true,
		Overrule:     apply.OwnManagers,
	})
}

func respond(request *http.Request, code int, answer any) (*http.Response, error) {
	body, err := json.Marshal(answer)
	if err != nil {
		return nil, err
	}
	return &http.Response{
		StatusCode: code,
		Header:     http.Header{"Content-Type": {"application/json"}},
		Body:       io.NopCloser(bytes.NewReader(body)),
		Request:    request,
	}, nil
}

package resourcemetrics

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/handlers/negotiation"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/util/responsewriter"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

// ListGroup adds the group to the plain list at /apis, which older clients read, and which is made from APIServices alone.
// The aggregated document has the group already.
func ListGroup(next http.Handler) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		isList := in.Method == http.MethodGet && (in.URL.Path == "/apis" || in.URL.Path == "/apis/")
		if !isList || strings.Contains(in.Header.Get("Accept"), "as=APIGroupDiscoveryList") {
			next.ServeHTTP(out, in)
			return
		}
		list, found := listGroups(next, in)
		if !found || slices.ContainsFunc(list.Groups, func(group metav1.APIGroup) bool { return group.Name == v1beta1.GroupName }) {
			next.ServeHTTP(out, in)
			return
		}
		served := v1beta1.SchemeGroupVersion
		version := metav1.GroupVersionForDiscovery{GroupVersion: served.String(), Version: served.Version}
		list.Groups = append(list.Groups,
			metav1.APIGroup{Name: served.Group, Versions: []metav1.GroupVersionForDiscovery{version}, PreferredVersion: version})
		responsewriters.WriteObjectNegotiated(
			scheme.Codecs, negotiation.DefaultEndpointRestrictions, schema.GroupVersion{}, out, in, http.StatusOK, list, false)
	})
}

func listGroups(next http.Handler, in *http.Request) (*metav1.APIGroupList, bool) {
	request := in.Clone(in.Context())
	request.Header = http.Header{"Accept": {runtime.ContentTypeJSON}}
	response := responsewriter.NewInMemoryResponseWriter()
	next.ServeHTTP(response, request)
	var list metav1.APIGroupList
	found := response.RespCode() == http.StatusOK && json.Unmarshal(response.Data(), &list) == nil
	return &list, found
}

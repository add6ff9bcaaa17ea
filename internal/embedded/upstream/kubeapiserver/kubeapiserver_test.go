//go:build !quick

package kubeapiserver

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"k8s.io/apiserver/pkg/server/mux"
)

func get(handler http.Handler) string {
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/", nil))
	return response.Body.String()
}

func writes(text string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		_, _ = io.WriteString(out, text)
		if next != nil {
			next.ServeHTTP(out, in)
		}
	})
}

func TestARequestMeetsTheInterceptorsInOrder(t *testing.T) {
	named := func(name string) Interceptor {
		return Interceptor{BeforeFilters: func(next http.Handler) http.Handler { return writes(name, next) }}
	}
	chain := intercept([]Interceptor{named("journal "), {}, named("faults ")}, writes("server", nil), beforeFilters)
	if got := get(chain); got != "journal faults server" {
		t.Errorf("the order is %q", got)
	}
}

func TestADocumentIsBuiltOnceOnFirstUse(t *testing.T) {
	builds := 0
	handler := builtOnDemand(func(paths *mux.PathRecorderMux) {
		builds++
		paths.Handle("/", writes("document", nil))
	})
	if builds != 0 {
		t.Error("it was built before any request")
	}
	if got := get(handler) + get(handler); got != "documentdocument" || builds != 1 {
		t.Errorf("two requests got %q from %d builds", got, builds)
	}
}

package main

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"
)

// wobble is a sound operator that is easily taken for one that misses events. It marks the ConfigMaps
// with the label "wobbly" as ready. It is slow to start, and its work takes a while without any request.
// After a restart it doubts what was ready, until a timer fires.
func wobble() {
	const wobbly = "/api/v1/configmaps?labelSelector=wobbly"
	var workers atomic.Int32
	callAPI(http.MethodGet, configMaps, "")
	time.Sleep(time.Second)
	changes := json.NewDecoder(callAPI(http.MethodGet, wobbly+"&watch=1", "").Body)
	serveMetrics(&workers)
	for {
		var change struct {
			Type   string
			Object struct {
				Metadata struct{ Name, Namespace string }
				Data     struct{ Ready string }
			}
		}
		check(changes.Decode(&change))
		mark := func(ready string) {
			m := change.Object.Metadata
			callAPI(http.MethodPatch, "/api/v1/namespaces/"+m.Namespace+"/configmaps/"+m.Name, fmt.Sprintf(`{"data": {"ready": %q}}`, ready))
		}
		switch {
		case change.Type != "ADDED":
		case change.Object.Data.Ready == "":
			workers.Add(1)
			time.AfterFunc(2*time.Second, func() {
				mark("True")
				workers.Add(-1)
			})
		default:
			mark("Unknown")
			time.AfterFunc(3*time.Second, func() { mark("True") })
		}
	}
}

// serveMetrics protects them as controller-runtime does.
func serveMetrics(workers *atomic.Int32) {
	review := func(path, spec string) (status struct {
		Allowed bool
		User    struct{ Username string }
	}) {
		answer := struct{ Status any }{&status}
		check(json.NewDecoder(callAPI(http.MethodPost, path, `{"spec": `+spec+`}`).Body).Decode(&answer))
		return status
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token, found := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		if !found {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		user := review("/apis/authentication.k8s.io/v1/tokenreviews", fmt.Sprintf(`{"token": %q}`, token)).User.Username
		request := fmt.Sprintf(`{"user": %q, "nonResourceAttributes": {"verb": "get", "path": "/metrics"}}`, user)
		if !review("/apis/authorization.k8s.io/v1/subjectaccessreviews", request).Allowed {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		fmt.Fprintf(w, "# TYPE controller_runtime_active_workers gauge\ncontroller_runtime_active_workers %d\n", workers.Load())
	}))
	server.Listener = must(net.Listen("tcp", ":8443"))
	server.StartTLS()
}

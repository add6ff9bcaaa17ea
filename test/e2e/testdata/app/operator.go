package main

import (
	"encoding/json"
	"log"
	"net/http"
	"time"
)

// operate plays an operator that misbehaves on request, and a webhook that refuses everything.
func operate() {
	http.HandleFunc("/say/{words}", func(_ http.ResponseWriter, r *http.Request) { log.Println("told", r.PathValue("words")) })
	// It keeps quiet about the answer.
	http.HandleFunc("/list-services/{namespace}", func(_ http.ResponseWriter, r *http.Request) {
		callAPI(http.MethodGet, "/api/v1/namespaces/"+r.PathValue("namespace")+"/services", "")
	})
	http.HandleFunc("/crash", func(http.ResponseWriter, *http.Request) {
		go panic("out of luck")
	})
	// The server recovers from this one.
	http.HandleFunc("/panic/{words}", func(_ http.ResponseWriter, r *http.Request) { panic(r.PathValue("words")) })
	go func() { log.Fatal(http.ListenAndServe(":8080", nil)) }()
	log.Fatal(http.ListenAndServeTLS(":9443", "/tls/tls.crt", "/tls/tls.key", http.HandlerFunc(refuse)))
}

func refuse(w http.ResponseWriter, r *http.Request) {
	var review struct{ Request struct{ UID string } }
	_ = json.NewDecoder(r.Body).Decode(&review)
	_ = json.NewEncoder(w).Encode(map[string]any{
		"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview",
		"response": map[string]any{"uid": review.Request.UID, "allowed": false, "status": map[string]any{"message": "not on my watch"}},
	})
}

// control plays an operator that defines the kind Gadget and a RuntimeClass only
// once it runs, and that finalizes Widgets.
func control() {
	callAPI(http.MethodPost, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", `{"metadata": {"name": "gadgets.late.example.com"},
		"spec": {"group": "late.example.com", "scope": "Cluster", "names": {"kind": "Gadget", "plural": "gadgets"},
		"versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}}]}}`)
	callAPI(http.MethodPost, "/apis/node.k8s.io/v1/runtimeclasses", `{"metadata": {"name": "late"}, "handler": "late"}`)
	for range time.Tick(pause) {
		var widgets struct {
			Items []struct {
				Metadata struct{ Name, Namespace, DeletionTimestamp string }
			}
		}
		_ = json.NewDecoder(callAPI(http.MethodGet, "/apis/example.com/v1/widgets", "").Body).Decode(&widgets)
		for _, widget := range widgets.Items {
			if m := widget.Metadata; m.DeletionTimestamp != "" {
				callAPI(http.MethodPatch, "/apis/example.com/v1/namespaces/"+m.Namespace+"/widgets/"+m.Name, `{"metadata": {"finalizers": null}}`)
			}
		}
	}
}

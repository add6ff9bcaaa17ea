package main

import (
	"encoding/json"
	"log"
	"net/http"
	"os"
	"time"
)

// allow is a webhook that admits everything as it is.
func allow() {
	log.Fatal(http.ListenAndServeTLS(":9443", "/tls/tls.crt", "/tls/tls.key", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review struct{ Request struct{ UID string } }
		_ = json.NewDecoder(r.Body).Decode(&review)
		_ = json.NewEncoder(w).Encode(map[string]any{
			"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview",
			"response": map[string]any{"uid": review.Request.UID, "allowed": true},
		})
	})))
}

// rotate plays an operator that writes its own Secret, and serves only once its volume shows that.
func rotate() {
	callAPI(http.MethodPatch, "/api/v1/namespaces/default/secrets/own", `{"stringData": {"key": "new"}}`)
	for range time.Tick(pause) {
		if _, err := os.Stat("/own/key"); err == nil {
			log.Fatal(http.ListenAndServe(":8080", nil))
		}
	}
}

package certmanager

import (
	"bytes"
	_ "embed" // for the manifests
	"errors"
	"fmt"
	"io"
	"text/template"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

const (
	// Namespace holds the Deployments, and the Secrets of ClusterIssuers.
	Namespace = "cert-manager"
	// Webhook is the placeholder for the webhook's Deployment.
	Webhook = "cert-manager-webhook"
	// Scheduler marks the pods of the placeholder Deployments. There
	// is no scheduler of this name, so no node runs them or pulls their image.
	Scheduler = "seatrial-cert-manager"
)

//go:embed placeholders.yaml.tmpl
var placeholdersTemplate string

// Placeholders returns the Deployments and roles that scripts and users expect of an
// installed cert-manager, although the built-in one needs none of them.
func Placeholders() ([]*unstructured.Unstructured, error) {
	parsed, err := template.New("placeholders").Parse(placeholdersTemplate)
	if err != nil {
		return nil, err
	}
	// The selectors are upstream's, so that a release can replace these in place.
	type deployment struct{ Name, App, Component string }
	var rendered bytes.Buffer
	err = parsed.Execute(&rendered, map[string]any{
		"Namespace": Namespace,
		"Scheduler": Scheduler,
		"Deployments": []deployment{
			{Name: "cert-manager", App: "cert-manager", Component: "controller"},
			{Name: "cert-manager-cainjector", App: "cainjector", Component: "cainjector"},
			{Name: Webhook, App: "webhook", Component: "webhook"},
		},
	})
	if err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLToJSONDecoder(&rendered)
	for {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(object)
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err != nil {
			return nil, fmt.Errorf("reading cert-manager's Deployments and roles: %w", err)
		}
		objects = append(objects, object)
	}
}

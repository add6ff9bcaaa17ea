package manifests

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	standalone "github.com/seatrial/seatrial/examples/peerpods/config/webhook"
)

// WebhookName names the operator's webhook. It differs from the stand-alone one's, so that both can run.
const WebhookName = "peerpodconfig-webhook"

// Webhook is the operator's copy of the stand-alone webhook, but for its Registration.
type Webhook struct {
	// Certificates holds the Issuers and the Certificates, each after what it needs.
	Certificates []*unstructured.Unstructured
	// Secrets names the Secrets that cert-manager makes for them.
	Secrets []string

	ServiceAccount, Service, Deployment *unstructured.Unstructured
}

// NewWebhook returns the webhook for a config in the namespace.
func NewWebhook(namespace, image string) Webhook {
	workload := load("deployment.yaml", namespace)
	webhook := Webhook{
		Certificates:   load("certificate.yaml", namespace),
		ServiceAccount: workload[0],
		Service:        load("service.yaml", namespace)[0],
		Deployment: edit(workload[1], func(deployment *appsv1.Deployment) {
			deployment.Spec.Template.Spec.Containers[0].Image = image
		}),
	}
	for _, object := range webhook.Certificates {
		if name, found, _ := unstructured.NestedString(object.Object, "spec", "secretName"); found {
			webhook.Secrets = append(webhook.Secrets, name)
		}
	}
	return webhook
}

// RuntimeClass returns the class of peer pods.
func RuntimeClass() *unstructured.Unstructured {
	return load("runtimeclass.yaml", metav1.NamespaceNone)[0]
}

// load returns the objects of a stand-alone manifest, renamed and moved to the namespace.
// The files are compiled in, so a mistake in one is a panic, which the unit tests meet first.
func load(file, namespace string) []*unstructured.Unstructured {
	text, err := standalone.Files.ReadFile(file)
	utilruntime.Must(err)
	rename := strings.NewReplacer(
		"peer-pods-webhook-system", namespace,
		"peer-pods-webhook", WebhookName,
		"webhook-server-cert", WebhookName+"-cert",
	)
	var objects []*unstructured.Unstructured
	for document := range strings.SplitSeq(string(text), "\n---\n") {
		// In JSON a namespace such as 123 or no stays a string.
		quoted, err := yaml.ToJSON([]byte(document))
		utilruntime.Must(err)
		object := &unstructured.Unstructured{}
		utilruntime.Must(object.UnmarshalJSON([]byte(rename.Replace(string(quoted)))))
		object.SetNamespace(namespace)
		objects = append(objects, managed(object))
	}
	return objects
}

func edit[T any](object *unstructured.Unstructured, change func(*T)) *unstructured.Unstructured {
	typed := new(T)
	utilruntime.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed))
	change(typed)
	return managed(typed)
}

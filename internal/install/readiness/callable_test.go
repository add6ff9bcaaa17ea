package readiness

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/install/manifest/manifesttest"
	"github.com/seatrial/seatrial/internal/install/plan"
	"github.com/seatrial/seatrial/internal/project/config"
)

const widgetCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {group: example.com,
	names: {kind: Widget, plural: widgets}, versions: [%s], conversion: {webhook: {clientConfig: {}}}}, status: {storedVersions: [%s]}}`

func TestOnlyRulesThatNameAResourceCanBeCalled(t *testing.T) {
	resources := resourceSet{{Version: "v1"}: {"pods", "pods/exec", "secrets"}}
	resources.addPlanned(manifesttest.Parse(t,
		fmt.Sprintf(widgetCRD, "{name: v1, served: true, storage: true}, {name: v0, served: false}", ""),
		"{apiVersion: example.com/v1, kind: Widget}",
		"{apiVersion: late.example.com/v1, kind: Gadget}",
	))
	for rule, want := range map[string]bool{
		" v1 pods":                      true,
		" v1 pods/exec":                 true,
		" v1 secrets/*":                 true,
		" * */exec":                     true,
		"* * *":                         true,
		"example.com v1 widgets":        true,
		"example.com * widgets/status":  true,
		"late.example.com v1 gadgetry":  true,
		" v1 pod":                       false,
		" v1 secrets/exec":              false,
		"core v1 pods":                  false,
		"example.com v0 widgets":        true,
		"example.com v9 widgets":        false,
		"example.com v1 gadgets":        false,
		"late.example.com v2 gadgets":   false,
		"absent.example.com v1 widgets": false,
	} {
		words := strings.Split(rule, " ")
		object := manifesttest.Parse(t, fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration,
			webhooks: [{clientConfig: {}, rules: [{apiGroups: [%q], apiVersions: [%q], resources: [%q]}]}]}`,
			words[0], words[1], words[2]))[0]
		if reason := whyNeverCalled(object, object.Webhooks()[0], resources); (reason == "") != want {
			t.Errorf("%q: got %q, want callable: %t", rule, reason, want)
		}
	}
}

func TestConversionNeedsTwoVersionsInUse(t *testing.T) {
	const current = "{name: v2, served: true, storage: true}"
	for _, c := range []struct {
		versions, stored string
		want             bool
	}{
		{current, "v2", false},
		{current + ", {name: v1, served: false}", "v2", false},
		{current + ", {name: v1, served: false}", "v1, v2", true},
		{current + ", {name: v1, served: true}", "v2", true},
	} {
		object := manifesttest.Parse(t, fmt.Sprintf(widgetCRD, c.versions, c.stored))[0]
		if reason := whyNeverCalled(object, object.Webhooks()[0], nil); (reason == "") != c.want {
			t.Errorf("%+v: got %q", c, reason)
		}
	}
}

func TestABundleIsAwaitedOnlyWhileItCanCome(t *testing.T) {
	const (
		configuration = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration,
			metadata: {name: hook, annotations: {cert-manager.io/inject-ca-from: %q}},
			webhooks: [{clientConfig: {caBundle: Cg==, service: {namespace: a, name: b}}}]}`
		role = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole,
			rules: [{apiGroups: [admissionregistration.k8s.io], resources: [validatingwebhookconfigurations], verbs: [%s]}]}`
		unfilled = "$(CERTIFICATE_NAMESPACE)/$(CERTIFICATE_NAME)"
	)
	reader := plan.Component{Objects: manifesttest.Parse(t, fmt.Sprintf(role, "get"))}
	writer := plan.Component{Objects: manifesttest.Parse(t, fmt.Sprintf(role, "update"))}
	certManager := plan.Component{Component: config.Component{Builtin: config.CertManager}, Objects: writer.Objects}
	for name, c := range map[string]struct {
		source string
		plan   plan.Plan
		failed bool
	}{
		"from a Certificate":          {"system/serving-cert", plan.Plan{reader}, false},
		"from variables":              {unfilled, plan.Plan{reader, certManager}, true},
		"from capitals":               {"CERTIFICATE_NAMESPACE/CERTIFICATE_NAME", plan.Plan{reader}, true},
		"with no namespace":           {"serving-cert", plan.Plan{reader}, true},
		"from the operator after all": {unfilled, plan.Plan{writer}, false},
		"from a command after all":    {unfilled, plan.Plan{{Component: config.Component{Run: "true"}}}, false},
	} {
		object := manifesttest.Parse(t, fmt.Sprintf(configuration, c.source))[0]
		if got := judgeBundles(c.plan, object, object.Webhooks()); got.ready || got.failed != c.failed {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	if err := (plan.Plan{{Objects: manifesttest.Parse(t, fmt.Sprintf(configuration, unfilled))}}).RequireCertManager(); err != nil {
		t.Errorf("an annotation that cert-manager cannot act on requires it: %v", err)
	}
}

func TestAProbeTellsARefusalFromNoAnswer(t *testing.T) {
	const call = `Internal error occurred: failed calling webhook "0.probe.seatrial": ` +
		`failed to call webhook: Post "https://s.ns.svc:443/": `
	const prefix = "the webhook h does not answer the API server: "
	for message, want := range map[string]probeResult{
		`admission webhook "0.probe.seatrial" denied the request: no`: {outcome: answered},
		call + "EOF": {outcome: answered},
		call + `no endpoints available for service "s"`: {unreachable, prefix + `no endpoints available for service "s"`},
		call + "tls: failed to verify certificate":      {unreachable, prefix + "tls: failed to verify certificate"},
		call + "context deadline exceeded":              {timedOut, prefix + "context deadline exceeded"},
	} {
		if got := classify("h", errors.New(message)); got != want {
			t.Errorf("%s: got %+v, want %+v", message, got, want)
		}
	}
}

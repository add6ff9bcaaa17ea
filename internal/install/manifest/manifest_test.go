package manifest_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/seatrial/seatrial/internal/install/manifest"
	"github.com/seatrial/seatrial/internal/install/manifest/manifesttest"
)

func TestOnlyAColumnForReadyItselfCounts(t *testing.T) {
	for path, want := range map[string]bool{
		`.status.conditions[?(@.type=="Ready")].status`:               true,
		`.status.conditions[?(@.type == 'Ready')].message`:            true,
		`.status.conditions[?(@.type == 'AllReplicasReady')].status`:  false,
		`.status.conditions[?(@.type=="ReadyForTraffic")].status`:     false,
		`.status.conditions[?(@.type!="Ready")].status`:               false,
		`.status.conditions[?(@.reason=="Ready")].type`:               false,
		`.status.parents[0].conditions[?(@.type=="Ready")].status`:    false,
		`.status.conditions[?(@.type=="Synced")].lastReadyTransition`: false,
		`.status.ready`: false,
	} {
		version := map[string]any{"additionalPrinterColumns": []any{map[string]any{"jsonPath": path}}}
		if got := manifest.HasReadyColumn(version); got != want {
			t.Errorf("%s: got %t", path, got)
		}
	}
}

const validating = "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, webhooks: [{clientConfig: {}, %s}]}"

func TestCustomResourcesWaitOnlyForWhatInterceptsThem(t *testing.T) {
	const crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {group: %s, names: {kind: Thing}}}"
	stages := manifest.Split(manifesttest.Parse(t,
		"{apiVersion: guarded/v1, kind: Thing, metadata: {name: guarded}}",
		"{apiVersion: free/v1, kind: Thing, metadata: {name: free}}",
		"{apiVersion: foreign/v1, kind: Thing, metadata: {name: foreign}}",
		fmt.Sprintf(crd, "guarded"), fmt.Sprintf(crd, "free"), fmt.Sprintf(validating, "rules: [{apiGroups: [guarded]}]"),
		"{apiVersion: cert-manager.io/v1, kind: Issuer}", "{apiVersion: apps/v1, kind: Deployment}", "{apiVersion: v1, kind: Namespace}",
	))
	for stage, want := range map[manifest.Stage]string{
		manifest.Definitions:   "[CustomResourceDefinition CustomResourceDefinition Namespace]",
		manifest.Prerequisites: "[Thing free Issuer]",
		manifest.Workloads:     "[Deployment]",
		manifest.Extensions:    "[ValidatingWebhookConfiguration]",
		manifest.Dependents:    "[Thing guarded Thing foreign]",
	} {
		if got := fmt.Sprint(stages[stage]); got != want {
			t.Errorf("stage %d has %s, want %s", stage, got, want)
		}
	}
}

func TestWhichWebhooksMayBlockAWorkload(t *testing.T) {
	workloads := manifesttest.Parse(t, "{apiVersion: apps/v1, kind: Deployment, spec: {template: {}}}")
	for webhook, want := range map[string]bool{
		"rules: [{apiGroups: [''], resources: [pods]}]":                        true,
		"rules: [{apiGroups: [apps], resources: [deployments]}]":               true,
		"rules: [{apiGroups: ['*'], resources: ['*/*']}]":                      true,
		"rules: [{apiGroups: [''], resources: [pods/exec, secrets]}]":          false,
		"rules: [{apiGroups: [example.com], resources: ['*']}]":                false,
		"rules: [{apiGroups: [''], resources: [pods]}], failurePolicy: Ignore": false,
	} {
		if got := manifesttest.One(t, fmt.Sprintf(validating, webhook)).MayBlock(workloads); got != want {
			t.Errorf("%s: got %t", webhook, got)
		}
	}
}

func TestSameIgnoresVersionsAndAMissingNamespace(t *testing.T) {
	ref := manifest.NewRef("example.com/v1", "Thing", "a", "x")
	for other, want := range map[manifest.Ref]bool{
		manifest.NewRef("example.com/v2", "Thing", "a", "x").WithUID("1"): true,
		manifest.NewRef("example.com/v1", "Thing", "", "x"):               true,
		manifest.NewRef("example.com/v1", "Thing", "b", "x"):              false,
		manifest.NewRef("example.com/v1", "Thing", "a", "y"):              false,
		manifest.NewRef("example.org/v1", "Thing", "a", "x"):              false,
	} {
		if ref.Same(other) != want || other.Same(ref) != want {
			t.Errorf("%v: want %t", other, want)
		}
	}
}

func TestMountsIncludeProjectedOnes(t *testing.T) {
	cronJob := manifesttest.One(t, `{apiVersion: batch/v1, kind: CronJob, spec: {jobTemplate: {spec: {template: {spec: {volumes: [
		{secret: {secretName: a}}, {emptyDir: {}}, {projected: {sources: [{configMap: {name: b, optional: true}}]}}]}}}}}}`)
	want := []manifest.Mount{
		{Ref: manifest.NewRef("v1", "Secret", "ns", "a")},
		{Ref: manifest.NewRef("v1", "ConfigMap", "ns", "b"), Optional: true},
	}
	if got := cronJob.Mounts("ns"); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

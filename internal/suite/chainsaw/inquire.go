package chainsaw

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

// waitGrace lets kubectl report its own time-out, which says what it waited for.
const waitGrace = 30 * time.Second

// inquire runs a describe, events, get, podLogs, proxy or wait with our kubectl.
func (a *action) inquire(ctx context.Context) (map[string]any, error) {
	limit := a.timeout(a.op)
	if a.op.Verb == spec.Wait {
		limit += waitGrace
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errTimedOut)
	defer cancel()
	q, err := a.evaluateInquiry(ctx)
	if err != nil {
		return nil, err
	}
	a.object = &unstructured.Unstructured{Object: map[string]any{"apiVersion": q.APIVersion, "kind": q.Kind}}
	mapping, err := a.cluster.Mapping(ctx, a.object.GroupVersionKind())
	switch {
	case err != nil:
		return nil, errors.New(a.inPlainWords(err))
	case q.Name != "" && q.Selector != "":
		return nil, fmt.Errorf(`%q has both "name" and "selector"; keep one`, a.op.Verb)
	case a.op.Verb == spec.PodLogs && q.Name == "" && q.Selector == "":
		return nil, errors.New(`"podLogs" needs "name" or "selector"`)
	case !kube.Namespaced(mapping):
		q.Namespace = ""
	case q.Namespace == "" || q.Namespace == "$NAMESPACE":
		q.Namespace = a.result.Namespace
	}
	if q.Namespace != "*" {
		a.touch(kube.Query{Resource: mapping.Resource, Namespace: q.Namespace, Name: q.Name, Labels: q.Selector})
	}
	return a.execute(ctx, spec.Exec{Program: a.target.Kubectl, Args: a.kubectlArguments(q, mapping.Resource)})
}

func (a *action) evaluateInquiry(ctx context.Context) (spec.Kubectl, error) {
	q := *a.op.Kubectl
	q.For = slices.Clone(q.For)
	texts := map[*string]string{
		&q.APIVersion: "apiVersion", &q.Kind: "kind", &q.Namespace: "namespace", &q.Name: "name", &q.Selector: "selector",
		&q.Format: "format", &q.Container: "container", &q.Port: "port", &q.Path: "path",
	}
	for i := range q.For {
		texts[&q.For[i]] = "for"
	}
	for text, key := range texts {
		var err error
		if *text, err = a.text(ctx, key, *text); err != nil {
			return q, err
		}
	}
	return q, nil
}

// kubectlArguments joins each value to its flag, so that none is read as another flag.
func (a *action) kubectlArguments(q spec.Kubectl, resource schema.GroupVersionResource) []string {
	var flags []string
	set := func(flag, value string) {
		if value != "" {
			flags = append(flags, "--"+flag+"="+value)
		}
	}
	command, subjects := string(a.op.Verb), []string{resource.Resource}
	if resource.Group != "" {
		subjects[0] += "." + resource.Version + "." + resource.Group
	}
	switch a.op.Verb {
	case spec.Proxy:
		scope := "/api/v1"
		if q.Namespace != "" {
			scope += "/namespaces/" + q.Namespace
		}
		return []string{"get", "--raw=" + path.Join(scope, resource.Resource, strings.TrimSuffix(q.Name+":"+q.Port, ":"), "proxy", q.Path)}
	case spec.Events:
		command = "get"
	case spec.PodLogs:
		command, subjects = "logs", nil
		flags = []string{"--prefix", "--all-containers=" + strconv.FormatBool(q.Container == "")}
		if set("container", q.Container); q.Tail != nil {
			set("tail", strconv.Itoa(*q.Tail))
		}
	case spec.Describe:
		set("show-events", strconv.FormatBool(*cmp.Or(q.ShowEvents, new(true))))
	case spec.Wait:
		set("for", strings.Join(q.For, "="))
		set("timeout", a.timeout(a.op).String())
		set("all", strconv.FormatBool(q.Name == "" && q.Selector == ""))
	}
	if q.Namespace == "*" {
		set("all-namespaces", "true")
	} else {
		set("namespace", q.Namespace)
	}
	set("selector", q.Selector)
	set("output", q.Format)
	if q.Name != "" {
		subjects = append(subjects, q.Name)
	}
	return slices.Concat([]string{command}, flags, []string{"--"}, subjects)
}

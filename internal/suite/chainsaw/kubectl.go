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

// runKubectl runs a describe, events, get, podLogs, proxy or wait with seatrial's kubectl.
func (a *action) runKubectl(ctx context.Context) (map[string]any, error) {
	limit := a.timeout(a.op)
	if a.op.Verb == spec.Wait {
		limit += waitGrace
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errTimedOut)
	defer cancel()
	q, err := a.evaluateKubectl(ctx)
	if err != nil {
		return nil, err
	}
	a.object = &unstructured.Unstructured{Object: map[string]any{"apiVersion": q.APIVersion, "kind": q.Kind}}
	mapping, err := a.cluster.CurrentMapping(ctx, a.object.GroupVersionKind())
	switch {
	case err != nil:
		return nil, errors.New(a.describeError(err))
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
		a.noteQuery(kube.Query{Resource: mapping.Resource, Namespace: q.Namespace, Name: q.Name, Labels: q.Selector})
	}
	args := kubectlArguments(a.op.Verb, q, mapping.Resource, a.timeout(a.op))
	return a.execute(ctx, spec.Exec{Program: a.target.Kubectl, Args: args})
}

// evaluateKubectl returns a copy of the operation with its expressions filled in.
func (a *action) evaluateKubectl(ctx context.Context) (spec.Kubectl, error) {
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
		value, err := a.text(ctx, key, *text)
		if err != nil {
			return spec.Kubectl{}, err
		}
		*text = value
	}
	return q, nil
}

// kubectlArguments joins each value to its flag, so that none is read as another flag.
func kubectlArguments(verb spec.Verb, q spec.Kubectl, resource schema.GroupVersionResource, timeout time.Duration) []string {
	var flags []string
	set := func(flag, value string) {
		if value != "" {
			flags = append(flags, "--"+flag+"="+value)
		}
	}
	command, subjects := string(verb), []string{resource.Resource}
	if resource.Group != "" {
		subjects[0] += "." + resource.Version + "." + resource.Group
	}
	switch verb {
	case spec.Proxy:
		return []string{"get", "--raw=" + proxyPath(q, resource)}
	case spec.Events:
		command = "get"
	case spec.PodLogs:
		command, subjects = "logs", nil
		flags = []string{"--prefix", "--all-containers=" + strconv.FormatBool(q.Container == "")}
		set("container", q.Container)
		if q.Tail != nil {
			set("tail", strconv.Itoa(*q.Tail))
		}
	case spec.Describe:
		set("show-events", strconv.FormatBool(*cmp.Or(q.ShowEvents, new(true))))
	case spec.Wait:
		set("for", strings.Join(q.For, "="))
		set("timeout", timeout.String())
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

func proxyPath(q spec.Kubectl, resource schema.GroupVersionResource) string {
	prefix := "/api/v1"
	if q.Namespace != "" {
		prefix += "/namespaces/" + q.Namespace
	}
	target := strings.TrimSuffix(q.Name+":"+q.Port, ":")
	return path.Join(prefix, resource.Resource, target, "proxy", q.Path)
}

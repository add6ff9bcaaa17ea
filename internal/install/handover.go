package install

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/seatrial/seatrial/internal/install/helm"
	"github.com/seatrial/seatrial/internal/project/config"
)

// makeWay runs before any component. It takes objects that have moved out of
// their Helm release, which would delete them, and undoes the commands that have
// left the plan, which may have come back under another name.
func (i *Installer) makeWay(ctx context.Context, plan Plan) error {
	var commands []*installedComponent
	for _, entry := range slices.Clone(i.record.Components) {
		if plan.leftOf(*entry).Ran != nil {
			commands = append(commands, &installedComponent{Name: entry.Name, Timeout: entry.Timeout, Ran: entry.Ran})
		}
		if entry.Release != nil {
			if err := i.handOver(ctx, plan, entry); err != nil {
				return err
			}
		}
	}
	return i.remove(ctx, "undo", commands)
}

func (i *Installer) handOver(ctx context.Context, plan Plan, entry *installedComponent) error {
	release := *entry.Release
	installed, err := release.Find(i.Client)
	if installed == nil {
		return err
	}
	var moved []objectRef
	for _, object := range installed.Objects {
		ref := refIn(release, object)
		stays := slices.ContainsFunc(plan, func(c Component) bool { return c.chart != nil && c.chart.Release == release && c.releases(ref) })
		if !stays && !isKept(object) && slices.ContainsFunc(plan, func(c Component) bool { return !c.Patch && c.has(ref) || c.releases(ref) }) {
			moved = append(moved, ref)
		}
	}
	err = i.record.change(ctx, func() {
		if entry.Created = union(entry.Created, moved); !plan.hasRelease(release) && !strings.HasPrefix(entry.Name, "release ") {
			// An entry of its own has it pruned, and lets the component have another.
			earlier := &installedComponent{Name: "release " + release.Namespace + "/" + release.Name, Timeout: entry.Timeout, Release: &release, Hooks: entry.Hooks}
			entry.Release, entry.Hooks, i.record.Components = nil, nil, append(i.record.Components, earlier)
		}
	})
	if err != nil || len(moved) == 0 {
		return err
	}
	return release.Disown(i.Client, func(object *unstructured.Unstructured) bool { return refIn(release, object).in(moved) })
}

func refIn(release helm.Release, object *unstructured.Unstructured) objectRef {
	return Component{Component: config.Component{Namespace: release.Namespace}}.refTo(Object{Unstructured: object})
}

func (c Component) releases(ref objectRef) bool {
	return slices.ContainsFunc(c.released, func(object Object) bool { return !helm.IsHook(object.Unstructured) && c.refTo(object).same(ref) })
}

// Admit returns those of a chart's objects that Helm may send. Helm would replace
// whatever has a hook's name, and adopt what merely has a release's labels.
func (r *rollout) Admit(ctx context.Context, rendered []*unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	var admitted []*unstructured.Unstructured
	var hooks []objectRef
	for _, object := range r.component.wrap(rendered) {
		// Server-side apply needs a name, where Helm 3 leaves it to the API server.
		if prefix := object.GetGenerateName(); prefix != "" && object.GetName() == "" && helm.IsHook(object.Unstructured) {
			object.SetName(fmt.Sprintf("%.58s%s", prefix, rand.String(5)))
		}
		ref := r.component.refTo(object)
		live, err := r.find(ctx, ref)
		if err != nil && ref.Name != "" {
			return nil, err
		}
		switch isHook := helm.IsHook(object.Unstructured); {
		case helm.IsTest(object.Unstructured):
		case isHook && (live == nil || r.record.any(func(c *installedComponent) bool { return ref.in(c.Hooks) })):
			if !isKept(object.Unstructured) && object.GetName() != "" {
				hooks = append(hooks, ref)
			}
		case live == nil, !isHook && ref.in(r.inRelease):
		case !isHook && r.record.created(ref.of(live)):
			r.adopted = append(r.adopted, ref)
		case isHook && isKept(object.Unstructured) && helm.IsHook(live.Unstructured) && !object.is(kindNamespace, kindCRD):
		case !isHook && isKept(object.Unstructured) && live.GetAnnotations()["meta.helm.sh/release-name"] == r.component.chart.Name:
		case object.is(kindNamespace, kindCRD):
			continue // It is used as it is.
		default:
			return nil, fmt.Errorf("%s: the chart has %s, and the cluster has one that seatrial did not create; delete that, or have the chart use another name", object.At, object)
		}
		leaveToControllers(object, live != nil)
		r.Secrets.Learn(object.Object)
		if err := r.stamp(object); err != nil {
			return nil, err
		}
		admitted = append(admitted, object.Unstructured)
	}
	return admitted, r.remember(ctx, func(entry *installedComponent) { entry.Hooks = union(entry.Hooks, hooks) })
}

func isKept(object *unstructured.Unstructured) bool {
	return object.GetAnnotations()["helm.sh/resource-policy"] == "keep"
}

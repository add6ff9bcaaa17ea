package config

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/seatrial/seatrial/internal/project/input"
)

const (
	// MaxNodes is the most nodes that a cluster can have.
	MaxNodes = 32
	// A node has a /24 of addresses.
	maxPods = 250
)

var taintEffects = []string{"NoSchedule", "PreferNoSchedule", "NoExecute"}

// Node is how one node differs from the default.
type Node struct {
	// Hostname replaces the name node-N of an embedded node.
	Hostname string            `json:"hostname,omitempty"`
	Labels   map[string]string `json:"labels,omitempty"`
	Taints   []Taint           `json:"taints,omitempty"`
	// Capacity has valid quantities, by resource.
	Capacity map[string]string `json:"capacity,omitempty"`
}

// Taint is as in a Node's spec.
type Taint struct {
	// The taint's key.
	Key string `json:"key"`
	// The taint's value.
	Value string `json:"value"`
	// The taint's effect on pods that do not tolerate it.
	Effect string `json:"effect" form:"effect"`
}

// nodes reads a count, or a list with an item for each node.
func (l *loader) nodes(node input.Node, capacity map[string]string, cluster *Cluster) {
	items := node.Items()
	if node.IsList() {
		cluster.Nodes = len(items)
	} else if !l.decode(node, `"nodes"`, &cluster.Nodes) {
		return
	}
	if cluster.Nodes < 1 || cluster.Nodes > MaxNodes {
		l.failf(node.Position(), `"nodes" must be from 1 to %d, not %d`, MaxNodes, cluster.Nodes)
		return
	}
	if len(items) == 0 && len(capacity) > 0 {
		items = make([]input.Node, cluster.Nodes)
	}
	for _, item := range items {
		var entry nodeEntry
		l.decode(item, "a node", &entry)
		settings := Node{Labels: l.labels(entry.Labels), Capacity: maps.Clone(capacity)}
		maps.Copy(settings.Capacity, l.capacity(entry.Capacity))
		for _, taint := range entry.Taints {
			settings.Taints = append(settings.Taints, l.taint(taint))
		}
		cluster.Settings = append(cluster.Settings, settings)
	}
}

func (l *loader) labels(node input.Node) map[string]string {
	labels := l.variables(node, `"labels"`)
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		l.checkLabel(valueAt(node, key), "label", key, labels[key])
	}
	return labels
}

func (l *loader) checkLabel(at input.Position, kind, key, value string) {
	if problems := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...); len(problems) > 0 {
		l.failf(at, "the %s %s=%s is not valid: %s", kind, key, value, problems[0])
	}
}

// taint reads a mapping, or kubectl's key=value:Effect.
func (l *loader) taint(node input.Node) Taint {
	var taint Taint
	if text, isText := node.Text(); isText {
		text, taint.Effect, _ = strings.Cut(text, ":")
		taint.Key, taint.Value, _ = strings.Cut(text, "=")
	} else if !l.decode(node, "a taint", &taint) {
		return taint
	}
	l.checkLabel(node.Position(), "taint", taint.Key, taint.Value)
	if !slices.Contains(taintEffects, taint.Effect) {
		l.failf(valueAt(node, "effect"), "the taint has no known effect%s", input.SuggestOrList(taint.Effect, taintEffects))
	}
	return taint
}

func (l *loader) capacity(node input.Node) map[string]string {
	native := []string{"cpu", "memory", "ephemeral-storage", "pods"}
	capacity := l.variables(node, `"capacity"`)
	for _, name := range slices.Sorted(maps.Keys(capacity)) {
		at := valueAt(node, name)
		amount, err := resource.ParseQuantity(capacity[name])
		switch {
		case !slices.Contains(native, name) && (!strings.Contains(name, "/") || len(validation.IsQualifiedName(name)) > 0):
			l.failf(at, "unknown resource %q; use %s, or an extended resource with its domain, such as example.com/gpu",
				name, strings.Join(native, ", "))
		case err != nil || amount.Sign() <= 0 || amount.CmpInt64(amount.Value()) != 0:
			l.failf(at, "the capacity for %s must be a whole amount above 0, such as 64 or 256Gi, not %q", name, capacity[name])
		case name == "pods" && amount.Value() > maxPods:
			l.failf(at, "a node has addresses for %d pods, not %s", maxPods, capacity[name])
		}
	}
	return capacity
}

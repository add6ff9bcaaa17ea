package scaffold

import (
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/input"
)

var (
	// A webhook may write a duration or a quantity in another way, and Chainsaw takes brackets for an expression.
	plainValue = regexp.MustCompile(`^[A-Za-z][\w./:@ -]*$`)
	// templated finds text that Chainsaw would not send as it is.
	templated = regexp.MustCompile(`"(\(|\\\\|~)|-\\u003e`)
	globbed   = regexp.MustCompile(`[*?[\\]`)
)

// firstTest is what goes into the test's file.
type firstTest struct {
	// Namespace is the only one that the operator watches, if there is one.
	Namespace string
	// Alone is set if samples lie outside the test's namespace.
	Alone     bool
	Samples   []sample
	Expected  []expectation
	Workloads []workload
}

// sample has a File, or an Object that had to be changed.
type sample struct {
	File     string
	Object   map[string]any
	Verbatim bool
}

// expectation is what a custom resource's CRD lets us expect of it.
type expectation struct {
	APIVersion, Kind, Name, Namespace string
	Spec                              map[string]any
	Condition                         string
	Observed                          bool
}

type workload struct {
	Kind, Name, Namespace string
	Elects                bool
}

// Says reports whether there is more to assert than that the object exists.
func (e expectation) Says() bool { return len(e.Spec) > 0 || e.Condition != "" || e.Observed }

// Asserted returns the expectations that can fail.
func (t firstTest) Asserted() []expectation {
	return slices.DeleteFunc(slices.Clone(t.Expected), func(e expectation) bool { return !e.Says() })
}

// Unasserted returns a resource of whose status nothing is known, if there is one.
func (t firstTest) Unasserted() *expectation {
	if i := slices.IndexFunc(t.Expected, func(e expectation) bool { return e.Condition == "" && !e.Observed }); i >= 0 {
		return &t.Expected[i]
	}
	return nil
}

func (r *repository) firstTest(dir string, installed, samples objects) (test firstTest) {
	for _, o := range installed.running() {
		test.Workloads = append(test.Workloads, workload{o.GetKind(), o.GetName(), o.namespace(), elects(o, installed)})
		if watched := watchedNamespace(o); watched != "" {
			test.Namespace = watched
		}
	}
	var adapted objects
	for _, o := range samples {
		o.Unstructured = o.DeepCopy()
		crd, isCustom := installed.crdOf(o)
		clusterWide := o.GetKind() == "Namespace" || isCustom && lookUp[string](crd.Object, "spec", "scope") == "Cluster"
		// A namespace that was made for it may matter. Any other would be missing.
		if namespace := o.GetNamespace(); clusterWide || test.Namespace != "" || !slices.ContainsFunc(slices.Concat(installed, samples), func(other object) bool {
			return other.GetKind() == "Namespace" && other.GetName() == namespace || other.fallback == namespace
		}) {
			o.SetNamespace("")
		}
		// A fresh sample has only a comment there, and its CRD requires a spec.
		if spec, found := o.Object["spec"]; found && spec == nil {
			o.Object["spec"] = map[string]any{}
		}
		test.Alone = test.Alone || clusterWide || o.GetNamespace() != ""
		if adapted = append(adapted, o); isCustom {
			test.Expected = append(test.Expected, r.expect(o, installed.versionOf(o)))
		}
	}
	for len(adapted) > 0 {
		next, taken := r.firstSample(adapted, dir)
		test.Samples, adapted = append(test.Samples, next), adapted[taken:]
	}
	return test
}

// firstSample takes the objects of a whole file if they are still as it has them, and otherwise one.
func (r *repository) firstSample(all objects, dir string) (first sample, taken int) {
	first, taken = sample{Object: all[0].Object}, 1
	written, _ := input.ReadObjects(all[0].at.File)
	file, _ := filepath.Rel(r.abs(dir), all[0].at.File)
	if len(written) > 0 && !globbed.MatchString(file) && slices.EqualFunc(written, all[:min(len(written), len(all))], func(a input.Object, b object) bool {
		return reflect.DeepEqual(a.Object, b.Object)
	}) {
		first, taken = sample{File: file}, len(written)
	}
	first.Verbatim = slices.ContainsFunc(all[:taken], func(o object) bool {
		encoded, _ := o.MarshalJSON()
		return templated.Match(encoded)
	})
	return first, taken
}

func (r *repository) expect(o object, version any) expectation {
	e := expectation{APIVersion: o.GetAPIVersion(), Kind: o.GetKind(), Name: o.GetName(), Namespace: o.GetNamespace(), Spec: map[string]any{}}
	properties := lookUp[any](version, "schema", "openAPIV3Schema", "properties")
	if spec := lookUp[map[string]any](o.Object, "spec"); spec != nil {
		for key, schema := range lookUp[map[string]any](properties, "spec", "properties") {
			e.Spec[key] = lookUp[any](schema, "default")
		}
		maps.Copy(e.Spec, spec)
	}
	// Go's types drop zero values, so only others are sure to come back.
	maps.DeleteFunc(e.Spec, func(key string, value any) bool {
		number, _ := value.(int64)
		text, _ := value.(string)
		return !plainKey.MatchString(key) || value != true && number == 0 && !plainValue.MatchString(text)
	})
	watches := r.text(watchesFile)
	switch {
	case slices.ContainsFunc(lookUp[[]any](version, "additionalPrinterColumns"), showsReady):
		e.Condition = "Ready"
	case strings.Contains(watches, "chart:"):
		e.Condition = "Deployed"
	case watches != "" && !strings.Contains(watches, "manageStatus"):
		e.Condition = "Successful"
	default:
		e.Observed = lookUp[any](properties, "status", "properties", "observedGeneration") != nil
	}
	return e
}

func showsReady(column any) bool {
	path := lookUp[string](column, "jsonPath")
	return strings.Contains(path, ".conditions[") && (strings.Contains(path, `"Ready"`) || strings.Contains(path, "'Ready'"))
}

func watchedNamespace(o object) string {
	for _, c := range o.containers() {
		for _, variable := range c.Env {
			if variable.Name != "WATCH_NAMESPACE" {
				continue
			}
			if from := variable.ValueFrom; from != nil && from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.namespace" {
				return o.namespace()
			}
			first, _, _ := strings.Cut(variable.Value, ",")
			return strings.TrimSpace(first)
		}
	}
	return ""
}

// elects reports whether a workload is told to take a lease, and may do so in its own namespace.
func elects(o object, installed objects) bool {
	return slices.ContainsFunc(o.containers(), func(c container) bool {
		return slices.Contains(c.Args, "--leader-elect") || slices.Contains(c.Args, "--leader-elect=true")
	}) && slices.ContainsFunc(installed, func(role object) bool {
		return role.GetKind() == "Role" && role.namespace() == o.namespace() && slices.ContainsFunc(lookUp[[]any](role.Object, "rules"), func(rule any) bool {
			return slices.Contains(lookUp[[]any](rule, "resources"), any("leases"))
		})
	})
}

package scaffold

import (
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/project/input"
)

var (
	// templated finds text that Chainsaw would not send as it is.
	templated = regexp.MustCompile(`"(\(|\\\\|~)|-\\u003e`)
	globbed   = regexp.MustCompile(`[*?[\\]`)
)

// firstTest is what goes into the test's file.
type firstTest struct {
	// Namespace is the only one that the operator watches, if there is one.
	Namespace string
	// Serial is set if samples lie outside the test's namespace.
	Serial    bool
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

type workload struct {
	Kind, Name, Namespace string
	ElectsLeader          bool
}

// Asserted returns the expectations that can fail.
func (t firstTest) Asserted() []expectation {
	return slices.DeleteFunc(slices.Clone(t.Expected), func(e expectation) bool { return !e.HasAssertion() })
}

// ShowsReconciling reports whether an assertion can pass only once the operator's controllers have started.
func (t firstTest) ShowsReconciling() bool {
	return slices.ContainsFunc(t.Asserted(), expectation.NeedsOperator)
}

// Unasserted returns a resource of whose status nothing is known, if there is one.
func (t firstTest) Unasserted() *expectation {
	if i := slices.IndexFunc(t.Expected, func(e expectation) bool { return e.Condition == "" }); i >= 0 {
		return &t.Expected[i]
	}
	return nil
}

func (r *repository) firstTest(dir string, installed, samples objects) firstTest {
	var test firstTest
	for _, o := range installed.running() {
		test.Workloads = append(test.Workloads, workload{o.GetKind(), o.GetName(), o.namespace(), electsLeader(o, installed)})
		if watched := watchedNamespace(o); watched != "" {
			test.Namespace = watched
		}
	}
	var adapted objects
	for _, o := range samples {
		o.Unstructured = o.DeepCopy()
		crd, isCustom := installed.crdOf(o)
		clusterWide := o.GetKind() == "Namespace" || isCustom && lookUp[string](crd.Object, "spec", "scope") == "Cluster"
		// A sample keeps its namespace only if something creates that.
		if clusterWide || test.Namespace != "" || !slices.Concat(installed, samples).createNamespace(o.GetNamespace()) {
			o.SetNamespace("")
		}
		test.Serial = test.Serial || clusterWide || o.GetNamespace() != ""
		adapted = append(adapted, o)
	}
	test.Expected = r.expect(installed, adapted)
	for len(adapted) > 0 {
		next, taken := r.firstSample(adapted, dir)
		test.Samples = append(test.Samples, next)
		adapted = adapted[taken:]
	}
	return test
}

// createNamespace reports whether installing the objects creates a namespace.
func (all objects) createNamespace(name string) bool {
	return slices.ContainsFunc(all, func(o object) bool {
		return (o.GetKind() == "Namespace" && o.GetName() == name) || o.defaultNamespace == name
	})
}

// firstSample takes the objects of a whole file if they are still as it has them, and otherwise one.
func (r *repository) firstSample(all objects, dir string) (first sample, taken int) {
	first, taken = sample{Object: all[0].Object}, 1
	written, _ := input.ReadObjects(all[0].at.File)
	file, _ := filepath.Rel(r.abs(dir), all[0].at.File)
	isUnchanged := slices.EqualFunc(written, all[:min(len(written), len(all))], func(a input.Object, b object) bool {
		return reflect.DeepEqual(a.Object, b.Object)
	})
	if len(written) > 0 && isUnchanged && !globbed.MatchString(file) {
		first, taken = sample{File: file}, len(written)
	}
	first.Verbatim = slices.ContainsFunc(all[:taken], func(o object) bool {
		encoded, _ := o.MarshalJSON()
		return templated.Match(encoded)
	})
	return first, taken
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

// electsLeader reports whether a workload is told to take a lease, and may do so in its own namespace.
func electsLeader(o object, installed objects) bool {
	hasFlag := slices.ContainsFunc(o.containers(), func(c container) bool {
		return slices.Contains(c.Args, "--leader-elect") || slices.Contains(c.Args, "--leader-elect=true")
	})
	return hasFlag && slices.ContainsFunc(installed, func(role object) bool {
		return role.GetKind() == "Role" && role.namespace() == o.namespace() && permissions(rulesOf(role)).name("leases")
	})
}

package scaffold

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/install/manifest"
)

// A webhook may write a duration or a quantity in another way, and Chainsaw takes brackets for an expression.
var plainValue = regexp.MustCompile(`^[A-Za-z][\w./:@ -]*$`)

// expectation is what a custom resource's CRD and the operator's code let us expect of it.
type expectation struct {
	APIVersion, Kind, Name, Namespace string
	Spec                              map[string]any
	Condition                         string
	// Traces are expressions of which one is true once the operator has acted on the sample.
	Traces []string
}

// HasAssertion reports whether there is more to assert than that the object exists.
func (e expectation) HasAssertion() bool { return len(e.Spec) > 0 || e.NeedsOperator() }

// NeedsOperator reports whether the assertion needs the operator.
func (e expectation) NeedsOperator() bool { return e.Condition != "" || len(e.Traces) > 0 }

// expectations decides what to assert of the samples, as the test applies them.
type expectations struct {
	*repository
	installed, samples objects
	rules              permissions
}

func (r *repository) expect(installed, samples objects) []expectation {
	x := expectations{r, installed, samples, installed.permissions()}
	custom := samples.where(installed.serve)
	reconciled := x.reconciled(custom)
	var all []expectation
	for _, o := range custom {
		all = append(all, x.of(o, slices.ContainsFunc(reconciled, o.sameAs)))
	}
	if len(all) > 0 && !slices.ContainsFunc(all, expectation.NeedsOperator) {
		r.note("no controller was found that acts on a sample, so the first test asserts nothing of one yet; a comment there shows how")
	}
	return all
}

// reconciled returns the samples that the operator is sure enough to act on.
func (x expectations) reconciled(custom objects) objects {
	// An operator that only changes others' objects leaves no trace of a sample.
	if x.source.isGo && !x.source.creates && !x.source.writesStatus {
		return nil
	}
	if known := custom.where(x.hasController); len(known) > 0 {
		return known.where(func(o object) bool {
			return !x.source.controllers[o.GetKind()].isIdle && !x.isGated(o) && !x.waitsForOperand(o, known)
		})
	}
	// Without controller-runtime, only the roles tell. Kinds that merely configure others have no columns for a status.
	reported := custom.where(func(o object) bool { return x.rules.allow(o.group(), x.plural(o)+"/status", "update", "patch") })
	if shown := reported.where(x.showsStatus); len(shown) > 0 {
		return shown
	}
	if len(reported) > 0 {
		return reported[:1]
	}
	for _, o := range custom {
		mayWrite := x.rules.allow(o.group(), x.plural(o), "update", "patch") || len(x.childKinds(o)) > 0
		if mayWrite && x.rules.allow(o.group(), x.plural(o), "list", "watch") {
			return objects{o}
		}
	}
	return nil
}

func (x expectations) hasController(o object) bool {
	_, found := x.source.controllers[o.GetKind()]
	return found
}

// isGated reports whether a sample's controller may be off. With every controller behind a switch, they are likely on.
func (x expectations) isGated(o object) bool {
	isGated := func(kind string) bool { return slices.Contains(x.source.gated, strings.ToLower(kind)) }
	return isGated(o.GetKind()) && slices.ContainsFunc(slices.Collect(maps.Keys(x.source.controllers)), func(kind string) bool {
		return !isGated(kind)
	})
}

// waitsForOperand reports whether a sample builds on another, such as a user on a database, in an
// operator that works inside its pods. Nothing need happen to it while those are stubs.
func (x expectations) waitsForOperand(o object, samples objects) bool {
	return x.rules.name("pods/exec") && findField("spec", o.Object["spec"], func(_ string, value any) bool {
		name, isText := value.(string)
		return isText && name != o.GetName() && slices.ContainsFunc(samples, func(other object) bool { return other.GetName() == name })
	}) != ""
}

func (x expectations) plural(o object) string {
	crd, _ := x.installed.crdOf(o)
	return lookUp[string](crd.Object, "spec", "names", "plural")
}

func (x expectations) showsStatus(o object) bool {
	return slices.ContainsFunc(lookUp[[]any](x.installed.versionOf(o), "additionalPrinterColumns"), func(column any) bool {
		return strings.HasPrefix(lookUp[string](column, "jsonPath"), ".status")
	})
}

func (x expectations) of(o object, isReconciled bool) expectation {
	version := x.installed.versionOf(o)
	e := expectation{APIVersion: o.GetAPIVersion(), Kind: o.GetKind(), Name: o.GetName(), Namespace: o.GetNamespace()}
	e.Spec = storedValues(o, version)
	showsReady := manifest.HasReadyColumn(lookUp[map[string]any](version)) && (x.hasController(o) || len(x.source.controllers) == 0)
	obstacle := x.obstacle(o)
	watches := x.text(watchesFile)
	switch {
	case showsReady && obstacle == "":
		e.Condition = "Ready"
	case strings.Contains(watches, "chart:"):
		e.Condition = "Deployed"
	case watches != "" && !strings.Contains(watches, "manageStatus"):
		e.Condition = "Successful"
	case isReconciled:
		e.Traces = x.traces(o, version)
	}
	if showsReady && obstacle != "" {
		x.note("%s %s is not expected to become Ready, since %s", o.GetKind(), o.GetName(), obstacle)
	}
	return e
}

// obstacle says why a sample may never be ready in a bare cluster, if it may not.
func (x expectations) obstacle(o object) string {
	if field := missingReference(o, slices.Concat(x.samples, x.installed)); field != "" {
		return "its " + field + " names an object that no sample holds"
	}
	if field := outsideAddress(o); field != "" {
		return "its " + field + " names something outside the cluster"
	}
	if x.isGated(o) {
		return "its controller is behind a feature switch"
	}
	if x.source.callsCloud {
		return "the operator calls a cloud"
	}
	if x.rules.name("pods/exec") {
		return "the operator runs commands in its pods, which may be stubs"
	}
	return ""
}

// storedValues returns the plain values at the top of a sample's spec, with the CRD's defaults there.
func storedValues(o object, version any) map[string]any {
	values := map[string]any{}
	spec := lookUp[map[string]any](o.Object, "spec")
	if spec == nil {
		return values
	}
	for key, property := range lookUp[map[string]any](version, "schema", "openAPIV3Schema", "properties", "spec", "properties") {
		values[key] = lookUp[any](property, "default")
	}
	maps.Copy(values, spec)
	maps.DeleteFunc(values, func(key string, value any) bool {
		number, _ := value.(int64)
		text, _ := value.(string)
		// Go's types drop zero values, so only others are sure to come back.
		comesBack := value == true || number != 0 || plainValue.MatchString(text)
		return !plainKey.MatchString(key) || !comesBack
	})
	return values
}

package evidence

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/kube"
)

var (
	// writtenField matches a difference in a field that the object's author sets.
	writtenField = regexp.MustCompile(`(?m)^\s+\(?(\w+\()*(spec|data|binaryData|stringData|rules|metadata\.(labels|annotations))\b`)
	// observedField matches one in a field that Kubernetes or an operator sets as it makes progress.
	observedField = regexp.MustCompile(`\bstatus\b|spec\.(nodeName|volumeName)`)
	// complaint matches a text which says that something is wrong, and not only that it is under way.
	complaint = regexp.MustCompile(`(?i)fail|error|invalid|not ?found|does ?not ?exist|denied|forbidden|cannot|could not|unable|` +
		`missing|unsupported|not supported|exceeded|refused|timed out`)
	expectation = regexp.MustCompile(`(?i)\b(want|wanted|expected|never|not|no|timeout)\b`)
	word        = regexp.MustCompile(`[\w.-]*\w`)
)

// failingObjects returns those that the failed operation selects.
func (q *inquiry) failingObjects(ctx context.Context) ([]kube.Stored, error) {
	objects, err := q.selected(ctx, q.Subject)
	if err != nil || q.Subject.Name != "" || q.Subject.Labels != "" {
		return objects, err
	}
	// Of all the objects of a kind, the message shows the one that was probably meant.
	if shown := namedIn(q.Message, objects, false); len(shown) > 0 {
		return shown, nil
	}
	return objects, nil
}

// concernsStatus is false if the failure shows only fields such as the spec, which no pod's health can change.
func (q *inquiry) concernsStatus() bool {
	return q.Command != "" || q.Subject.Resource.Empty() || !writtenField.MatchString(q.Message) || observedField.MatchString(q.Message)
}

// namedObjects finds what a script or a command was about: the objects in the last complaint that
// names any, or else those in the script's last line, whose exit status is the script's.
func (q *inquiry) namedObjects() []kube.Stored {
	var candidates []kube.Stored
	for _, namespace := range q.namespaces {
		candidates = append(candidates, q.contents[namespace]...)
	}
	candidates = append(candidates, filter(q.objects, func(o kube.Stored) bool { return o.GetNamespace() == "" })...)
	for _, line := range slices.Backward(strings.Split(q.Message, "\n")) {
		if !complaint.MatchString(line) && !expectation.MatchString(line) {
			continue
		}
		if named := namedIn(line, candidates, false); len(named) > 0 {
			return named
		}
	}
	script := strings.TrimSpace(q.Command)
	lastLine := script[strings.LastIndex(script, "\n")+1:]
	if named := namedIn(lastLine, candidates, false); len(named) > 0 {
		return named
	}
	return namedIn(lastLine, candidates, true)
}

// namedIn returns the objects whose name follows their kind, resource or namespace in text, or
// starts a Service's host name. With bare, the name alone is enough.
func namedIn(text string, objects []kube.Stored, bare bool) []kube.Stored {
	words := word.FindAllString(text, -1)
	return filter(objects, func(object kube.Stored) bool {
		host := object.GetName() + "." + object.GetNamespace() + "."
		before := ""
		for _, w := range words {
			kind, _, _ := strings.Cut(before, ".")
			qualified := strings.EqualFold(kind, object.GetKind()) || kind == object.Resource.Resource ||
				before != "" && before == object.GetNamespace()
			if w == object.GetName() && (bare || qualified) || object.GetKind() == "Service" && strings.HasPrefix(w+".", host) {
				return true
			}
			before = w
		}
		return false
	})
}

// inputs returns the custom resources that the test has named. If there is none, a script may have
// made them, so it returns the new ones that have no owner.
func (q *inquiry) inputs(ctx context.Context) []kube.Stored {
	var named []kube.Stored
	for _, query := range q.Touched {
		if query.Name != "" && isCustomGroup(query.Resource.Group) {
			objects, _ := q.selected(ctx, query)
			named = append(named, objects...)
		}
	}
	if len(named) > 0 {
		return named
	}
	return filter(q.objects, func(o kube.Stored) bool {
		return isCustom(o) && len(o.GetOwnerReferences()) == 0 && !o.GetCreationTimestamp().Time.Before(q.since)
	})
}

// likelyOwners picks the input that an absent object is named or labelled after, or else the only one.
func likelyOwners(absent kube.Query, inputs []kube.Stored) []kube.Stored {
	inputs = filter(inputs, func(o kube.Stored) bool {
		return o.Resource.Group != certManagerGroup || absent.Resource.Group == certManagerGroup
	})
	if len(inputs) == 1 {
		return inputs
	}
	parts := "-" + strings.NewReplacer("=", "-", ",", "-", ".", "-").Replace(absent.Name+","+absent.Labels) + "-"
	namesakes := filter(inputs, func(o kube.Stored) bool { return strings.Contains(parts, "-"+o.GetName()+"-") })
	longest := 0
	for _, o := range namesakes {
		longest = max(longest, len(o.GetName()))
	}
	return filter(namesakes, func(o kube.Stored) bool { return len(o.GetName()) == longest })
}

// usedCustomResources returns the resources and namespaces of the inputs. A command may have deleted
// its own, so for one they also come from the recorded writes.
func (q *inquiry) usedCustomResources(ctx context.Context) []kube.Query {
	var used []kube.Query
	add := func(resource schema.GroupResource, namespace string) {
		query := kube.Query{Resource: resource.WithVersion(""), Namespace: namespace}
		if isCustomGroup(resource.Group) && !slices.Contains(used, query) {
			used = append(used, query)
		}
	}
	for _, input := range q.inputs(ctx) {
		add(input.Resource.GroupResource(), input.GetNamespace())
	}
	if q.Namespace != "" {
		return used
	}
	for _, write := range q.readRequests(ctx).writes {
		if write.Pod == "" && !write.ByCluster() && !write.Time.Before(q.started) {
			add(schema.ParseGroupResource(write.Resource), write.Namespace)
		}
	}
	return used
}

func queryFor(object kube.Stored) kube.Query {
	return kube.Query{Resource: object.Resource, Namespace: object.GetNamespace(), Name: object.GetName()}
}

func filter[T any](all []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range all {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

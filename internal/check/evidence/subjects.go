package evidence

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"mvdan.cc/sh/v3/syntax"

	"github.com/seatrial/seatrial/internal/kube"
)

var (
	// difference matches a line of a failure that starts with a field's path or an expression.
	difference = regexp.MustCompile(`(?m)^ +(\(.*?\)\S*|\w\S*): `)
	// writtenField matches a field that the object's author sets.
	writtenField = regexp.MustCompile(`^\(?(\w+\()*(spec|data|binaryData|stringData|rules|metadata\.(labels|annotations))\b`)
	// statusField matches one in the status.
	statusField = regexp.MustCompile(`(^|[^\w./'"-])status\b`)
	// pickedByName matches a JMESPath filter such as [?name == 'workers'].
	pickedByName = regexp.MustCompile(`\[\?\s*name\s*==\s*'([^']+)'\s*\]`)
	// observedField matches one in a field that Kubernetes or an operator sets as it makes progress.
	observedField = regexp.MustCompile(statusField.String() + `|spec\.(nodeName|volumeName)`)
	// complaint matches a text which says that something is wrong, and not only that it is under way.
	complaint = regexp.MustCompile(`(?i)fail|error|invalid|not ?found|does ?not ?exist|denied|forbidden|cannot|could not|unable|` +
		`missing|unsupported|not supported|exceeded|refused|timed out`)
	expectation = regexp.MustCompile(`(?i)\b(want|wanted|expected|never|not|no|timeout)\b`)
	shellCall   = regexp.MustCompile(`^\S*sh( -\w+)* -\w*c `)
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
	fields := q.differingFields()
	return q.isOfProgram() || !slices.ContainsFunc(fields, writtenField.MatchString) ||
		slices.ContainsFunc(fields, observedField.MatchString)
}

// concernsContainers is true if the failure may have turned on what a container does.
func (q *inquiry) concernsContainers() bool {
	return q.isOfProgram() || slices.ContainsFunc(q.differingFields(), func(field string) bool {
		return statusField.MatchString(field) && !strings.HasSuffix(field, "observedGeneration")
	})
}

// isOfProgram is true if what failed is a script, a request or a command suite, and not a comparison with an object.
func (q *inquiry) isOfProgram() bool { return q.Command != "" || q.Subject.Resource.Empty() }

func (q *inquiry) differingFields() []string {
	var fields []string
	for _, parts := range difference.FindAllStringSubmatch(q.Message, -1) {
		fields = append(fields, parts[1])
	}
	return fields
}

// pickedNames returns the names of the list items that differ, or none if anything else differs too.
func (q *inquiry) pickedNames() []string {
	var names []string
	for _, field := range q.differingFields() {
		picks := pickedByName.FindAllStringSubmatch(field, -1)
		if len(picks) == 0 {
			return nil
		}
		for _, pick := range picks {
			names = append(names, pick[1])
		}
	}
	return names
}

// namedObjects finds what a script or a command was about: the objects in the last complaint that
// names any, or else those in the script's last command, whose exit status is the script's.
func (q *inquiry) namedObjects() []kube.Stored {
	var candidates []kube.Stored
	for _, namespace := range q.namespaces {
		candidates = append(candidates, q.contents[namespace]...)
	}
	candidates = append(candidates, filter(q.objects, func(o kube.Stored) bool { return o.GetNamespace() == "" })...)
	for _, line := range slices.Backward(strings.Split(q.Message, "\n")) {
		if !isComplaint(line, nil) {
			continue
		}
		if named := namedIn(line, candidates, false); len(named) > 0 && isComplaint(line, named) {
			return named
		}
	}
	last := lastCommand(q.Command)
	if named := namedIn(last, candidates, false); len(named) > 0 {
		return named
	}
	_, arguments, _ := strings.Cut(last, " ")
	return namedIn(arguments, candidates, true)
}

// isComplaint does not go by the objects' names, since "pod/failover created" is none.
func isComplaint(line string, objects []kube.Stored) bool {
	line = word.ReplaceAllStringFunc(line, func(w string) string {
		if slices.ContainsFunc(objects, func(o kube.Stored) bool { return w == o.GetName() || w == o.GetNamespace() }) {
			return ""
		}
		return w
	})
	return complaint.MatchString(line) || expectation.MatchString(line)
}

// lastCommand returns the end of a script, with its pipe. Of a && b that is b, since a would have said why it failed.
func lastCommand(script string) string {
	script = shellCall.ReplaceAllString(script, "")
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		script = strings.TrimSpace(script) // It may be a program's arguments.
		return script[strings.LastIndex(script, "\n")+1:]
	}
	if len(file.Stmts) == 0 {
		return ""
	}
	last := file.Stmts[len(file.Stmts)-1]
	if list, isList := last.Cmd.(*syntax.BinaryCmd); isList && list.Op == syntax.AndStmt {
		last = list.Y
	}
	return script[last.Pos().Offset():last.End().Offset()]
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

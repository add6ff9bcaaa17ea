package spec

import (
	"slices"
	"strconv"

	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/match"
)

func (l *loader) kubectl(verb Verb, body input.Node, in Settings) *Kubectl {
	op := &Kubectl{
		APIVersion: l.template(body, "apiVersion", in),
		Kind:       l.template(body, "kind", in),
		Namespace:  l.template(body, "namespace", in),
		Name:       l.template(body, "name", in),
		Selector:   l.template(body, "selector", in),
		Format:     l.template(body, "format", in),
		Container:  l.template(body, "container", in),
		Port:       l.template(body, "port", in),
		Path:       l.template(body, "path", in),
		Tail:       field[*int](l, body, "tail"),
		ShowEvents: field[*bool](l, body, "showEvents"),
	}
	switch verb {
	case Events:
		op.APIVersion, op.Kind = "v1", "Event"
	case PodLogs:
		op.APIVersion, op.Kind = "v1", "Pod"
	default:
		l.requireToRun(body, strconv.Quote(string(verb)), "apiVersion", "kind")
	}
	if op.Name != "" && op.Selector != "" {
		l.loadError(input.Errorf(child(body, "selector").Position(), `%q has both "name" and "selector"; keep one`, verb))
	}
	if !match.IsTemplate(op.Format) {
		l.choice(body, "format", "json", "yaml")
	}
	if verb == Wait {
		op.For = slices.DeleteFunc(l.waitFor(body, in), func(part string) bool { return part == "" })
	}
	return op
}

// waitFor returns the parts of kubectl wait's --for flag.
func (l *loader) waitFor(body input.Node, in Settings) []string {
	awaited := child(body, "for")
	condition, path := child(awaited, "condition"), child(awaited, "jsonPath")
	switch {
	case !child(awaited, "deletion").IsNull():
		return []string{"delete"}
	case !child(awaited, "creation").IsNull():
		return []string{"create"}
	case !condition.IsNull():
		l.requireToRun(condition, `"condition"`, "name")
		l.checkAwaitedValue(condition)
		return []string{"condition", l.template(condition, "name", in), l.template(condition, "value", in)}
	case !path.IsNull():
		l.requireToRun(path, `"jsonPath"`, "path")
		l.checkAwaitedValue(path)
		return []string{"jsonpath", l.template(path, "path", in), l.template(path, "value", in)}
	}
	l.invalid(input.Errorf(body.Position(), `"wait" needs a "for" with one of condition, jsonPath, "creation: {}" or "deletion: {}"`))
	return nil
}

// checkAwaitedValue keeps an empty value from being taken for none, with which kubectl would wait for something else.
func (l *loader) checkAwaitedValue(node input.Node) {
	value := child(node, "value")
	if text, _ := value.Text(); text == "" && !value.IsNull() {
		l.invalid(input.Errorf(value.Position(), `"wait" cannot wait for an empty "value"; use "assert"`))
	}
}

// template returns the text under key, and checks its syntax if it is an expression.
func (l *loader) template(node input.Node, key string, in Settings) string {
	l.runError(match.ValidateTemplate(child(node, key), in.languages()))
	return field[string](l, node, key)
}

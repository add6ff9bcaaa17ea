package spec

import (
	"slices"
	"strconv"

	"github.com/seatrial/seatrial/internal/project/input"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/match"
)

func (l *loader) inquiry(verb Verb, body input.Node, in Settings) *Inquiry {
	text := func(node input.Node, key string) string {
		l.fault(match.ValidateTemplate(child(node, key), in.languages()))
		return field[string](l, node, key)
	}
	inquiry := &Inquiry{
		APIVersion: text(body, "apiVersion"), Kind: text(body, "kind"),
		Namespace: text(body, "namespace"), Name: text(body, "name"), Selector: text(body, "selector"),
		Format: text(body, "format"), Container: text(body, "container"),
		Port: text(body, "port"), Path: text(body, "path"),
		Tail: field[*int](l, body, "tail"), ShowEvents: field[*bool](l, body, "showEvents"),
	}
	switch verb {
	case Events:
		inquiry.APIVersion, inquiry.Kind = "v1", "Event"
	case PodLogs:
		inquiry.APIVersion, inquiry.Kind = "v1", "Pod"
	default:
		l.requireToRun(body, strconv.Quote(string(verb)), "apiVersion", "kind")
	}
	if inquiry.Name != "" && inquiry.Selector != "" {
		l.fail(input.Errorf(child(body, "selector").Position(), `%q has both "name" and "selector"; keep one`, verb))
	}
	if !match.IsTemplate(inquiry.Format) {
		l.choice(body, "format", "json", "yaml")
	}
	if verb != Wait {
		return inquiry
	}
	awaited := child(body, "for")
	switch condition, path := child(awaited, "condition"), child(awaited, "jsonPath"); {
	case !child(awaited, "deletion").IsNull():
		inquiry.For = []string{"delete"}
	case !child(awaited, "creation").IsNull():
		inquiry.For = []string{"create"}
	case !condition.IsNull():
		l.requireToRun(condition, `"condition"`, "name")
		inquiry.For = []string{"condition", text(condition, "name"), text(condition, "value")}
	case !path.IsNull():
		l.requireToRun(path, `"jsonPath"`, "path")
		inquiry.For = []string{"jsonpath", text(path, "path"), text(path, "value")}
	default:
		l.invalid(input.Errorf(body.Position(), `"wait" needs a "for" with one of condition, jsonPath, "creation: {}" or "deletion: {}"`))
	}
	inquiry.For = slices.DeleteFunc(inquiry.For, func(part string) bool { return part == "" })
	return inquiry
}

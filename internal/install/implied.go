package install

import (
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/project/config"
	"github.com/seatrial/seatrial/internal/project/input"
)

// addImpliedNamespaces has whichever component comes first in the namespace of a
// chart or a user's role create it, unless one declares it. The namespace then
// puts them in no order.
func (p Plan) addImpliedNamespaces(users []config.User) {
	namespaces := map[string]Object{}
	for _, user := range users {
		for _, role := range user.Roles {
			if p.neverMakes(role.Namespace) {
				namespaces[role.Namespace] = bareNamespace(role.Namespace, role.At)
			}
		}
	}
	for _, component := range slices.Backward(p) {
		if component.chart != nil && p.lacksNamespace(component.Namespace) {
			namespaces[component.Namespace] = bareNamespace(component.Namespace, component.At)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(namespaces)) {
		for i, component := range p {
			if !component.Patch && (component.Namespace == name || component.livesIn(namespaceRef(name))) {
				p[i].Objects = append(component.Objects, namespaces[name])
			}
		}
	}
}

func namespaceRef(name string) objectRef { return newRef("v1", kindNamespace, "", name) }

func bareNamespace(name string, at input.Position) Object {
	return Object{Unstructured: namespaceRef(name).object().Unstructured, At: at}
}

// neverMakes is lacksNamespace, where a chart's templates count too.
func (p Plan) neverMakes(namespace string) bool {
	return p.lacksNamespace(namespace) && !slices.ContainsFunc(p, func(c Component) bool { return c.releases(namespaceRef(namespace)) })
}

func (p Plan) lacksNamespace(name string) bool {
	return !isStandardNamespace(name) && !slices.ContainsFunc(p, func(c Component) bool { return !c.Patch && c.has(namespaceRef(name)) })
}

func isStandardNamespace(name string) bool {
	return name == "" || name == metav1.NamespaceDefault || name == metav1.NamespaceSystem
}

// Then returns the plan with one more component after all the others. It has the
// objects, if there are any, and those of their namespaces that the others lack.
func (p Plan) Then(name string, objects []Object) Plan {
	last := Component{Component: config.Component{Name: name, Timeout: time.Minute}}
	for _, object := range objects {
		if name := object.GetNamespace(); p.neverMakes(name) && !last.has(namespaceRef(name)) {
			last.Objects = append(last.Objects, bareNamespace(name, object.At))
		}
	}
	if last.Objects = append(last.Objects, objects...); len(objects) == 0 {
		return p
	}
	for _, earlier := range p {
		last.After = append(last.After, Dependency{Name: earlier.Name})
	}
	return append(slices.Clip(p), last)
}

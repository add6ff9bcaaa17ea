package plan

import (
	"slices"
)

// Dependency is a component that must be ready first, and why.
type Dependency struct{ Name, Reason string }

// rule says why the component at one index must wait for that at another, or returns "".
type rule func(p Plan, later, earlier int) string

// rules decide the order. If they conflict, the one that is listed first wins.
var rules = []rule{
	between(Component.needs),
	between(Component.uses),
	between(Component.looksFor),
	commandsKeepTheirPlace,
	between(Component.interceptedBy),
	between(Component.convertsFor),
	between(Component.mayLookFor),
}

func between(reason func(later, earlier Component) string) rule {
	return func(p Plan, later, earlier int) string { return reason(p[later], p[earlier]) }
}

// commandsKeepTheirPlace follows the file, since nothing is known of what a command does.
func commandsKeepTheirPlace(p Plan, later, earlier int) string {
	if earlier < later && (p[later].Run != "" || p[earlier].Run != "") {
		return "a command keeps its place in the file"
	}
	return ""
}

// ordered finds each component's dependencies, and puts it after them. The file's
// order, which already satisfies `needs`, decides the rest.
func (p Plan) ordered() Plan {
	p = slices.Clone(p)
	for _, rule := range rules {
		p.addDependencies(rule)
	}
	var ordered Plan
	isWaiting := func(d Dependency) bool { return ordered.Index(d.Name) < 0 }
	for len(p) > 0 {
		next := slices.IndexFunc(p, func(c Component) bool { return !slices.ContainsFunc(c.After, isWaiting) })
		ordered = append(ordered, p[next])
		p = slices.Delete(p, next, next+1)
	}
	return ordered
}

// addDependencies leaves out those that would make a cycle.
func (p Plan) addDependencies(rule rule) {
	for later := range slices.Backward(p) {
		for earlier := range p {
			if p[later].waitsFor(p[earlier].Name) || p.follows(earlier, later) {
				continue
			}
			if reason := rule(p, later, earlier); reason != "" {
				p[later].After = append(slices.Clip(p[later].After), Dependency{Name: p[earlier].Name, Reason: reason})
			}
		}
	}
}

func (c Component) waitsFor(name string) bool {
	return slices.ContainsFunc(c.After, func(d Dependency) bool { return d.Name == name })
}

// follows reports whether one component is another, or waits for it through any others.
func (p Plan) follows(later, earlier int) bool {
	visited := map[int]bool{}
	var reaches func(from int) bool
	reaches = func(from int) bool {
		if from == earlier {
			return true
		}
		if visited[from] {
			return false
		}
		visited[from] = true
		return slices.ContainsFunc(p[from].After, func(d Dependency) bool { return reaches(p.Index(d.Name)) })
	}
	return reaches(later)
}

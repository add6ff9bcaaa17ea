package resync

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/api/event"
	"github.com/seatrial/seatrial/internal/journal"
)

const (
	mostObjects = 5
	mostFields  = 5
	mostCauses  = 3
)

// difference is what a restart left changed: a field, or with no path a whole object.
type difference struct {
	write journal.Write
	event.Change
}

// field is what a difference has in common with its like on other restarts.
type field struct{ resource, path string }

func (d difference) field() field {
	if d.Path == "" {
		return field{d.write.Resource, d.write.Verb + " " + cmp.Or(d.write.GenerateName, d.write.Name)}
	}
	return field{d.write.Resource, d.Path}
}

// lasting returns the net changes by the operators' later pods, in order, less times and known noise.
func (c *Checker) lasting(writes []journal.Write, all operators) []difference {
	if c.noise == nil {
		c.noise = map[field]bool{}
	}
	var found []difference
	for _, write := range writes {
		if !all.wrote(write) || all.hasPod(write.Pod) {
			continue
		}
		at := func(path string) int {
			return slices.IndexFunc(found, func(d difference) bool {
				return d.write.Resource == write.Resource && d.write.Object() == write.Object() && d.Path == path
			})
		}
		switch whole := at(""); {
		case whole >= 0 && write.Verb == journal.Delete && found[whole].write.Verb == journal.Create:
			found = slices.Delete(found, whole, whole+1)
		case whole >= 0:
		case write.Verb != journal.Update:
			found = append(found, difference{write: write})
		default:
			for _, change := range write.Changes {
				if i := at(change.Path); i >= 0 {
					found[i].After = change.After
				} else {
					found = append(found, difference{write, change})
				}
			}
		}
	}
	return slices.DeleteFunc(found, func(d difference) bool { return c.noise[d.field()] || d.Path != "" && !journal.IsReal(d.Change) })
}

// describe returns nil if nothing changed.
func describe(changed []difference, earlier []journal.Write, all operators) error {
	if len(changed) == 0 {
		return nil
	}
	lines := []string{fmt.Sprintf("missed event: only after a restart did %s change", changed[0].write.Writer())}
	var objects []string
	byObject := map[string][]difference{}
	for _, d := range changed {
		if byObject[d.write.Object()] == nil {
			objects = append(objects, d.write.Object())
		}
		byObject[d.write.Object()] = append(byObject[d.write.Object()], d)
	}
	for _, object := range objects[:min(len(objects), mostObjects)] {
		lines = append(lines, "  "+object)
		for _, d := range byObject[object][:min(len(byObject[object]), mostFields)] {
			if d.Path == "" {
				lines = append(lines, "    "+d.write.Verb+"d it")
			} else {
				lines = append(lines, "    "+d.String())
			}
		}
	}
	if len(objects) > mostObjects {
		lines = append(lines, fmt.Sprintf("  and %d more objects", len(objects)-mostObjects))
	}
	lines = append(lines, "it had not reacted when")
	for _, write := range unanswered(earlier, changed[0].write, all) {
		lines = append(lines, fmt.Sprintf("  %s %sd %s", write.Writer(), write.Verb, write.Object()))
		for i := 0; write.Verb == journal.Update && i < min(len(write.Changes), mostFields); i++ {
			lines = append(lines, "    "+write.Changes[i].String())
		}
	}
	return errors.New(strings.Join(lines, "\n"))
}

// unanswered returns the latest news after which the operator left an object
// alone, or failing that the latest news. Kubernetes' own writes count only if there are no others.
func unanswered(earlier []journal.Write, late journal.Write, all operators) []journal.Write {
	var news []journal.Write
	for _, write := range slices.Backward(earlier) {
		if all.isNews(write) {
			news = append(news, write)
		} else if len(news) > 0 && all.wrote(write) && write.Real() && write.Object() == late.Object() {
			break
		}
	}
	if outside := slices.DeleteFunc(slices.Clone(news), journal.Write.ByCluster); len(outside) > 0 {
		news = outside
	}
	return news[:min(len(news), mostCauses)]
}

// Package oracle says what is wrong with a state: how it differs from the reference's, once
// the noise is known, and what is left after everything has been deleted.
package oracle

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/explore/workload"
	"github.com/seatrial/seatrial/internal/explore/world"
)

// Type is the way in which something is wrong.
type Type string

// These are found with no reference.
const (
	Panic Type = "panic"
	Crash Type = "crash"
	Loop  Type = "loop"
	Stuck Type = "stuck"
)

// These are found by comparison. So is an Orphan that does not show whose it was.
const (
	Remade  Type = "remade"
	Missing Type = "missing"
	Orphan  Type = "orphan"
	Extra   Type = "extra"
	Differs Type = "differs"
)

// byWeight puts first the types that are likely to be the cause of the others.
var byWeight = []Type{Panic, Crash, Loop, Stuck, Remade, Missing, Orphan, Extra, Differs}

// NeedsControl reports whether a symptom of this type has to be compared with an unperturbed run.
func (t Type) NeedsControl() bool { return !slices.Contains([]Type{Panic, Crash, Loop, Stuck}, t) }

// Symptom is one thing that is wrong.
type Symptom struct {
	Type   Type
	Object workload.Ref
	// Path is that of a field that differs. For a panic, it is what tells one from another.
	Path string
	// Text is a sentence without its full stop. It has no value of a Secret's data, but may quote one from elsewhere.
	Text string
	// Deliberate says that an operator may well mean this, so that it is no finding.
	Deliberate bool

	// isStamp says that the field is a time which the reference does not have.
	isStamp bool
}

var (
	listKeys  = regexp.MustCompile(`\[[^\]]*\]`)
	templates = regexp.MustCompile(`^spec\.(template\.(metadata|spec)\.((initC|c)ontainers\.)?)?`)
)

// ID is the same for symptoms that are likely to have one cause, in any workload, trial and run.
func (s Symptom) ID() string {
	sum := sha256.Sum256([]byte(string(s.Type) + " " + s.Object.Kind + " " + s.area()))
	parts := strings.Fields(string(s.Type) + " " + strings.ToLower(s.Object.Kind))
	return fmt.Sprintf("%s-%.2x", strings.Join(parts, "-"), sum)
}

// area is the part of an object that a field belongs to, such as its labels or its containers' variables.
func (s Symptom) area() string {
	if s.Type != Differs {
		return s.Path
	}
	path := listKeys.ReplaceAllString(s.Path, "")
	prefix := templates.FindString(path)
	first, rest, _ := strings.Cut(strings.TrimPrefix(path, prefix), ".")
	if prefix == "" && (first == "metadata" || first == "status") {
		second, _, _ := strings.Cut(rest, ".")
		return first + "." + second
	}
	return prefix + first
}

// Symptoms are those of one run.
type Symptoms []Symptom

// Sorted puts the likeliest cause first, and a status last.
func (s Symptoms) Sorted() Symptoms {
	weight := func(symptom Symptom) int {
		if world.IsStatus(symptom.Path) {
			return len(byWeight)
		}
		return slices.Index(byWeight, symptom.Type)
	}
	return slices.SortedStableFunc(slices.Values(s), func(a, b Symptom) int {
		return cmp.Or(cmp.Compare(weight(a), weight(b)), cmp.Compare(a.Object.String(), b.Object.String()), cmp.Compare(a.Path, b.Path))
	})
}

// Split returns those that are wrong, and those that may be deliberate.
func (s Symptoms) Split() (wrong, deliberate Symptoms) {
	for _, symptom := range s.Sorted() {
		if symptom.Deliberate {
			deliberate = append(deliberate, symptom)
		} else {
			wrong = append(wrong, symptom)
		}
	}
	return wrong, deliberate
}

// Excused returns the symptoms, with those marked as deliberate for which excuse is true.
func (s Symptoms) Excused(excuse func(Symptom) bool) Symptoms {
	excused := slices.Clone(s)
	for i := range excused {
		excused[i].Deliberate = excused[i].Deliberate || excuse(excused[i])
	}
	return excused
}

// IDs returns each once, in order.
func (s Symptoms) IDs() []string {
	var ids []string
	for _, symptom := range s {
		if id := symptom.ID(); !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// TypeOf returns the type of the symptoms that have an ID.
func TypeOf(id string) Type {
	word, _, _ := strings.Cut(id, "-")
	return Type(word)
}

// Explains takes the IDs of two runs' symptoms, and reports whether the later run shows nothing new: its first symptom
// is known, or it is the known one spread to more objects, as when an operator is killed a few writes earlier.
func Explains(known, later []string) bool {
	if len(known) == 0 || len(later) == 0 {
		return false
	}
	hasSpread := slices.Contains(later, known[0]) && TypeOf(later[0]) == TypeOf(known[0]) && TypeOf(later[0]) != Differs
	return hasSpread || slices.Contains(known, later[0])
}

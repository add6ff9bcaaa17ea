package explore

import (
	"slices"
	"strings"

	"github.com/seatrial/seatrial/internal/explore/oracle"
)

// note is a difference that may be deliberate, and what has led to it.
type note struct{ text, cause string }

// note keeps each such difference once.
func (s *search) note(of *subject, r result, session *session) {
	s.update(func() {
		for _, symptom := range r.deliberate {
			if _, known := s.notes[symptom.ID()]; known || symptom.IsIncidental() {
				continue
			}
			cause := "in " + of.Name
			if r.trial.Focus() >= 0 && symptom.Type != oracle.Orphan {
				cause = "after: " + r.trial.Describe()
			}
			s.notes[symptom.ID()] = note{session.mask(symptom.Text), session.mask(cause)}
		}
	})
}

// describeNotes returns a line for each cause, so that one with many differences does not crowd out the others.
func describeNotes(notes map[string]note) []string {
	byCause := map[string][]string{}
	for _, n := range notes {
		byCause[n.cause] = append(byCause[n.cause], n.text)
	}
	var lines []string
	for cause, texts := range byCause {
		slices.Sort(texts)
		lines = append(lines, strings.Join(texts, "; ")+" ("+cause+")")
	}
	slices.Sort(lines)
	return lines
}

package spec

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/api/annotation"
	"github.com/seatrial/seatrial/internal/project/input"
)

// checkPrefix starts the annotation that switches a check off. The check's name follows it.
const checkPrefix = annotation.Prefix + "check-"

// Annotations are the values of the seatrial/ annotations on a test or an assertion.
// Nil fields are unset.
type Annotations struct {
	// HoldFor is how long the assertion must stay true once it is.
	HoldFor *time.Duration
	// CurrentGeneration accepts only a status that describes the present spec.
	CurrentGeneration *bool
	// DisabledChecks names the step hooks that a test opts out of.
	DisabledChecks []string
}

// Over returns a with its unset fields taken from outer, or else set to zero.
func (a Annotations) Over(outer Annotations) Annotations {
	return Annotations{
		HoldFor:           cmp.Or(a.HoldFor, outer.HoldFor, new(time.Duration)),
		CurrentGeneration: cmp.Or(a.CurrentGeneration, outer.CurrentGeneration, new(false)),
	}
}

// readAnnotations reads the annotations of a test or an assertion.
func readAnnotations(document input.Node) (Annotations, error) {
	var values Annotations
	var l loader
	annotations := child(child(document, "metadata"), "annotations")
	for _, key := range annotations.Keys() {
		name, _ := key.Text()
		switch {
		case name == annotation.HoldFor:
			values.HoldFor = l.durationAnnotation(annotations, name)
		case name == annotation.CurrentGeneration:
			values.CurrentGeneration = new(l.boolAnnotation(annotations, name))
		case name == annotation.CheckResync:
			if !l.boolAnnotation(annotations, name) {
				values.DisabledChecks = append(values.DisabledChecks, strings.TrimPrefix(name, checkPrefix))
			}
		case strings.HasPrefix(name, annotation.Prefix) && name != annotation.Revision:
			l.loadError(key.UnknownKey([]string{annotation.HoldFor, annotation.CurrentGeneration, annotation.CheckResync}))
		}
	}
	return values, errors.Join(l.loadErrors...)
}

func (l *loader) durationAnnotation(annotations input.Node, name string) *time.Duration {
	node := child(annotations, name)
	var duration *time.Duration
	if err := node.DecodeAs(strconv.Quote(name), &duration); err != nil {
		l.loadError(err)
		return nil
	}
	if duration == nil || *duration < 0 {
		l.loadError(node.Mismatch(strconv.Quote(name), "a duration such as 30s or 5m"))
	}
	return duration
}

func (l *loader) boolAnnotation(annotations input.Node, name string) bool {
	text, _ := child(annotations, name).Text()
	if text != "true" && text != "false" {
		l.loadError(child(annotations, name).Mismatch(strconv.Quote(name), `"true" or "false"`))
	}
	return text == "true"
}

// stripAnnotations removes seatrial's annotations from an assertion, so that the
// matcher does not look for them on the object.
func stripAnnotations(tree map[string]any) {
	metadata, _ := tree["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	if len(annotations) == 0 {
		return
	}
	delete(annotations, annotation.HoldFor)
	delete(annotations, annotation.CurrentGeneration)
	if len(annotations) > 0 {
		return
	}
	delete(metadata, "annotations")
	if len(metadata) == 0 {
		delete(tree, "metadata")
	}
}

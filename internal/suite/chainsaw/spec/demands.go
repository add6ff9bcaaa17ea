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

// Demands are what seatrial's annotations add to an assertion. Nil fields are unset.
type Demands struct {
	// HoldFor is how long the assertion must stay true once it is.
	HoldFor *time.Duration
	// CurrentGeneration accepts only a status that describes the present spec.
	CurrentGeneration *bool
	// DisabledChecks names the step hooks that a test opts out of.
	DisabledChecks []string
}

// Over returns d with its gaps filled from outer, and failing that with zeros.
func (d Demands) Over(outer Demands) Demands {
	return Demands{
		HoldFor:           cmp.Or(d.HoldFor, outer.HoldFor, new(time.Duration)),
		CurrentGeneration: cmp.Or(d.CurrentGeneration, outer.CurrentGeneration, new(false)),
	}
}

// readDemands reads the annotations of a test or an assertion.
func readDemands(document input.Node) (Demands, error) {
	var demands Demands
	var l loader
	annotations := child(child(document, "metadata"), "annotations")
	for _, key := range annotations.Keys() {
		switch name, _ := key.Text(); {
		case name == annotation.HoldFor:
			l.fail(child(annotations, name).DecodeAs(strconv.Quote(name), &demands.HoldFor))
			if len(l.errs) == 0 && (demands.HoldFor == nil || *demands.HoldFor < 0) {
				l.fail(child(annotations, name).Mismatch(strconv.Quote(name), "a duration such as 30s or 5m"))
			}
		case name == annotation.CurrentGeneration:
			demands.CurrentGeneration = new(l.switchedOn(annotations, name))
		case name == annotation.CheckResync:
			if !l.switchedOn(annotations, name) {
				demands.DisabledChecks = append(demands.DisabledChecks, strings.TrimPrefix(name, annotation.Prefix+"check-"))
			}
		case strings.HasPrefix(name, annotation.Prefix) && name != annotation.Revision:
			l.fail(key.UnknownKey([]string{annotation.HoldFor, annotation.CurrentGeneration, annotation.CheckResync}))
		}
	}
	return demands, errors.Join(l.errs...)
}

func (l *loader) switchedOn(annotations input.Node, name string) bool {
	text, _ := child(annotations, name).Text()
	if text != "true" && text != "false" {
		l.fail(child(annotations, name).Mismatch(strconv.Quote(name), `"true" or "false"`))
	}
	return text == "true"
}

// stripDemands leaves what the matcher is to compare.
func stripDemands(tree map[string]any) {
	metadata, _ := tree["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	before := len(annotations)
	delete(annotations, annotation.HoldFor)
	delete(annotations, annotation.CurrentGeneration)
	if before > 0 && len(annotations) == 0 {
		if delete(metadata, "annotations"); len(metadata) == 0 {
			delete(tree, "metadata")
		}
	}
}

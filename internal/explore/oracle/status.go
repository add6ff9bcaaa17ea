package oracle

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/api/faults"
	"github.com/seatrial/seatrial/internal/explore/world"
)

var (
	trouble  = regexp.MustCompile(`(?i)error|fail|invalid|unsupported|not ?found|cannot|unable`)
	finished = regexp.MustCompile(`(?i)^"(complete|completed|succeeded|finished)"$`)
)

// countInStatus counts the values in the status of the user's resources that match.
func countInStatus(state *world.State, matches func(fields world.Fields, path string) bool) int {
	count := 0
	for _, object := range state.Objects {
		for path := range object.Fields {
			if object.Maker == faults.User && world.IsStatus(path) && matches(object.Fields, path) {
				count++
			}
		}
	}
	return count
}

// Complaints counts the ways in which the operator says that it cannot do what a state asks of it.
func Complaints(state *world.State) int {
	count := state.Warnings.Len() + countInStatus(state, func(fields world.Fields, path string) bool {
		return !strings.HasSuffix(path, ".type") && trouble.MatchString(fields[path])
	})
	if state.Refused {
		count++
	}
	return count
}

// TroubleReasons returns the reasons and phases by which the status of the user's resources says that something is wrong.
func TroubleReasons(state *world.State) sets.Set[string] {
	reasons := sets.New[string]()
	for _, object := range state.Objects {
		for path, value := range object.Fields {
			// A message may differ for the same trouble.
			isReason := world.IsStatus(path) && !strings.HasSuffix(path, ".type") && !strings.Contains(value, " ")
			if object.Maker == faults.User && isReason && trouble.MatchString(value) {
				reasons.Insert(value)
			}
		}
	}
	return reasons
}

// HasRunToCompletion reports whether a resource says that it is finished, and a Job or a pod of the operator's has. No update undoes that.
func HasRunToCompletion(state *world.State) bool {
	saysSo := countInStatus(state, func(fields world.Fields, path string) bool {
		condition, isType := strings.CutSuffix(path, ".type")
		return finished.MatchString(fields[path]) && (!isType || fields[condition+".status"] == `"True"`)
	})
	return saysSo > 0 && slices.ContainsFunc(state.Objects, func(object world.ObjectState) bool {
		status, _, _ := unstructured.NestedMap(object.Content, "status")
		isDone := !object.Exists || status["completionTime"] != nil || status["phase"] == "Succeeded"
		return object.Maker == faults.Operator && (object.Kind == "Job" || object.Kind == "Pod") && isDone
	})
}

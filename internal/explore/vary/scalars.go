package vary

import (
	"math"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"
)

// maxCount bounds whatever might be a number of pods, because they really start.
const maxCount = 3

// scalars proposes values for a field, the most ordinary first. The caller drops those that the schema refuses.
func scalars(f *field, current any) []candidate {
	text, isText := current.(string)
	switch {
	case f.schema.Type == "boolean":
		return []candidate{{value: true}, {value: false, rank: rankOfZero(f, current)}}
	case f.schema.Type == "integer" || f.schema.Type == "number":
		return numbers(f, current)
	case f.schema.XIntOrString && isQuantity(f, text):
		return quantities(f, current)
	case f.schema.XIntOrString:
		return intsOrStrings(f, current)
	case formats[f.schema.Format] != nil:
		return proposals(isReference(f), formats[f.schema.Format]...)
	case isText:
		return append(texts(f, text), candidate{value: "", bad: f.isRequired() || f.isItem, rank: 1})
	default:
		return texts(f, "")
	}
}

// rankOfZero is worse for an absent field with no default, since most operators cannot tell that from its zero value.
func rankOfZero(f *field, current any) int {
	if current == nil && f.schema.Default == nil {
		return 2
	}
	return 0
}

func proposals[T any](bad bool, values ...T) []candidate {
	var proposed []candidate
	for _, value := range values {
		proposed = append(proposed, candidate{value: value, bad: bad})
	}
	return proposed
}

func numbers(f *field, current any) []candidate {
	if current == nil {
		current = f.defaultValue()
	}
	usual, largest := usualNumbers(f, current)
	if minimum := f.schema.Minimum; minimum != nil {
		usual = append(usual, math.Ceil(*minimum))
		if f.schema.ExclusiveMinimum {
			usual = append(usual, math.Floor(*minimum)+1)
		}
	}
	if maximum := f.schema.Maximum; maximum != nil && *maximum <= largest {
		if f.schema.ExclusiveMaximum {
			usual = append(usual, math.Ceil(*maximum)-1)
		}
		usual = append(usual, math.Floor(*maximum))
	}
	if f.schema.MultipleOf != nil {
		usual = append(usual, *f.schema.MultipleOf)
	}
	var proposed []candidate
	for _, number := range append(usual, -1) {
		if math.Abs(number) > math.MaxInt32 || (number > maxCount && isCount(f.name)) {
			continue
		}
		c := candidate{value: number, bad: number < 0 || (number == 0 && portName.MatchString(f.name))}
		c.isEdge = current != nil && number == max(0, math.Ceil(ptr.Deref(f.schema.Minimum, 0)))
		if number == math.Trunc(number) {
			c.value = int64(number)
		}
		proposed = append(proposed, c)
	}
	return proposed
}

// usualNumbers also returns the largest declared maximum that is worth trying.
func usualNumbers(f *field, current any) (usual []float64, largest float64) {
	now, isSet := asFloat(current)
	switch {
	case strings.HasSuffix(f.name, "nodeport"):
		return []float64{30080, 0}, 0
	case portName.MatchString(f.name) && isSet:
		return []float64{now + 1, 0}, math.MaxUint16
	case portName.MatchString(f.name):
		return []float64{8080, 0}, math.MaxUint16
	case idName.MatchString(f.name):
		return []float64{1000, 0}, 0
	case strings.HasSuffix(f.name, "defaultmode"):
		return []float64{0o444}, 0
	case measureName.MatchString(f.name) && isSet:
		return []float64{now + 1, 0}, 100
	case measureName.MatchString(f.name):
		return []float64{30, 0, 1}, 100
	case !isSet:
		return []float64{1, 0, 2}, maxCount
	case now > maxCount:
		// It may count pods under a name that we do not know, so it never grows.
		return []float64{now - 1, 1, 0}, maxCount
	default:
		return []float64{min(now+1, maxCount), now - 1, 0, maxCount}, maxCount
	}
}

func intsOrStrings(f *field, current any) []candidate {
	if portName.MatchString(f.name) {
		return append(numbers(f, current), candidate{value: "no-such-port", bad: true})
	}
	return append(proposals[any](false, int64(1), "50%", int64(0)), proposals[any](true, "many", int64(-1))...)
}

func quantities(f *field, current any) []candidate {
	usual := "1Gi"
	switch {
	case strings.Contains(f.name, "cpu") && f.parent.name == "limits":
		usual = "500m"
	case strings.Contains(f.name, "cpu"):
		usual = "10m"
	case strings.Contains(f.name, "memory") && f.parent.name == "requests":
		usual = "32Mi"
	}
	if current == nil {
		current = f.defaultValue()
	}
	now, err := resource.ParseQuantity(strings.Trim(encode(current), `"`))
	if err == nil && now.Sign() > 0 {
		// A request must stay below its limit, and a volume can only grow.
		if f.parent.name == "requests" && f.name != "storage" {
			now.SetMilli(now.MilliValue() / 2)
		} else {
			now.Add(now.DeepCopy())
		}
		usual = now.String()
	}
	return []candidate{{value: usual}, {value: "0", rank: 1}, {value: "plenty", bad: true}, {value: "-1", bad: true, rank: 1}}
}

// texts proposes strings by the field's name and its current value, which is empty if it is absent.
func texts(f *field, current string) []candidate {
	if current == "" {
		current, _ = f.defaultValue().(string)
	}
	if known := examples(f); len(known) > 0 {
		return known
	}
	duration, err := time.ParseDuration(current)
	switch {
	case isLabel(f):
		return proposals(false, renamed(current))
	case imageName.MatchString(f.name):
		return []candidate{{value: retagged(current)}, {value: "Not An Image", bad: true}}
	case isReference(f):
		return proposals(true, "does-not-exist")
	case f.name == "command" || f.name == "args":
		return []candidate{{value: "no-such-word", bad: true, rank: 1}}
	case isQuantity(f, current):
		return quantities(f, current)
	case err == nil && duration > 0:
		return []candidate{{value: (2 * duration).String()}, {value: "2m"}, {value: "0s"}, {value: "soon", bad: true}}
	case current == "true" || current == "false":
		return proposals(false, "true", "false")
	}
	for _, hint := range textHints {
		if hint.name.MatchString(f.name) {
			return append(proposals(false, hint.good...), proposals(true, hint.bad...)...)
		}
	}
	if strings.HasSuffix(f.name, "name") {
		return []candidate{{value: renamed(current)}, {value: "Not A Name", bad: true, rank: 1}}
	}
	// Nothing says what the operator expects here.
	return []candidate{{value: renamed(current), rank: 1 + min(f.missing, 1)}}
}

func renamed(current string) string {
	switch {
	case current == "":
		return "varied"
	case strings.Contains(current, "\n"):
		// It is probably a file, and most formats take this as a comment.
		return strings.TrimSuffix(current, "\n") + "\n# varied\n"
	default:
		return current + "2"
	}
}

func retagged(image string) string {
	if image == "" {
		return exampleImage
	}
	image, _, _ = strings.Cut(image, "@")
	if strings.LastIndex(image, ":") > strings.LastIndex(image, "/") {
		return image + "-varied"
	}
	return image + ":varied"
}

func asFloat(value any) (float64, bool) {
	if integer, ok := value.(int64); ok {
		return float64(integer), true
	}
	number, ok := value.(float64)
	return number, ok
}

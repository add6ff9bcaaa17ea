package scaffold

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	outsideKey = regexp.MustCompile(`(?i)(url|uri|host|hostname|endpoint|server|address|` +
		`region|bucket|arn|account|accountid|projectid)s?$`)
	referenceKey = regexp.MustCompile(`(?i)(refs?|reference|secrets?|secretname|configmap|configmapname|clustername|storageclassname)$`)
	outsideValue = regexp.MustCompile(`^[a-z][a-z0-9+]*://`)
)

// missingReference returns a field of a sample that names an object which is not there, or nothing.
func missingReference(sample object, present objects) string {
	return findField("spec", sample.Object["spec"], func(key string, value any) bool {
		name, isText := value.(string)
		if !isText {
			name = lookUp[string](value, "name")
		}
		isPresent := slices.ContainsFunc(present, func(o object) bool { return o.GetName() == name && !o.sameAs(sample) })
		return referenceKey.MatchString(key) && name != "" && !isPresent
	})
}

// outsideAddress returns a field of a sample that names something outside the cluster, or nothing.
func outsideAddress(sample object) string {
	return findField("spec", sample.Object["spec"], func(key string, value any) bool {
		text, _ := value.(string)
		return text != "" && (outsideKey.MatchString(key) || outsideValue.MatchString(text))
	})
}

// findField returns the path of the first field that matches. An item of a list has the list's key.
func findField(at string, value any, matches func(key string, value any) bool) string {
	if matches(at[strings.LastIndex(at, ".")+1:], value) {
		return at
	}
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if found := findField(fmt.Sprint(at, ".", key), value[key], matches); found != "" {
				return found
			}
		}
	case []any:
		for _, item := range value {
			if found := findField(at, item, matches); found != "" {
				return found
			}
		}
	}
	return ""
}

package match

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/seatrial/seatrial/internal/secret"
)

// maxValueLength is how many characters of a value a message shows.
const maxValueLength = 160

var (
	plainText   = regexp.MustCompile(`^[\w/(][\w./:@=+()$-]*$`)
	yamlKeyword = regexp.MustCompile(`^(?i:true|false|null|none|yes|no|on|off|y|n)$`)
)

// Show writes a value on one line as YAML would, cut short when it is long.
// Text is quoted where it could be taken for something else.
func Show(value any) string { return shorten(flowYAML(value)) }

// flowYAML writes a value in YAML's flow style, with a Secret's data masked.
func flowYAML(value any) string {
	if fields, isMap := asMap(value); isMap {
		var parts []string
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			shown := secret.Masked
			if !secret.Is(value) || inSecret.ofField(key, false) == public {
				shown = flowYAML(fields[key])
			}
			parts = append(parts, flowYAML(key)+": "+shown)
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	if items, isList := asList(value); isList {
		var parts []string
		for _, item := range items {
			parts = append(parts, flowYAML(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	switch value := value.(type) {
	case nil:
		return "none"
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case string:
		if needsQuotes(value) {
			return strconv.Quote(value)
		}
	}
	return fmt.Sprint(value)
}

func needsQuotes(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	isNumber := err == nil
	return isNumber || !plainText.MatchString(text) || yamlKeyword.MatchString(text)
}

func shorten(text string) string {
	if length := utf8.RuneCountInString(text); length > maxValueLength {
		return fmt.Sprintf("%.*s… (%d more characters)", maxValueLength, text, length-maxValueLength)
	}
	return text
}

// trimCommonPrefix drops the start that two long texts share, which would
// otherwise be all that is shown of either.
func trimCommonPrefix(want, got any) (any, any) {
	const context = 20
	wantText, _ := want.(string)
	gotText, _ := got.(string)
	shared := 0
	for shared < min(len(wantText), len(gotText)) && wantText[shared] == gotText[shared] {
		shared++
	}
	if shared <= 2*context || max(len(wantText), len(gotText)) <= maxValueLength/2 {
		return want, got
	}
	start := shared - context
	for start < shared && !utf8.RuneStart(wantText[start]) {
		start++
	}
	return "…" + wantText[start:], "…" + gotText[start:]
}

// asMap and asList accept any Go type, as the matcher does: expressions return
// more than JSON's.
func asMap(value any) (map[string]any, bool) {
	if fields, ok := value.(map[string]any); ok {
		return fields, true
	}
	reflected := reflect.ValueOf(value)
	if reflected.Kind() != reflect.Map {
		return nil, false
	}
	fields := map[string]any{}
	for key, field := range reflected.Seq2() {
		fields[fmt.Sprint(key.Interface())] = field.Interface()
	}
	return fields, true
}

func asList(value any) ([]any, bool) {
	reflected := reflect.ValueOf(value)
	if reflected.Kind() != reflect.Slice {
		return nil, false
	}
	items := make([]any, reflected.Len())
	for i := range items {
		items[i] = reflected.Index(i).Interface()
	}
	return items, true
}

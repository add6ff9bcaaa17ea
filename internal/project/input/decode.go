package input

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Decode fills what into points at, by its `json` tags. Every unknown key and
// wrong type is an *Error at its own position; they are joined. Null leaves a
// value as it is, and a field of type Node receives the node itself.
func (n Node) Decode(into any) error { return n.DecodeAs("the value", into) }

// DecodeAs is Decode with the words that messages use for n itself.
func (n Node) DecodeAs(subject string, into any) error {
	pointer := reflect.ValueOf(into)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
		return fmt.Errorf("cannot decode into %T: need a pointer", into)
	}
	return n.decode(subject, pointer.Elem())
}

func (n Node) decode(subject string, target reflect.Value) error {
	if node, ok := target.Addr().Interface().(*Node); ok {
		*node = n
		return nil
	}
	if n.IsNull() {
		return nil
	}
	switch typed := target.Addr().Interface().(type) {
	case *time.Duration:
		return n.decodeDuration(subject, typed)
	case *metav1.Duration:
		return n.decodeDuration(subject, &typed.Duration)
	case *unstructured.Unstructured:
		return n.decodeUnstructured(subject, typed)
	case json.Unmarshaler, encoding.TextUnmarshaler, *[]byte:
		return n.decodeJSON(subject, typed)
	}
	switch target.Kind() {
	case reflect.Pointer:
		return n.decode(subject, allocate(target))
	case reflect.Struct:
		return n.decodeStruct(subject, target)
	case reflect.Map:
		return n.decodeMap(subject, target)
	case reflect.Slice:
		return n.decodeList(subject, target)
	case reflect.Interface:
		value, err := n.Value()
		if err != nil {
			return err
		}
		target.Set(reflect.ValueOf(value))
		return nil
	default:
		return n.decodeJSON(subject, target.Addr().Interface())
	}
}

func (n Node) decodeStruct(subject string, target reflect.Value) error {
	if !n.IsMapping() {
		return n.Mismatch(subject, wanted(target.Type()))
	}
	fields := jsonFields(target.Type())
	var errs mistakes
	for _, entry := range n.entries() {
		if !errs.add(entry.key, n.decodeField(entry, target, fields)) {
			break
		}
	}
	return errors.Join(errs...)
}

func (n Node) decodeField(entry entry, target reflect.Value, fields map[string][]int) error {
	path, known := fields[entry.name()]
	if !known {
		return n.unknownKeyError(entry, target.Type(), fields)
	}
	for _, index := range path {
		target = allocate(target).Field(index)
	}
	return entry.value.decode(strconv.Quote(entry.name()), target)
}

// unknownKeyError tells a key that is not indented enough from one that is misspelt.
func (n Node) unknownKeyError(unknown entry, shape reflect.Type, fields map[string][]int) error {
	var above string
	n.visitEntries(func(e entry) bool {
		if fields[e.name()] != nil {
			above = e.name()
		}
		return e.key.Node != unknown.key.Node
	})
	if above != "" {
		inner := shape.FieldByIndex(fields[above]).Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		if inner.Kind() == reflect.Struct && inner != reflect.TypeFor[Node]() && jsonFields(inner)[unknown.name()] != nil {
			return Errorf(unknown.key.Position(), "%s is a key of %q; indent it beneath that", quote(unknown.name()), above)
		}
	}
	return unknown.key.UnknownKey(slices.Collect(maps.Keys(fields)))
}

func (n Node) decodeMap(subject string, target reflect.Value) error {
	if !n.IsMapping() {
		return n.Mismatch(subject, wanted(target.Type()))
	}
	if target.Type().Key().Kind() != reflect.String {
		return n.decodeJSON(subject, target.Addr().Interface())
	}
	if target.IsNil() {
		target.Set(reflect.MakeMap(target.Type()))
	}
	var errs mistakes
	for _, entry := range n.entries() {
		value := reflect.New(target.Type().Elem()).Elem()
		if !errs.add(entry.key, entry.value.decode(quote(entry.name()), value)) {
			break
		}
		target.SetMapIndex(reflect.ValueOf(entry.name()).Convert(target.Type().Key()), value)
	}
	return errors.Join(errs...)
}

func (n Node) decodeList(subject string, target reflect.Value) error {
	if !n.IsList() {
		return n.Mismatch(subject, wanted(target.Type()))
	}
	items := n.Items()
	target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
	var errs mistakes
	subject = "an item of " + subject
	for i, item := range items {
		if !errs.add(item, item.decode(subject, target.Index(i))) {
			break
		}
	}
	return errors.Join(errs...)
}

func (n Node) decodeDuration(subject string, into *time.Duration) error {
	text, _ := n.Text()
	duration, err := time.ParseDuration(text)
	if err != nil {
		return n.Mismatch(subject, "a duration such as 30s or 5m")
	}
	*into = duration
	return nil
}

// decodeUnstructured avoids the type's own decoder, whose errors quote the
// whole object, secrets included.
func (n Node) decodeUnstructured(subject string, into *unstructured.Unstructured) error {
	if !n.IsMapping() {
		return n.Mismatch(subject, "a Kubernetes object")
	}
	if err := n.requireText(subject, "kind"); err != nil {
		return err
	}
	value, err := n.Value()
	into.Object, _ = value.(map[string]any)
	return err
}

// decodeJSON serves scalars and the types that decode themselves.
func (n Node) decodeJSON(subject string, into any) error {
	value, err := n.Value()
	if err != nil {
		return err
	}
	data, err := json.Marshal(value)
	if err != nil {
		return Errorf(n.Position(), "%s is not valid: %v", subject, err)
	}
	err = json.Unmarshal(data, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return n.wrongType(subject, wrong.Type, value)
	}
	if err != nil {
		return Errorf(n.Position(), "%s is not valid: %v", subject, err)
	}
	return nil
}

func (n Node) wrongType(subject string, want reflect.Type, value any) error {
	zero := reflect.Zero(want)
	_, whole := value.(int64)
	_, scalar := n.Text()
	switch {
	case whole && (zero.CanInt() || zero.CanUint()):
		return Errorf(n.Position(), "%s cannot be %d: it is out of range", subject, value)
	case scalar && want.Kind() == reflect.String:
		return Errorf(n.Position(), "%s must be text, not %s; put it in quotes", subject, n.describe())
	}
	return n.Mismatch(subject, wanted(want))
}

// wanted describes a Go type as a user would write it in YAML.
func wanted(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case zero.CanInt(), zero.CanUint():
		return "a whole number"
	case zero.CanFloat():
		return "a number"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Struct, t.Kind() == reflect.Map:
		return "a mapping"
	case t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		return "a list"
	}
	return "text"
}

// allocate returns what a pointer points at, making it if need be.
func allocate(value reflect.Value) reflect.Value {
	if value.Kind() != reflect.Pointer {
		return value
	}
	if value.IsNil() {
		value.Set(reflect.New(value.Type().Elem()))
	}
	return value.Elem()
}

// jsonFields maps each key of a struct to its field's index path. Of two fields
// with one key, the less deeply embedded wins.
func jsonFields(t reflect.Type) map[string][]int {
	fields := map[string][]int{}
	add := func(name string, path []int) {
		if other, taken := fields[name]; !taken || len(path) < len(other) {
			fields[name] = path
		}
	}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		inner := field.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch {
		case name == "" && field.Anonymous && inner.Kind() == reflect.Struct:
			for name, path := range jsonFields(inner) {
				add(name, slices.Concat(field.Index, path))
			}
		case name == "-" || !field.IsExported():
		case name == "":
			add(field.Name, field.Index)
		default:
			add(name, field.Index)
		}
	}
	return fields
}

// Package objectsize estimates how much memory a decoded object takes. Its encoded
// length would not do: a custom resource of many small maps is ten times as large.
package objectsize

import (
	"reflect"
	"time"
)

const (
	interfaceBytes = 16
	mapHeaderBytes = 48
	// minMapSlots is what Go allocates for a map that has any entry.
	minMapSlots = 8
)

// Of returns the bytes that a value refers to. The value must have no cycles, as no API object does.
func Of(value any) int64 {
	switch value := value.(type) {
	case nil:
		return 0
	case string:
		return interfaceBytes + int64(len(value))
	case map[string]any:
		size := mapBytes(len(value), 2*interfaceBytes)
		for key, item := range value {
			size += int64(len(key)) + Of(item)
		}
		return size
	}
	return behind(reflect.ValueOf(value))
}

// behind leaves out the value's own bytes, which belong to what holds it.
func behind(value reflect.Value) int64 {
	switch value.Kind() {
	case reflect.String:
		return int64(value.Len())
	case reflect.Pointer, reflect.Interface:
		if value.IsNil() {
			return 0
		}
		return int64(value.Elem().Type().Size()) + behind(value.Elem())
	case reflect.Struct:
		return behindStruct(value)
	case reflect.Slice:
		return behindSlice(value)
	case reflect.Map:
		return behindMap(value)
	default:
		return 0
	}
}

func behindStruct(value reflect.Value) int64 {
	// All times share their zone.
	if value.Type() == reflect.TypeFor[time.Time]() {
		return 0
	}
	var size int64
	for i := range value.NumField() {
		size += behind(value.Field(i))
	}
	return size
}

func behindSlice(value reflect.Value) int64 {
	item := value.Type().Elem()
	size := int64(value.Len()) * int64(item.Size())
	if item.Kind() == reflect.Uint8 {
		return size
	}
	for i := range value.Len() {
		size += behind(value.Index(i))
	}
	return size
}

func behindMap(value reflect.Value) int64 {
	if value.Len() == 0 {
		return 0
	}
	// Reflection would copy each entry of an unstructured object.
	if value.Type() == reflect.TypeFor[map[string]any]() && value.CanInterface() {
		return Of(value.Interface())
	}
	size := mapBytes(value.Len(), int(value.Type().Key().Size()+value.Type().Elem().Size()))
	for key, item := range value.Seq2() {
		size += behind(key) + behind(item)
	}
	return size
}

func mapBytes(entries, slotBytes int) int64 {
	if entries == 0 {
		return mapHeaderBytes
	}
	return int64(mapHeaderBytes + max(minMapSlots, entries*3/2)*(slotBytes+1))
}

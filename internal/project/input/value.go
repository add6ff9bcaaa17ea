package input

import (
	"fmt"
	"math"

	"go.yaml.in/yaml/v3"
)

// Value returns n as kubectl would send it: map[string]any, []any, string,
// bool, int64, float64 or nil.
func (n Node) Value() (any, error) {
	switch {
	case n.IsNull():
		return nil, nil
	case n.IsMapping():
		return n.mappingValue()
	case n.IsList():
		items := n.Items()
		list := make([]any, len(items))
		for i, item := range items {
			value, err := item.Value()
			if err != nil {
				return nil, err
			}
			list[i] = value
		}
		return list, nil
	}
	return n.scalar()
}

func (n Node) mappingValue() (any, error) {
	mapping := map[string]any{}
	for _, entry := range n.entries() {
		key, err := entry.key.scalar()
		if err != nil {
			return nil, err
		}
		if key == nil {
			return nil, Errorf(entry.key.Position(), "a key cannot be empty or null; put it in quotes")
		}
		name := fmt.Sprint(key)
		if _, repeated := mapping[name]; repeated {
			return nil, Errorf(entry.key.Position(), "the key %s reads as %q, which is already set; put it in quotes", entry.name(), name)
		}
		if mapping[name], err = entry.value.Value(); err != nil {
			return nil, err
		}
	}
	return mapping, nil
}

// scalar follows YAML 1.1, as kubectl does: yes and off are booleans, 0644 is
// octal, and dates stay text.
func (n Node) scalar() (any, error) {
	node := resolve(n.Node)
	tag := node.ShortTag()
	if node.Style == 0 || tag == "!!bool" {
		switch node.Value {
		case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
			return true, nil
		case "n", "N", "no", "No", "NO", "off", "Off", "OFF":
			return false, nil
		}
	}
	switch tag {
	case "!!null":
		return nil, nil
	case "!!bool", "!!int", "!!float", "!!binary":
		return n.typedScalar(node)
	}
	return node.Value, nil
}

func (n Node) typedScalar(node *yaml.Node) (any, error) {
	var value any
	if err := node.Decode(&value); err != nil {
		return nil, Errorf(n.Position(), "the value does not fit its tag %s", node.ShortTag())
	}
	switch number := value.(type) {
	case int:
		return int64(number), nil
	case uint64:
		return float64(number), nil
	case float64:
		if math.IsNaN(number) || math.IsInf(number, 0) {
			return nil, Errorf(n.Position(), "%s is not a number that Kubernetes accepts; put it in quotes", node.Value)
		}
		// JSON does not tell 1.0 from 1.
		if number == math.Trunc(number) && math.Abs(number) < math.MaxInt64 {
			return int64(number), nil
		}
	}
	return value, nil
}

package variant

import (
	"encoding/json"
	"fmt"
	"math"
)

// Step is one step of a Path: to the field of an object that has the key, or else to the element of an array.
type Step struct {
	Key string
	// Index is negative for a step to a field.
	Index int
}

// IsField reports whether the step leads into an object.
func (s Step) IsField() bool { return s.Index < 0 }

// Path leads to a part of a value.
type Path []Step

// ParsePath reads a path as the plugin sends it, having had Spark parse it: $.a[0] is the JSON array ["a", 0].
func ParsePath(text string) (Path, error) {
	var steps []any
	if err := json.Unmarshal([]byte(text), &steps); err != nil {
		return nil, fmt.Errorf("the path %q into a VARIANT is malformed: %w", text, err)
	}
	path := make(Path, len(steps))
	for i, step := range steps {
		if key, ok := step.(string); ok {
			path[i] = Step{Key: key, Index: -1}
		} else if index, ok := step.(float64); ok && index >= 0 && index <= math.MaxInt32 {
			path[i].Index = int(index)
		} else {
			return nil, fmt.Errorf("the path %q into a VARIANT has a step that is neither a key nor an index", text)
		}
	}
	return path, nil
}

// Find follows the path from v. If found is true, the result is nil for a value that is malformed along the way.
func (p Path) Find(v Value, metadata *Metadata) (_ Value, found bool) {
	for _, step := range p {
		switch {
		case v == nil:
		case step.IsField() && v.Kind() == Object:
			if v, found = fieldOf(v.Items(), metadata, step.Key); !found {
				return nil, false
			}
		case !step.IsField() && v.Kind() == Array:
			items := v.Items()
			if step.Index >= items.N {
				return nil, false
			}
			v = items.At(step.Index)
		default:
			return nil, false
		}
	}
	return v, true
}

// bisectFrom is the number of fields from which Spark's Variant.getFieldByKey relies on their order. Searching in the
// same way gives the same answer for an object that some other program has sorted differently.
const bisectFrom = 32

func fieldOf(fields Items, metadata *Metadata, key string) (_ Value, found bool) {
	if fields.N < bisectFrom {
		for i := range fields.N {
			if other, ok := metadata.Key(fields.ID(i)); !ok {
				return nil, true
			} else if string(other) == key {
				return fields.At(i), true
			}
		}
		return nil, false
	}
	for low, high := 0, fields.N-1; low <= high; {
		middle := (low + high) / 2
		other, ok := metadata.Key(fields.ID(middle))
		switch order := CompareKeys(other, key); {
		case !ok:
			return nil, true
		case order < 0:
			low = middle + 1
		case order > 0:
			high = middle - 1
		default:
			return fields.At(middle), true
		}
	}
	return nil, false
}

package vectortest

import (
	"cmp"
	"math"
	"reflect"
	"slices"

	"accel/vector"
)

// Compare orders boxed values of one type as Spark does: null is least, NaN is greatest, and -0.0 equals 0.0. It shares
// no code with package order, so that tests can check that package against it.
func Compare(a, b any) int {
	if a == nil || b == nil {
		return vector.Bit(b == nil) - vector.Bit(a == nil)
	}
	switch a := a.(type) {
	case bool:
		return vector.Bit(a) - vector.Bit(b.(bool))
	case string:
		return cmp.Compare(a, b.(string))
	case vector.Int128:
		return a.Compare(b.(vector.Int128))
	case []any:
		return slices.CompareFunc(a, b.([]any), Compare)
	case float32, float64:
		x, y := reflect.ValueOf(a).Float(), reflect.ValueOf(b).Float()
		return cmp.Or(vector.Bit(math.IsNaN(x))-vector.Bit(math.IsNaN(y)), cmp.Compare(x, y))
	}
	return cmp.Compare(reflect.ValueOf(a).Int(), reflect.ValueOf(b).Int())
}

package conformance

import (
	"math"
	"slices"
	"strings"

	"accel/integration/conformance/table"
	"accel/vector"
)

// same compares boxed values bit for bit, except that all NaNs are alike.
func same(got, want any) bool {
	switch x := got.(type) {
	case []any:
		y, ok := want.([]any)
		return ok && slices.EqualFunc(x, y, same)
	case vector.Entries:
		y, ok := want.(vector.Entries)
		return ok && slices.EqualFunc(x.Keys, y.Keys, same) && slices.EqualFunc(x.Values, y.Values, same)
	case float32:
		y, ok := want.(float32)
		return ok && sameFloat(float64(x), float64(y))
	case float64:
		y, ok := want.(float64)
		return ok && sameFloat(x, y)
	}
	return got == want
}

func sameFloat(x, y float64) bool {
	return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
}

// sameCondition reports whether a native error matches Spark's. A plain Java exception has no error condition, so any
// native error matches it: in a real query, Spark repeats the call and raises the exception itself.
func sameCondition(got string, want table.Raises) bool {
	return want == anyError || got == string(want) || strings.HasPrefix(string(want), "java.")
}

const anyError table.Raises = ""

// forgetConditions lets any error pass for each error in t. The engine uses the reference version's names for them, and
// on another version Spark repeats the call to raise its own.
func forgetConditions(t table.Table) {
	for _, column := range t {
		for row, value := range column.Values {
			if _, isError := value.(table.Raises); isError {
				column.Values[row] = anyError
			}
		}
	}
}

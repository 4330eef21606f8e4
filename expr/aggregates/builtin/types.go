package builtin

import (
	"encoding/binary"
	"slices"

	"accel/vector"
)

// isInt64Like reports whether a type is stored as a boolean or as an integer of at most 64 bits, so that
// Argument.Int64s can read it.
func isInt64Like(t vector.Type) bool {
	return t.Layout() >= vector.LayoutBool && t.Layout() <= vector.LayoutInt64
}

// containsType reports whether a type, or any type nested in it, passes a test.
func containsType(t vector.Type, is func(vector.Type) bool) bool {
	return is(t) || slices.ContainsFunc(t.Children, func(child vector.Type) bool { return containsType(child, is) })
}

func isIntegral(t vector.Type) bool { return t.Kind >= vector.Int8 && t.Kind <= vector.Int64 }
func isFloating(t vector.Type) bool { return t.Kind == vector.Float32 || t.Kind == vector.Float64 }
func isInterval(t vector.Type) bool { return t.Kind == vector.YearMonth || t.Kind == vector.DayTime }

func isNumber(t vector.Type) bool {
	return isIntegral(t) || isFloating(t) || t.Kind == vector.Decimal || isInterval(t)
}

// isShortDecimal reports whether a type is a decimal that is stored as an int64.
func isShortDecimal(t vector.Type) bool {
	return t.Kind == vector.Decimal && t.Layout() == vector.LayoutInt64
}

var le, be = binary.LittleEndian, binary.BigEndian

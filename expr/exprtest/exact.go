package exprtest

import (
	"math/big"
	"reflect"

	"accel/vector"
)

// Exact returns the value of a boxed boolean, integer or decimal.
func Exact(value any, t vector.Type) *big.Rat {
	var unscaled *big.Int
	switch x := value.(type) {
	case bool:
		unscaled = big.NewInt(int64(vector.Bit(x)))
	case vector.Int128:
		unscaled = x.Big()
	default:
		unscaled = big.NewInt(reflect.ValueOf(x).Int())
	}
	return new(big.Rat).SetFrac(unscaled, vector.Pow10[t.Scale].Big())
}

// Truncate returns the integer part of x.
func Truncate(x *big.Rat) *big.Int { return new(big.Int).Quo(x.Num(), x.Denom()) }

// Decimal boxes x, rounded HALF_UP, and reports whether it fits the type.
func Decimal(x *big.Rat, t vector.Type) (any, bool) {
	scaled := new(big.Rat).Mul(x, new(big.Rat).SetInt(vector.Pow10[t.Scale].Big()))
	unscaled, ok := vector.Int128FromBig(Truncate(scaled.Add(scaled, big.NewRat(int64(x.Sign()), 2))))
	if ok = ok && unscaled.Fits(t.Precision); t.Layout() == vector.LayoutInt64 {
		return int64(unscaled.Lo), ok
	}
	return unscaled, ok
}

// Integer truncates x to the integral type t and boxes it. It also reports whether x fits in t.
func Integer(x *big.Int, t vector.Type) (any, bool) {
	low := int64(new(big.Int).And(x, new(big.Int).SetUint64(^uint64(0))).Uint64())
	boxed := map[vector.Kind]any{
		vector.Int8: int8(low), vector.Int16: int16(low), vector.Int32: int32(low), vector.Int64: low,
	}[t.Kind]
	return boxed, x.IsInt64() && reflect.ValueOf(boxed).Int() == low
}

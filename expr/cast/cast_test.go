package cast

import (
	"math"
	"math/big"
	"reflect"
	"strconv"
	"testing"

	"accel/expr/exprtest"
	"accel/substrait"
	"accel/vector"
)

var numbers = []vector.Type{
	vector.Bool.Type(), vector.Int8.Type(), vector.Int16.Type(), vector.Int32.Type(), vector.Int64.Type(),
	vector.Float32.Type(), vector.Float64.Type(), vector.DecimalOf(1, 1), vector.DecimalOf(5, 2),
	vector.DecimalOf(4, 1),
	vector.DecimalOf(18, 4), vector.DecimalOf(20, 0), vector.DecimalOf(38, 6), vector.DecimalOf(38, 30),
}

const outOfRange = "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION"

func toDecimal(x *big.Rat, to vector.Type, mode substrait.Mode) any {
	if boxed, fits := exprtest.Decimal(x, to); fits {
		return boxed
	}
	return exprtest.Fail(mode, outOfRange)
}

func fromExact(x *big.Rat, from, to vector.Type, mode substrait.Mode) any {
	double, _ := x.Float64()
	switch to.Kind {
	case vector.Bool:
		return x.Sign() != 0
	case vector.Float32:
		single, _ := x.Float32()
		return single
	case vector.Float64:
		return double
	case vector.Decimal:
		return toDecimal(x, to, mode)
	}
	if mode != substrait.Legacy && from.Precision > 18 && to.Kind != vector.Int64 {
		return fromFloat(double, to, mode)
	}
	if boxed, fits := exprtest.Integer(exprtest.Truncate(x), to); fits || mode == substrait.Legacy {
		return boxed
	}
	return exprtest.Fail(mode, "CAST_OVERFLOW")
}

func fromFloat(x float64, to vector.Type, mode substrait.Mode) any {
	switch to.Kind {
	case vector.Bool:
		return x != 0
	case vector.Float32:
		return float32(x)
	case vector.Float64:
		return x
	case vector.Decimal:
		if exact, finite := new(big.Rat).SetString(strconv.FormatFloat(x, 'g', -1, 64)); finite {
			return toDecimal(exact, to, mode)
		}
		return nil
	}
	whole := new(big.Int)
	if !math.IsNaN(x) {
		big.NewFloat(min(max(x, -1e30), 1e30)).Int(whole)
	}
	if boxed, fits := exprtest.Integer(whole, to); fits && !math.IsNaN(x) {
		return boxed
	}
	if mode != substrait.Legacy && (to.Kind != vector.Int64 || x != 1<<63) {
		return exprtest.Fail(mode, "CAST_OVERFLOW")
	}
	bound := big.NewInt(math.MaxInt32)
	if to.Kind == vector.Int64 {
		bound.SetInt64(math.MaxInt64)
	}
	if whole.CmpAbs(bound) > 0 {
		if whole = bound; x < 0 {
			whole.Not(bound)
		}
	}
	boxed, _ := exprtest.Integer(whole, to)
	return boxed
}

func TestNumbers(t *testing.T) {
	edges := [][]any{{nil}}
	for _, x := range []float64{
		0.05, 0.95, 1.005, 127.9, 128, 999.995, 32768.5, 1<<31 - 0.5, 1 << 31, 1 << 63, 1e20, 1e300, 1e-31, 5e-324,
	} {
		edges = append(edges, []any{x}, []any{-x})
	}
	for i, from := range numbers {
		for j, to := range numbers {
			for _, mode := range []substrait.Mode{substrait.ANSI, exprtest.Modes[(i+j)%2*2]} {
				c := exprtest.Case{
					Name: "cast", Args: []vector.Type{from}, Result: to, Mode: mode,
					Want: exprtest.Strict(func(row []any) any {
						if x := reflect.ValueOf(row[0]); x.CanFloat() {
							return fromFloat(x.Float(), to, mode)
						}
						return fromExact(exprtest.Exact(row[0], from), from, to, mode)
					}),
				}
				c.Check(t)
				if c.Rows = edges; from.Kind == vector.Float64 {
					c.Check(t)
				}
			}
		}
	}
}

func TestDecimalHelpers(t *testing.T) {
	long, money, wide := vector.Int64.Type(), vector.DecimalOf(17, 2), vector.DecimalOf(30, 5)
	for _, mode := range exprtest.Modes {
		exprtest.Case{
			Name: "make_decimal", Args: []vector.Type{long}, Result: money, Mode: mode,
			Want: exprtest.Strict(func(row []any) any {
				return toDecimal(exprtest.Exact(row[0], money), money, mode)
			}),
		}.Check(t)
		exprtest.Case{
			Name: "check_overflow", Args: []vector.Type{wide}, Result: money, Mode: mode,
			Want: exprtest.Strict(func(row []any) any {
				return toDecimal(exprtest.Exact(row[0], wide), money, mode)
			}),
		}.Check(t)
	}
	exprtest.Case{
		Name: "unscaled_value", Args: []vector.Type{money}, Result: long, Want: func(row []any) any { return row[0] },
	}.Check(t)
}

func TestDates(t *testing.T) {
	text, date := vector.String.Type(), vector.Date.Type()
	days := map[any]any{
		"1970-01-02": int32(1), "1969-12-31": int32(-1), "+10000-01-01": int32(2932897), "-0001-12-31": int32(-719529),
	}
	texts, dates, printed := [][]any{{"1970-02-30"}, {""}}, [][]any{{nil}}, map[any]any{}
	for s, day := range days {
		texts, dates, printed[day] = append(texts, []any{s}), append(dates, []any{day}), s
	}
	exprtest.Case{
		Name: "cast", Args: []vector.Type{date}, Result: text, Rows: dates,
		Want: func(row []any) any { return printed[row[0]] },
	}.Check(t)
	for _, mode := range exprtest.Modes {
		exprtest.Case{
			Name: "cast", Args: []vector.Type{text}, Result: date, Mode: mode, Rows: texts,
			Want: func(row []any) any {
				if day, valid := days[row[0]]; valid {
					return day
				}
				return exprtest.Fail(mode, "CAST_INVALID_INPUT")
			},
		}.Check(t)
	}
}

func TestNullTypeAndIdentity(t *testing.T) {
	for _, to := range []vector.Type{
		vector.String.Type(), vector.StructOf(vector.Date.Type()), vector.ListOf(vector.Int8.Type()),
	} {
		for _, from := range []vector.Type{vector.Null.Type(), to} {
			exprtest.Case{
				Name: "cast", Args: []vector.Type{from}, Result: to, Want: func(row []any) any { return row[0] },
			}.Check(t)
		}
	}
}

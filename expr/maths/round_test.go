package maths

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"

	"accel/expr/exprtest"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

var modes = map[string]rounding{"round": halfUp, "bround": halfEven, "ceil": ceiling, "floor": floor}

// roundExactly is the reference: it rounds as Java's BigDecimal.setScale does.
func roundExactly(x *big.Rat, scale int, mode rounding) *big.Rat {
	unit, _ := new(big.Rat).SetString("1e" + strconv.Itoa(-scale))
	scaled := new(big.Rat).Quo(x, unit)
	below, rest := new(big.Int).DivMod(scaled.Num(), scaled.Denom(), new(big.Int))
	half := new(big.Int).Lsh(rest, 1).Cmp(scaled.Denom())
	if map[rounding]bool{
		halfUp: half > 0 || half == 0 && x.Sign() > 0, halfEven: half > 0 || half == 0 && below.Bit(0) == 1,
		ceiling: rest.Sign() != 0,
	}[mode] {
		below.Add(below, big.NewInt(1))
	}
	return unit.Mul(unit, new(big.Rat).SetInt(below))
}

func checkRounding(
	t *testing.T, r *rand.Rand, name string, from, to vector.Type, scale int, rows [][]any, want exprtest.Reference,
) {
	t.Helper()
	call := exprtest.Call(name, to, &substrait.Field{Typ: from},
		&substrait.Literal{Value: int32(scale), Typ: vector.Int32.Type()})
	exprtest.Check(t, r, call, []vector.Type{from}, rows, exprtest.Strict(want))
}

func TestRoundDoubles(t *testing.T) {
	r, double := rand.New(rand.NewPCG(1, 2)), vector.Float64.Type()
	for scale := -3; scale < 25; scale++ {
		var rows [][]any
		for range 100 {
			tie, _ := strconv.ParseFloat(
				strconv.FormatInt(r.Int64N(1e14)>>r.IntN(46), 10)+"5e"+strconv.Itoa(-max(scale, 0)-1), 64,
			)
			rows = append(rows, []any{tie}, []any{-math.Nextafter(tie, 0)}, []any{math.Nextafter(tie, 1e300)},
				[]any{r.NormFloat64()})
		}
		for _, name := range []string{"round", "bround"} {
			checkRounding(t, r, name, double, double, scale, rows, func(row []any) any {
				digits, _ := new(big.Rat).SetString(strconv.FormatFloat(row[0].(float64), 'e', -1, 64))
				rounded, _ := roundExactly(digits, scale, modes[name]).Float64()
				return rounded
			})
		}
	}
}

func TestRoundDecimals(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for i := range 400 {
		name, precision, scale := []string{"round", "bround", "ceil", "floor"}[i%4], 1+r.IntN(37), r.IntN(24)-4
		from := vector.DecimalOf(precision, r.IntN(min(precision, 30)+1))
		places := max(min(from.Scale, scale), 0)
		to := vector.DecimalOf(max(precision-from.Scale+places, -scale)+1, places)
		checkRounding(t, r, name, from, to, scale, vectortest.RandomRows(r, []vector.Type{from}, 40),
			func(row []any) any {
				rounded, _ := exprtest.Decimal(roundExactly(exprtest.Exact(row[0], from), scale, modes[name]), to)
				return rounded
			})
	}
}

package builtin

import (
	"math/big"
	"strconv"

	"accel/expr/aggregates"
	"accel/fault"
	"accel/vector"
	"accel/vector/simd"
)

// decimalSum adds up decimals. A sum is low + high·2⁶⁴, where low is signed, so that high need not exist while all
// the sums fit in 64 bits.
//
// Spark notices an overflow at one of two times. With GROUP BY, it keeps the sum in an UnsafeRow, whose setDecimal
// turns it to null for good at the addition that exceeds its precision. Values of 64 bits need billions of rows to
// get there, so additions are checked only after a sum has become wider. Without GROUP BY, in a window, and beside
// a function such as collect_list or max of a string, Spark keeps the sum as a JVM object. It then checks the sum only
// when it reads the result (checkedAtEnd), so a sum may exceed its precision and come back.
type decimalSum struct {
	x            *aggregates.Argument
	rows         *aggregates.Selection
	typ          vector.Type
	checkedAtEnd bool
	low, high    *aggregates.FixedState[int64]
	// wraparounds counts how often a sum has wrapped around 128 bits: +1 for each time upwards, and -1 downwards. It is
	// kept only if checkedAtEnd is set, where Spark lets a sum overflow and come back into range.
	wraparounds *aggregates.FixedState[int64]
	overflowed  overflowFlags
	// nearLimit says that some group's sum has reached a tenth of the most that its precision allows. From then on,
	// even additions of 64-bit values must be checked for overflow.
	nearLimit bool
}

func newDecimalSum(b *aggregates.Binder, x *aggregates.Argument) *decimalSum {
	return aggregates.Share(b, func() *decimalSum {
		config := b.Config()
		t := &decimalSum{
			x: x, rows: b.NonNull(x), typ: x.Type,
			checkedAtEnd: config.Ungrouped || config.Frames || config.ObjectBuffers,
			low:          aggregates.NewFixedState[int64](b, 1), high: aggregates.NewLazyFixedState[int64](b),
			overflowed:  overflowFlags{aggregates.NewLazyFixedState[bool](b)},
			wraparounds: &aggregates.FixedState[int64]{},
		}
		if t.checkedAtEnd {
			t.wraparounds = aggregates.NewFixedState[int64](b, 1)
		}
		if !b.Merging {
			t.typ.Precision = min(x.Type.Precision+10, vector.MaxPrecision)
		}
		b.OnUpdate(func() error {
			if b.Merging {
				t.overflowed.markNulls(x, b.AllRows(), t.rows)
			}
			t.update()
			return nil
		})
		return t
	}, "decimal sum", x, b.Merging)
}

// isNarrow reports whether a vector stores its decimals as int64.
func isNarrow(v *vector.Vector) bool {
	return v.Form == vector.Narrow || v.Type.Layout() == vector.LayoutInt64
}

func (t *decimalSum) update() {
	v, ids := t.x.Flat(), t.rows.GroupIDs()
	if !isNarrow(v) {
		values := vector.Values[vector.Int128](v)
		for _, row := range t.rows.Rows {
			t.add(ids[row], values[row])
		}
		return
	}
	values := vector.Values[int64](v)
	if t.nearLimit && !t.checkedAtEnd {
		for _, row := range t.rows.Rows {
			t.add(ids[row], vector.Int128Of(values[row]))
		}
		return
	}
	if groups, few := t.rows.ByGroup(); few {
		for _, r := range groups {
			t.add(r.Group, simd.Sum(values, r.Sel))
		}
		return
	}
	aggregates.Prefetch(t.low.Values, t.rows)
	for rows := t.rows.Rows; len(rows) > 0; {
		if rows = addWhileNarrow(t.low.Values, ids, values, rows); len(rows) > 0 {
			t.add(ids[rows[0]], vector.Int128Of(values[rows[0]]))
			rows = rows[1:]
		}
	}
}

// addWhileNarrow adds rows until one would overflow 64 bits, and returns the remaining rows, starting with that
// one.
func addWhileNarrow(sums []int64, ids []int32, values []int64, rows []int32) []int32 {
	for i, row := range rows {
		at, value := &sums[ids[row]], values[row]
		sum := *at + value
		if (sum^*at)&(sum^value) < 0 {
			return rows[i:]
		}
		*at = sum
	}
	return nil
}

func (t *decimalSum) sum(group int32) vector.Int128 {
	sum := vector.Int128Of(t.low.Values[group])
	sum.Hi += t.high.At(group)
	return sum
}

func (t *decimalSum) add(group int32, value vector.Int128) {
	old := t.sum(group)
	sum := old.Add(value)
	t.low.Values[group] = int64(sum.Lo)
	if sum.IsInt64() && t.high.Values == nil {
		return
	}
	t.high.Allocate()[group] = sum.Hi - int64(sum.Lo)>>63
	wrapped := (sum.Hi^old.Hi)&(sum.Hi^value.Hi) < 0
	switch {
	case t.checkedAtEnd:
		t.wraparounds.Values[group] += int64(vector.Bit(wrapped)) * (value.Hi>>63 | 1)
	case wrapped || !sum.Fits(t.typ.Precision-1):
		t.nearLimit = true
		if wrapped || !sum.Fits(t.typ.Precision) {
			t.overflowed.Allocate()[group] = true
		}
	}
}

// fits reports whether a group's sum is within its precision, and was so each time that Spark would have checked
// it.
func (t *decimalSum) fits(group int32) bool {
	return !t.overflowed.At(group) && t.wraparounds.At(group) == 0 && t.sum(group).Fits(t.typ.Precision)
}

// isNull reports whether Spark's buffer would hold null for a group's sum, because of an overflow.
func (t *decimalSum) isNull(group int32) bool {
	return t.overflowed.At(group) || !t.checkedAtEnd && !t.fits(group)
}

// exact returns a group's unscaled sum, however large it is. The sum must not be null.
func (t *decimalSum) exact(group int32) *big.Int {
	wraparounds := big.NewInt(t.wraparounds.At(group))
	return wraparounds.Add(wraparounds.Lsh(wraparounds, 128), t.sum(group).Big())
}

// output returns the sum, which is zero for a group without values. For a sum that does not fit its precision, it
// returns the error of onOverflow, or null if onOverflow is nil.
func (t *decimalSum) output(onOverflow func(group int32) error) aggregates.Output {
	stored := func() (vector.Form, []byte) {
		v := t.x.Flat()
		if isNarrow(v) && !isNarrow(&vector.Vector{Type: t.typ}) {
			return vector.Narrow, v.Data
		}
		return vector.Flat, v.Data
	}
	emit := func(out *vector.Builder, groups []int32) error {
		if t.high.Values == nil && t.overflowed.Values == nil && t.typ.Layout() == vector.LayoutInt128 {
			aggregates.Gather(out.ResetNarrow(len(groups)), t.low.Values, groups)
			return nil
		}
		return setDecimals(out, groups, func(group int32) (vector.Int128, bool, error) {
			fits := t.fits(group)
			if !fits && onOverflow != nil {
				return vector.Int128{}, false, onOverflow(group)
			}
			return t.sum(group), fits, nil
		})
	}
	return aggregates.Output{Type: t.typ, Emit: emit, PassThrough: passAs(t.typ, stored, t.x)}
}

// setDecimals builds a vector with one decimal for each group, which is null if value reports that it is not valid.
// It tries the Narrow form first, and starts again in Flat form at the first value that exceeds 64 bits.
func setDecimals(
	out *vector.Builder, groups []int32, value func(group int32) (x vector.Int128, valid bool, err error),
) error {
	var narrow []int64
	var wide []vector.Int128
	if out.Type.Layout() == vector.LayoutInt128 {
		narrow = out.ResetNarrow(len(groups))
	} else {
		narrow = vector.Values[int64](out.Reset(len(groups)))
	}
	for i := 0; i < len(groups); i++ {
		switch x, valid, err := value(groups[i]); {
		case err != nil:
			return err
		case !valid:
			out.SetNull(i)
		case wide != nil:
			wide[i] = x
		case x.IsInt64():
			narrow[i] = int64(x.Lo)
		default:
			wide, i = vector.Values[vector.Int128](out.Reset(len(groups))), -1
		}
	}
	return nil
}

// outOfRange returns Spark's error for an unscaled value that does not fit the decimal type t.
func outOfRange(value *big.Int, scale int, t vector.Type) error {
	return &fault.Query{Condition: "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION", Parameters: map[string]string{
		"value":     new(big.Rat).SetFrac(value, bigPow10(scale)).FloatString(scale),
		"precision": strconv.Itoa(t.Precision), "scale": strconv.Itoa(t.Scale), "config": ansiSetting,
	}}
}

func bigPow10(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

package builtin

import (
	"math"

	"accel/expr/aggregates"
	"accel/fault"
	"accel/memory"
	"accel/substrait"
	"accel/vector"
	"accel/vector/simd"
)

// overflowPolicy says what a sum of integers does when an addition overflows.
type overflowPolicy uint8

const (
	wrapOnOverflow overflowPolicy = iota
	failOnOverflow
	// nullOnOverflow makes the sum null for good, as try_sum does. Merging a null sum has the same effect.
	nullOnOverflow
)

// overflowPolicyOf follows Spark's Add, in which intervals fail on overflow even outside ANSI mode.
func overflowPolicyOf(mode substrait.Mode, t vector.Type) overflowPolicy {
	switch {
	case mode == substrait.Try:
		return nullOnOverflow
	case mode == substrait.ANSI || isInterval(t):
		return failOnOverflow
	}
	return wrapOnOverflow
}

const ansiSetting = `"spark.sql.ansi.enabled"`

func arithmeticOverflow(message, alternative string) error {
	return &fault.Query{Condition: "ARITHMETIC_OVERFLOW", Parameters: map[string]string{
		"message": message, "config": ansiSetting,
		"alternative": " Use '" + alternative + "' to tolerate overflow and return NULL instead.",
	}}
}

// overflowFlags marks the groups whose sum has overflowed and is therefore null.
type overflowFlags struct{ *aggregates.FixedState[bool] }

// markNulls marks the groups that merge a null sum, which stands for an overflow in an earlier stage.
func (s overflowFlags) markNulls(x *aggregates.Argument, all, nonNull *aggregates.Selection) {
	if len(nonNull.Rows) < len(all.Rows) {
		for _, row := range all.Rows {
			if x.Vector.IsNull(int(row)) {
				s.Allocate()[all.GroupIDs()[row]] = true
			}
		}
	}
}

func (s overflowFlags) setNulls(out *vector.Builder, groups []int32) {
	if s.Values != nil {
		for i, group := range groups {
			if s.Values[group] {
				out.SetNull(i)
			}
		}
	}
}

// passAs returns an Output.PassThrough, the fast path that treats each row as a group of its own. It yields the values
// of x as type t. If t is not x's own type, the function data supplies the values in t's layout.
func passAs(
	t vector.Type, data func() (vector.Form, []byte), x *aggregates.Argument,
) func(*vector.Builder) *vector.Vector {
	v := &vector.Vector{Type: t}
	return func(*vector.Builder) *vector.Vector {
		if x.Type.Equal(t) {
			return x.Vector
		}
		v.Len = x.Vector.Len
		v.Form, v.Data = data()
		return v
	}
}

// integerSum adds up integers or intervals. It detects an overflow on exactly the row on which Spark does.
type integerSum struct {
	x          *aggregates.Argument
	rows       *aggregates.Selection
	onOverflow overflowPolicy
	// highest is the greatest sum that the result type can hold.
	highest    int64
	sums       *aggregates.FixedState[int64]
	overflowed overflowFlags
}

func newIntegerSum(b *aggregates.Binder, x *aggregates.Argument, onOverflow overflowPolicy) *integerSum {
	return aggregates.Share(b, func() *integerSum {
		t := &integerSum{
			x: x, rows: b.NonNull(x), onOverflow: onOverflow, highest: math.MaxInt64,
			sums:       aggregates.NewFixedState[int64](b, 1),
			overflowed: overflowFlags{aggregates.NewLazyFixedState[bool](b)},
		}
		if x.Type.Kind == vector.YearMonth {
			t.highest = math.MaxInt32
		}
		b.OnUpdate(func() error {
			if b.Merging && onOverflow == nullOnOverflow {
				t.overflowed.markNulls(x, b.AllRows(), t.rows)
			}
			return t.update()
		})
		return t
	}, "integer sum", x, onOverflow, b.Merging)
}

func (t *integerSum) update() error {
	values := t.x.Int64s()
	groups, few := t.rows.ByGroup()
	if !few {
		aggregates.Prefetch(t.sums.Values, t.rows)
		return t.addRows(values, t.rows.Rows)
	}
	for _, r := range groups {
		if t.onOverflow == wrapOnOverflow || t.cannotOverflow(values, r) {
			t.sums.Values[r.Group] += int64(simd.Sum(values, r.Sel).Lo)
		} else if err := t.addRows(values, r.Rows); err != nil {
			return err
		}
	}
	return nil
}

// cannotOverflow reports whether the sum stays in range after each of a group's rows, in whatever order they are
// added. The rows can then be added with SIMD, without checks.
func (t *integerSum) cannotOverflow(values []int64, r aggregates.GroupRows) bool {
	lowest, highest := int64(math.MinInt32), int64(math.MaxInt32)
	if t.x.Type.Layout().Width() == 8 || t.highest == math.MaxInt32 {
		lowest, highest = simd.Bounds(values, r.Sel)
	}
	step := max(-float64(lowest), float64(highest))
	return math.Abs(float64(t.sums.Values[r.Group]))+step*float64(len(r.Rows)) < 0.99*float64(t.highest)
}

func (t *integerSum) addRows(values []int64, rows []int32) error {
	sums, ids := t.sums.Values, t.rows.GroupIDs()
	if t.onOverflow == wrapOnOverflow {
		for _, row := range rows {
			sums[ids[row]] += values[row]
		}
		return nil
	}
	months := t.highest == math.MaxInt32
	for _, row := range rows {
		at, value := &sums[ids[row]], values[row]
		sum := *at + value
		if (sum^*at)&(sum^value) < 0 || months && sum != int64(int32(sum)) {
			if t.onOverflow == failOnOverflow {
				return t.overflowError()
			}
			t.overflowed.Allocate()[ids[row]] = true
		}
		*at = sum
	}
	return nil
}

func (t *integerSum) overflowError() error {
	if isInterval(t.x.Type) {
		return &fault.Query{
			Condition:  "INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION",
			Parameters: map[string]string{"functionName": "`try_add`"},
		}
	}
	return arithmeticOverflow("long overflow", "try_add")
}

// output returns the sum. It is zero for a group without values, and null for one that has overflowed.
func (t *integerSum) output() aggregates.Output {
	typ := vector.Int64.Type()
	if isInterval(t.x.Type) {
		typ = t.x.Type
	}
	widened := func() (vector.Form, []byte) { return vector.Flat, memory.Cast[byte](t.x.Int64s()) }
	emit := func(out *vector.Builder, groups []int32) error {
		if typ.Kind == vector.YearMonth {
			aggregates.SetIntegers(out, groups, t.sums.At)
		} else {
			aggregates.Gather(vector.Values[int64](out.Reset(len(groups))), t.sums.Values, groups)
		}
		t.overflowed.setNulls(out, groups)
		return nil
	}
	return aggregates.Output{Type: typ, Emit: emit, PassThrough: passAs(typ, widened, t.x)}
}

// floatSum adds up numbers as doubles. It adds in Spark's order even where SIMD would be faster, because when large
// values cancel out, another order can change the result by any amount.
type floatSum struct {
	x    *aggregates.Argument
	sums *aggregates.FixedState[float64]
}

func newFloatSum(b *aggregates.Binder, x *aggregates.Argument) *floatSum {
	return aggregates.Share(b, func() *floatSum {
		t, f := &floatSum{x, aggregates.NewFixedState[float64](b, 1)}, b.NonNull(x)
		b.OnUpdate(func() error { t.update(f); return nil })
		return t
	}, "float sum", x)
}

func (t *floatSum) update(f *aggregates.Selection) {
	values, sums, ids := t.x.Float64s(), t.sums.Values, f.GroupIDs()
	if groups, few := f.ByGroup(); few {
		for _, r := range groups {
			sum := sums[r.Group]
			for _, row := range r.Rows {
				sum += values[row]
			}
			sums[r.Group] = sum
		}
		return
	}
	aggregates.Prefetch(sums, f)
	for _, row := range f.Rows {
		sums[ids[row]] += values[row]
	}
}

// output returns the sum, which is zero for a group without values. When a partial aggregate skips grouping
// (Output.PassThrough), a row's -0.0 stays -0.0, whereas Spark's 0.0 + -0.0 is 0.0. That is harmless, since the next
// stage adds it to 0.0.
func (t *floatSum) output() aggregates.Output {
	typ := vector.Float64.Type()
	widened := func() (vector.Form, []byte) { return vector.Flat, memory.Cast[byte](t.x.Float64s()) }
	emit := func(out *vector.Builder, groups []int32) error {
		aggregates.Gather(vector.Values[float64](out.Reset(len(groups))), t.sums.Values, groups)
		return nil
	}
	return aggregates.Output{Type: typ, Emit: emit, PassThrough: passAs(typ, widened, t.x)}
}

package scan

import (
	"math"
	"reflect"
	"slices"
	"strings"

	"accel/operators/op"
	"accel/parquet"
	"accel/substrait"
	"accel/vector"
)

// ColumnStats returns the statistics of a column, by its index, over some set of rows: a file, a row group or a page.
type ColumnStats func(column int) parquet.Stats

// StatsTest reports whether rows that have the given statistics may pass a filter. False means that none of
// them can, so that they may be skipped.
type StatsTest func(ColumnStats) bool

// condition is a predicate that every row wanted from the scan satisfies, in a form that can be checked
// against Parquet's metadata. It comes from one conjunct of the filter, or from a runtime filter.
type condition struct {
	columns  []int
	mayMatch StatsTest
	// candidates returns the only values that the condition's column may have, such as 1 and 2 for `a IN (1,
	// 2)`. They are looked up in dictionaries and Bloom filters. It returns nil if there is no such list.
	candidates func() []any
	// zeros has an entry for each floating-point zero in the condition: true for -0.0 and false for 0.0.
	zeros []bool
	// cause names the metric that counts what is skipped when statistics show that no row satisfies the condition. It
	// is the end of that metric's name, as in row_groups_skipped_by_<cause>.
	cause string
}

// byRuntimeFilters ends the names of the metrics that count the data skipped by a runtime filter, a condition that a
// join or a top-k sort has pushed into the scan. Spark's own reader has no such conditions.
const byRuntimeFilters = "join_filters"

// conditionsOf splits the expressions at their ANDs, and returns a condition for each distinct conjunct that
// statistics can rule out.
func conditionsOf(exprs ...substrait.Expr) (conditions []condition) {
	seen := map[string]bool{}
	for _, e := range exprs {
		for _, conjunct := range substrait.Conjuncts(e) {
			mayMatch, text := NewStatsTest(conjunct), conjunct.String()
			if mayMatch == nil || seen[text] {
				continue
			}
			seen[text] = true
			columns := columnsOf(conjunct)
			var values []any
			if len(columns) == 1 {
				values = candidatesOf(conjunct)
			}
			conditions = append(conditions, condition{
				columns: columns, mayMatch: mayMatch, candidates: func() []any { return values }, cause: "statistics",
				zeros: zerosOf(conjunct),
			})
		}
	}
	return conditions
}

func zerosOf(e substrait.Expr) (negative []bool) {
	add := func(value any) {
		if value == float32(0) || value == float64(0) {
			negative = append(negative, math.Signbit(reflect.ValueOf(value).Float()))
		}
	}
	substrait.Walk(e, func(e substrait.Expr) {
		switch e := e.(type) {
		case *substrait.Literal:
			add(e.Value)
		case *substrait.Set:
			for _, value := range e.Values {
				add(value)
			}
		}
	})
	return negative
}

// runtimeCondition returns a condition that prunes by the lowest and highest key that a runtime filter accepts. The
// condition asks the filter for those bounds on each check, since they may tighten. wantsNull says whether the filter
// keeps null keys.
func runtimeCondition(column int, filter op.KeyFilter, wantsNull bool) condition {
	return condition{
		columns: []int{column}, cause: byRuntimeFilters,
		mayMatch: func(stats ColumnStats) bool {
			lowest, highest := filter.Bounds()
			wanted := interval{lowest: lowest, highest: highest}
			return wantsNull && !stats(column).NoNulls || wanted.overlaps(stats(column))
		},
		candidates: func() []any {
			lowest, highest := filter.Bounds()
			if !wantsNull && lowest != nil && highest != nil && parquet.Compare(lowest, highest) == 0 {
				return []any{lowest}
			}
			return nil
		},
	}
}

// interval is a range of non-null values. A nil end is unbounded, and an open end is excluded from the range.
type interval struct {
	lowest, highest   any
	openLow, openHigh bool
}

// overlaps reports whether rows with the given statistics may have a value in the interval.
func (v interval) overlaps(stats parquet.Stats) bool {
	if stats.OnlyNulls || stats.Min == nil {
		return !stats.OnlyNulls
	}
	switch stats.Min.(type) {
	case float32, float64:
		if v.highest == nil || parquet.IsNaN(v.highest) {
			// Spark treats NaN as the greatest value, but Parquet's statistics ignore NaN, so there may be one.
			return true
		}
	}
	return (v.lowest == nil || parquet.Compare(stats.Max, v.lowest) >= vector.Bit(v.openLow)) &&
		(v.highest == nil || parquet.Compare(v.highest, stats.Min) >= vector.Bit(v.openHigh))
}

// NewStatsTest returns the test by which a scan prunes row groups and pages for a filter. It returns nil if
// statistics can never rule the filter out, as for `a + b > 0`.
//
// A comparison is understood only if it is between a column and literals of that column's type.
func NewStatsTest(e substrait.Expr) StatsTest {
	if field, ok := e.(*substrait.Field); ok {
		return within(field, interval{lowest: true})
	}
	call, ok := e.(*substrait.Call)
	if !ok || len(call.Args) == 0 {
		return nil
	}
	if call.Name == "and" || call.Name == "or" {
		return combine(call)
	}
	if call.Name == "not" {
		return negation(call.Args[0])
	}
	field, values, swapped := operandsOf(call)
	switch {
	case field == nil:
		return nil
	case call.Name == "isnull":
		return func(stats ColumnStats) bool { return !stats(field.Index).NoNulls }
	case call.Name == "isnotnull":
		return within(field, interval{})
	case len(values) == 0:
		return nil
	}
	switch value := values[0]; call.Name {
	case "equal", "equal_null_safe", substrait.In:
		return among(field, values)
	case "less", "less_or_equal", "greater", "greater_or_equal":
		open := !strings.HasSuffix(call.Name, "equal")
		if strings.HasPrefix(call.Name, "less") != swapped {
			return within(field, interval{highest: value, openHigh: open})
		}
		return within(field, interval{lowest: value, openLow: open})
	case "startswith":
		if prefix, ok := value.(string); ok && !swapped {
			return within(field, startingWith(prefix))
		}
	}
	return nil
}

// operandsOf splits a call such as `a < 5` or `a IN (1, 2)` into its column and its literals. field is nil
// unless all the literals have the column's type and none is null. values is sorted, and must not be
// modified. swapped reports that the column is the second argument, as in `5 > a`.
func operandsOf(call *substrait.Call) (field *substrait.Field, values []any, swapped bool) {
	args := call.Args
	if _, swapped = args[0].(*substrait.Literal); swapped && len(args) == 2 {
		args = []substrait.Expr{args[1], args[0]}
	}
	field, ok := args[0].(*substrait.Field)
	if !ok {
		return nil, nil, false
	}
	if set, ok := args[len(args)-1].(*substrait.Set); ok {
		return field, set.Values, false
	}
	for _, arg := range args[1:] {
		literal, ok := arg.(*substrait.Literal)
		if !ok || literal.Value == nil || !literal.Typ.Equal(field.Typ) || field.Typ.Nested() {
			return nil, nil, false
		}
		values = append(values, literal.Value)
	}
	slices.SortFunc(values, parquet.Compare)
	return field, values, swapped
}

// negation returns the test for NOT e, where e is a boolean column, an equality or an IN. It is otherwise nil.
func negation(e substrait.Expr) StatsTest {
	if field, ok := e.(*substrait.Field); ok {
		return within(field, interval{highest: false})
	}
	call, ok := e.(*substrait.Call)
	if !ok || len(call.Args) == 0 || call.Name != "equal" && call.Name != substrait.In {
		return nil
	}
	field, values, _ := operandsOf(call)
	if field == nil || field.Typ.Kind == vector.Float32 || field.Typ.Kind == vector.Float64 {
		return nil // Statistics ignore NaN, so even rows with min = max may include a NaN, which differs from both.
	}
	return func(of ColumnStats) bool {
		stats := of(field.Index)
		if stats.Min == nil || stats.Min != stats.Max {
			return !stats.OnlyNulls
		}
		_, listed := slices.BinarySearchFunc(values, stats.Min, parquet.Compare)
		return !listed
	}
}

// combine returns the StatsTest for an AND or an OR. An AND ignores the arguments that statistics cannot rule out. An
// OR with such an argument can never be ruled out, so the result is nil.
func combine(call *substrait.Call) StatsTest {
	var tests []StatsTest
	either := call.Name == "or"
	for _, arg := range call.Args {
		if t := NewStatsTest(arg); t != nil {
			tests = append(tests, t)
		} else if either {
			return nil
		}
	}
	if tests == nil {
		return nil
	}
	return func(stats ColumnStats) bool {
		return slices.ContainsFunc(tests, func(t StatsTest) bool { return t(stats) == either }) == either
	}
}

func within(field *substrait.Field, v interval) StatsTest {
	return func(stats ColumnStats) bool { return v.overlaps(stats(field.Index)) }
}

// among returns the test that a column equals one of the values, which are sorted.
func among(field *substrait.Field, values []any) StatsTest {
	return func(of ColumnStats) bool {
		stats := of(field.Index)
		if stats.Min == nil || parquet.IsNaN(values[len(values)-1]) {
			return !stats.OnlyNulls
		}
		i, _ := slices.BinarySearchFunc(values, stats.Min, parquet.Compare)
		return i < len(values) && parquet.Compare(values[i], stats.Max) <= 0
	}
}

// startingWith returns the interval of the strings that have a prefix: "ab" gives ["ab", "ac").
func startingWith(prefix string) interval {
	end := []byte(prefix)
	for len(end) > 0 && end[len(end)-1] == 0xff {
		end = end[:len(end)-1]
	}
	if len(end) == 0 {
		return interval{lowest: prefix}
	}
	end[len(end)-1]++
	return interval{lowest: prefix, highest: string(end), openHigh: true}
}

// candidatesOf returns the only values that satisfy an expression on one column, such as 1 and 2 for `a = 1
// OR a = 2`. It returns nil if the expression gives no such list.
func candidatesOf(e substrait.Expr) (values []any) {
	call, ok := e.(*substrait.Call)
	if !ok || len(call.Args) == 0 {
		return nil
	}
	switch call.Name {
	case "equal", "equal_null_safe", substrait.In:
		_, values, _ = operandsOf(call)
	case "or":
		for _, arg := range call.Args {
			more := candidatesOf(arg)
			if more == nil {
				return nil
			}
			values = append(values, more...)
		}
	}
	return values
}

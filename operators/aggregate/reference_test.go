package aggregate_test

import (
	"cmp"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strings"

	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

func call(name string, result vector.Type, args ...substrait.Expr) substrait.Call {
	return substrait.Call{Name: name, Typ: result, Args: args}
}

func literal(value any, t vector.Type) substrait.Expr {
	return &substrait.Literal{Value: value, Typ: t}
}

func withoutNulls(rows [][]any) [][]any {
	return slices.DeleteFunc(slices.Clone(rows), func(row []any) bool {
		return slices.ContainsFunc(row, func(value any) bool { return value == nil })
	})
}

// overValues applies naive to the non-null values of the first argument, and gives null if there are none.
func overValues(naive func(values []any) any) func([][]any) any {
	return func(rows [][]any) any {
		if rows = withoutNulls(rows); len(rows) == 0 {
			return nil
		}
		return naive(vectortest.Column(rows, 0))
	}
}

func bigOf(value any) *big.Int {
	if wide, ok := value.(vector.Int128); ok {
		return wide.Big()
	}
	return big.NewInt(reflect.ValueOf(value).Int())
}

func floatOf(value any) float64 {
	return reflect.ValueOf(value).Convert(reflect.TypeFor[float64]()).Float()
}

func exactSum(values []any) *big.Int {
	sum := new(big.Int)
	for _, value := range values {
		sum.Add(sum, bigOf(value))
	}
	return sum
}

func floatSum(values []any) (sum float64) {
	for _, value := range values {
		sum += floatOf(value)
	}
	return sum
}

func boxDecimal(x *big.Int, t vector.Type) any {
	wide, ok := vector.Int128FromBig(x)
	switch {
	case !ok || !wide.Fits(t.Precision):
		return nil
	case t.Layout() == vector.LayoutInt64:
		return x.Int64()
	}
	return wide
}

func widened(t vector.Type, digits, scale int) vector.Type {
	return vector.DecimalOf(min(t.Precision+digits, 38), t.Scale+scale)
}

func sumOf(x substrait.Expr) measure {
	result, naive := long, func(values []any) any {
		wide, _ := vector.Int128FromBig(exactSum(values))
		return int64(wide.Lo)
	}
	var isEmpty []vector.Type
	switch t := x.Type(); t.Kind {
	case vector.Decimal:
		result, isEmpty = widened(t, 10, 0), []vector.Type{boolean}
		naive = func(values []any) any { return boxDecimal(exactSum(values), result) }
	case vector.Float32, vector.Float64:
		result, naive = double, func(values []any) any { return floatSum(values) }
	}
	buffer := append([]vector.Type{result}, isEmpty...)
	return measure{Call: call("sum", result, x), buffer: buffer, naive: overValues(naive)}
}

func avgOf(x substrait.Expr) measure {
	result, sum := double, double
	naive := func(values []any) any { return floatSum(values) / float64(len(values)) }
	if t := x.Type(); t.Kind == vector.Decimal {
		result, sum = widened(t, 4, 4), widened(t, 10, 0)
		naive = func(values []any) any {
			mean := new(big.Rat).SetFrac(exactSum(values), big.NewInt(int64(len(values))))
			rounded, _ := new(big.Int).SetString(mean.Mul(mean, big.NewRat(10000, 1)).FloatString(0), 10)
			return boxDecimal(rounded, result)
		}
	}
	return measure{Call: call("avg", result, x), buffer: []vector.Type{sum, long}, naive: overValues(naive)}
}

func countOf(args ...substrait.Expr) measure {
	return measure{Call: call("count", long, args...), buffer: []vector.Type{long},
		naive: func(rows [][]any) any { return int64(len(withoutNulls(rows))) }}
}

// compare is Spark's ordering of boxed values.
func compare(x, y any) int {
	if x == nil || y == nil {
		return vector.Bit(x != nil) - vector.Bit(y != nil)
	}
	switch x := x.(type) {
	case bool:
		return vector.Bit(x) - vector.Bit(y.(bool))
	case string:
		return cmp.Compare(x, y.(string))
	case []any:
		return slices.CompareFunc(x, y.([]any), compare)
	case float32, float64:
		return cmp.Compare(-floatOf(y), -floatOf(x))
	}
	return bigOf(x).Cmp(bigOf(y))
}

func extremeOf(name string, sign int, x substrait.Expr) measure {
	return measure{Call: call(name, x.Type(), x), buffer: []vector.Type{x.Type()},
		naive: overValues(func(values []any) any {
			return slices.MaxFunc(values, func(x, y any) int { return sign * compare(x, y) })
		})}
}

func extremeBy(name string, sign int, x, by substrait.Expr) measure {
	return measure{Call: call(name, x.Type(), x, by), buffer: []vector.Type{x.Type(), by.Type()},
		naive: func(rows [][]any) any {
			best := []any{nil, nil}
			for _, row := range rows {
				if row[1] != nil && (best[1] == nil || sign*compare(row[1], best[1]) >= 0) {
					best = row
				}
			}
			return best[0]
		}}
}

func endOf(name string, ignoreNulls bool, x substrait.Expr) measure {
	m := measure{Call: call(name, x.Type(), x), buffer: []vector.Type{x.Type(), boolean},
		naive: func(rows [][]any) any {
			if ignoreNulls {
				rows = withoutNulls(rows)
			}
			if len(rows) == 0 {
				return nil
			}
			return rows[(len(rows)-1)*vector.Bit(name == "last")][0]
		}}
	if ignoreNulls {
		m.Options = map[string]string{"ignore_nulls": "true"}
	}
	return m
}

func bitsOf(name string, fold func(z, x, y *big.Int) *big.Int, x substrait.Expr) measure {
	return measure{Call: call(name, x.Type(), x), buffer: []vector.Type{x.Type()},
		naive: overValues(func(values []any) any {
			bits := bigOf(values[0])
			for _, value := range values[1:] {
				fold(bits, bits, bigOf(value))
			}
			return reflect.ValueOf(bits.Int64()).Convert(reflect.TypeOf(values[0])).Interface()
		})}
}

func collectOf(name string, x substrait.Expr) measure {
	distinct := name == "collect_set"
	return measure{Call: call(name, vector.ListOf(x.Type()), x), buffer: []vector.Type{binary}, unordered: distinct,
		naive: func(rows [][]any) any {
			values := []any{}
			for _, row := range withoutNulls(rows) {
				isSame := func(value any) bool { return reflect.DeepEqual(value, row[0]) }
				if !distinct || !slices.ContainsFunc(values, isSame) {
					values = append(values, row[0])
				}
			}
			return values
		}}
}

// listAggOf joins values with commas: in input order, or in descending order of a key if one is given.
func listAggOf(x substrait.Expr, key ...substrait.Expr) measure {
	c := call("listagg", x.Type(), append([]substrait.Expr{x, literal(",", x.Type())}, key...)...)
	if len(key) > 0 {
		c.Options = map[string]string{"order_by": "DESC NULLS LAST", "saves_keys": "true"}
	}
	return measure{Call: c, buffer: []vector.Type{binary}, naive: func(rows [][]any) any {
		slices.SortStableFunc(rows, func(p, q []any) int { return compare(q[2:], p[2:]) })
		var values []string
		for _, row := range rows {
			if row[0] != nil {
				values = append(values, row[0].(string))
			}
		}
		if values == nil {
			return nil
		}
		return strings.Join(values, ",")
	}}
}

// leastModeOf is mode(x, true), which chooses the least of the most frequent values.
func leastModeOf(x substrait.Expr) measure {
	c := call("mode", x.Type(), x)
	c.Options = map[string]string{"reverse_opt": "true"}
	return measure{Call: c, buffer: []vector.Type{binary}, naive: overValues(func(values []any) any {
		counts := map[any]int{}
		for _, value := range values {
			counts[value]++
		}
		return slices.MaxFunc(values, func(p, q any) int { return cmp.Or(counts[p]-counts[q], compare(q, p)) })
	})}
}

func percentileOf(x substrait.Expr, percentage float64) measure {
	c := call("percentile", double, x, literal(percentage, double), literal(int64(1), long))
	return measure{Call: c, buffer: []vector.Type{binary}, naive: overValues(func(values []any) any {
		slices.SortFunc(values, compare)
		at := func(i float64) float64 {
			value, _ := new(big.Rat).SetFrac(bigOf(values[int(i)]), vector.Pow10[x.Type().Scale].Big()).Float64()
			return value
		}
		whole, part := math.Modf(percentage * float64(len(values)-1))
		if part == 0 {
			return at(whole)
		}
		return (1-part)*at(whole) + part*at(whole+1)
	})}
}

// packed makes a percentile use the buffer of the plugin's PackedPercentile.
func packed(percentile measure) measure {
	percentile.Options = map[string]string{"packed": "true"}
	return percentile
}

// approxOf is valid only for groups so small that approx_percentile is exact.
func approxOf(x substrait.Expr, percentages ...any) measure {
	c := call("approx_percentile", vector.ListOf(x.Type()), x, literal(percentages, vector.ListOf(double)),
		literal(int32(10000), integer))
	return measure{Call: c, buffer: []vector.Type{binary}, naive: overValues(func(values []any) any {
		slices.SortFunc(values, compare)
		var results []any
		for _, percentage := range percentages {
			results = append(results, values[max(int(math.Ceil(percentage.(float64)*float64(len(values))))-1, 0)])
		}
		return results
	})}
}

func pivotOf(pivot, x substrait.Expr, cells ...any) measure {
	m := measure{Call: call("pivot_first", vector.ListOf(x.Type()), pivot, x), naive: func(rows [][]any) any {
		values := make([]any, len(cells))
		for _, row := range rows {
			if i := slices.Index(cells, row[0]); i >= 0 && row[1] != nil {
				values[i] = row[1]
			}
		}
		return values
	}}
	for _, cell := range cells {
		m.Args, m.buffer = append(m.Args, literal(cell, pivot.Type())), append(m.buffer, x.Type())
	}
	return m
}

// statisticsOf computes each statistic from its textbook definition, in two passes over the rows.
func statisticsOf(x, y substrait.Expr) []measure {
	type comoment func(xPower, yPower float64) float64
	statistic := func(name string, width int, formula func(float64, comoment) float64, args ...substrait.Expr) measure {
		return measure{Call: call(name, double, args...), buffer: slices.Repeat([]vector.Type{double}, width),
			naive: func(rows [][]any) any {
				rows = withoutNulls(rows)
				xs, ys, n := vectortest.Column(rows, 0), vectortest.Column(rows, len(args)-1), float64(len(rows))
				xMean, yMean := floatSum(xs)/n, floatSum(ys)/n
				result := formula(n, func(xPower, yPower float64) (sum float64) {
					for i := range xs {
						sum += math.Pow(floatOf(xs[i])-xMean, xPower) * math.Pow(floatOf(ys[i])-yMean, yPower)
					}
					return sum
				})
				if n == 0 || math.IsNaN(result) {
					return nil
				}
				return result
			}}
	}
	return []measure{
		statistic("var_pop", 3, func(n float64, m comoment) float64 { return m(2, 0) / n }, x),
		statistic("var_samp", 3, func(n float64, m comoment) float64 { return m(2, 0) / (n - 1) }, x),
		statistic("stddev_pop", 3, func(n float64, m comoment) float64 { return math.Sqrt(m(2, 0) / n) }, x),
		statistic("stddev_samp", 3, func(n float64, m comoment) float64 { return math.Sqrt(m(2, 0) / (n - 1)) }, y),
		statistic("regr_replacement", 3, func(_ float64, m comoment) float64 { return m(2, 0) }, y),
		statistic("skewness", 4, func(n float64, m comoment) float64 {
			return m(3, 0) / n / math.Pow(m(2, 0)/n, 1.5)
		}, x),
		statistic("kurtosis", 5, func(n float64, m comoment) float64 {
			return m(4, 0)/n/math.Pow(m(2, 0)/n, 2) - 3
		}, x),
		statistic("covar_pop", 4, func(n float64, m comoment) float64 { return m(1, 1) / n }, x, y),
		statistic("covar_samp", 4, func(n float64, m comoment) float64 { return m(1, 1) / (n - 1) }, x, y),
		statistic("corr", 6, func(_ float64, m comoment) float64 { return m(1, 1) / math.Sqrt(m(2, 0)*m(0, 2)) }, x, y),
	}
}

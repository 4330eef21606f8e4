package builtin

import (
	"math"
	"strings"

	"accel/expr/aggregates"
	"accel/fault"
	"accel/substrait"
	"accel/vector"
)

// The formulas here, in covariance.go and in regression.go do Spark's operations in Spark's order. Each product is
// wrapped in float64() before it is added. That stops Go from fusing the two into one instruction, which would round
// differently from Java.

const statisticOptions = "mode null_on_divide_by_zero merge"

// statistic is a function whose buffer is width doubles, of which the first is the number of rows.
type statistic struct {
	arguments, width int
	// evaluatesAll says that Spark evaluates an argument even where an earlier one is null.
	evaluatesAll bool
	// update adds one row's arguments to a group's state, and merge adds another buffer to it.
	update func(state []float64, x, y float64)
	merge  func(state, in []float64)
	// result computes the result. It is called only for a group that has rows.
	result func(state []float64, d *division) float64
}

func (s statistic) register(name, summary, options string) {
	arguments := "double" + strings.Repeat(", double", s.arguments-1)
	aggregates.Register(aggregates.Function{
		Name: name, Arguments: arguments, Summary: summary, Options: options, Bind: s.bind,
	})
}

func init() {
	const n, m2, m3, m4 = 0, 2, 3, 4
	moment := func(name, summary string, order int, result func(s []float64, d *division) float64) {
		s := statistic{arguments: 1, width: order + 1, update: updateMoments, merge: mergeMoments, result: result}
		s.register(name, summary, statisticOptions)
	}
	moment("var_pop", "The population variance.", 2, func(s []float64, _ *division) float64 { return s[m2] / s[n] })
	moment("var_samp", "The sample variance.", 2, func(s []float64, d *division) float64 {
		return d.unless(s[n] == 1, s[m2], s[n]-1)
	})
	moment("stddev_pop", "The population standard deviation.", 2, func(s []float64, _ *division) float64 {
		return math.Sqrt(s[m2] / s[n])
	})
	moment("stddev_samp", "The sample standard deviation.", 2, func(s []float64, d *division) float64 {
		return math.Sqrt(d.unless(s[n] == 1, s[m2], s[n]-1))
	})
	moment("regr_replacement", "The sum of squared deviations, for regr_sxx and regr_syy.", 2,
		func(s []float64, _ *division) float64 { return s[m2] })
	moment("skewness", "The population skewness.", 3, func(s []float64, d *division) float64 {
		return d.unless(s[m2] == 0, math.Sqrt(s[n])*s[m3], math.Sqrt(s[m2]*s[m2]*s[m2]))
	})
	moment("kurtosis", "The population excess kurtosis.", 4, func(s []float64, d *division) float64 {
		return d.unless(s[m2] == 0, s[n]*s[m4], s[m2]*s[m2]) - 3
	})
}

// updateMoments follows Spark's CentralMomentAgg. The state is n, avg and m2, followed by m3 for skewness, and by
// m3 and m4 for kurtosis.
func updateMoments(s []float64, x, _ float64) {
	n, avg, m2 := s[0]+1, s[1], s[2]
	delta := x - avg
	deltaN := delta / n
	s[0], s[1], s[2] = n, avg+deltaN, m2+float64(delta*(delta-deltaN))
	if len(s) == 3 {
		return
	}
	delta2, deltaN2 := float64(delta*delta), float64(deltaN*deltaN)
	s[3] = s[3] - float64(3*deltaN*s[2]) + float64(delta*(delta2-deltaN2))
	if len(s) > 4 {
		s[4] = s[4] - float64(4*deltaN*s[3]) - float64(6*deltaN2*s[2]) +
			float64(delta*(float64(delta*delta2)-float64(deltaN*deltaN2)))
	}
}

func mergeMoments(s, t []float64) {
	n1, n2, delta := s[0], t[0], t[1]-s[1]
	deltaN := perRow(delta, n1+n2)
	if len(s) > 4 {
		s[4] = s[4] + t[4] +
			float64(deltaN*deltaN*deltaN*delta*n1*n2*(float64(n1*n1)-float64(n1*n2)+float64(n2*n2))) +
			float64(6*deltaN*deltaN*(float64(n1*n1*t[2])+float64(n2*n2*s[2]))) +
			float64(4*deltaN*(float64(n1*t[3])-float64(n2*s[3])))
	}
	if len(s) > 3 {
		s[3] = s[3] + t[3] + float64(deltaN*deltaN*delta*n1*n2*(n1-n2)) +
			float64(3*deltaN*(float64(n1*t[2])-float64(n2*s[2])))
	}
	s[2] = s[2] + t[2] + float64(delta*deltaN*n1*n2)
	s[1] += float64(deltaN * n2)
	s[0] += n2
}

func perRow(delta, n float64) float64 {
	if n == 0 {
		return 0
	}
	return delta / n
}

// division records why a result is not an ordinary number: the statistic is undefined, or it divides by zero.
type division struct {
	undefined, byZero bool
	// constant says that corr divides by zero because one of its columns has a single value.
	constant bool
}

// unless returns x / y, or NaN if undefined is set. Spark tests for such cases, such as the sample variance of one
// row, before it divides, so they are not errors in ANSI mode.
func (d *division) unless(undefined bool, x, y float64) float64 {
	if undefined {
		d.undefined = true
		return math.NaN()
	}
	d.byZero = y == 0
	return x / y
}

func (s statistic) bind(b *aggregates.Binder) (aggregates.Outputs, error) {
	if !b.HasArgumentCount(s.arguments, s.width) || !b.AllOfKind(vector.Float64) {
		return b.Unsupported()
	}
	if !s.evaluatesAll {
		b.SkipArgumentsAfterNull()
	}
	state := s.accumulate(b)
	var bound aggregates.Outputs
	for i := range s.width {
		field := func(group int32) (float64, bool, error) { return state.Group(group)[i], true, nil }
		bound.Buffer = append(bound.Buffer, aggregates.Float64Output(field))
	}
	undefinedIsNaN := b.Options["null_on_divide_by_zero"] == "false"
	constantIsNull := b.Options["constant"] == "null" // As in Spark 4.3.
	var d division
	bound.Result = aggregates.Float64Output(func(group int32) (float64, bool, error) {
		if state.Group(group)[0] == 0 {
			return 0, false, nil
		}
		d = division{}
		x := s.result(state.Group(group), &d)
		if d.constant && constantIsNull {
			return 0, false, nil
		}
		if d.byZero && b.Mode == substrait.ANSI {
			parameters := map[string]string{"config": ansiSetting}
			return 0, false, &fault.Query{Condition: "DIVIDE_BY_ZERO", Parameters: parameters}
		}
		return x, !d.byZero && (!d.undefined || undefinedIsNaN), nil
	})
	return bound, nil
}

func (s statistic) accumulate(b *aggregates.Binder) *aggregates.FixedState[float64] {
	args := b.Arguments()
	return aggregates.Share(b, func() *aggregates.FixedState[float64] {
		f, state := b.NonNull(args...), aggregates.NewFixedState[float64](b, s.width)
		if b.Merging {
			b.OnUpdate(s.merging(f, args, state, b.Options["merge"] == "skip_empty"))
			return state
		}
		b.OnUpdate(func() error {
			x, y, groups := args[0].Float64s(), args[len(args)-1].Float64s(), f.GroupIDs()
			states, width, update := state.Values, s.width, s.update
			for _, row := range f.Rows {
				update(states[int(groups[row])*width:][:width], x[row], y[row])
			}
			return nil
		})
		return state
	}, "statistic", args, s.arguments, s.width, b.Options["merge"])
}

// merging returns the update step that merges buffers, whose columns are args.
func (s statistic) merging(
	f *aggregates.Selection, args []*aggregates.Argument, state *aggregates.FixedState[float64], skipsEmpty bool,
) func() error {
	merge, columns, in := s.merge, make([][]float64, len(args)), make([]float64, len(args))
	if skipsEmpty {
		merge = s.mergeUnlessEmpty
	}
	return func() error {
		for i, x := range args {
			columns[i] = x.Float64s()
		}
		for _, row := range f.Rows {
			for i, values := range columns {
				in[i] = values[row]
			}
			merge(state.Group(f.GroupIDs()[row]), in)
		}
		return nil
	}
}

// mergeUnlessEmpty merges as Spark 4.3 does. If either buffer has no rows, the averages are those of the other, and no
// difference between them is computed, since its square could overflow.
func (s statistic) mergeUnlessEmpty(state, in []float64) {
	switch {
	case state[0] == 0:
		copy(state, in)
	case in[0] != 0:
		s.merge(state, in)
	}
}

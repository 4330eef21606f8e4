package builtin

import "math"

// These follow Spark's linearRegression.scala.
func init() {
	const xAvg, yAvg, ck, xMk, yMk, m2 = 1, 2, 3, 4, 5, 6
	register := func(name, summary string, s statistic) { s.register(name, summary, statisticOptions) }
	register("regr_sxy", "The sum of the products of the deviations.",
		comoments(4, func(s []float64, _ *division) float64 { return s[ck] }))
	register("regr_r2", "The coefficient of determination.", comoments(6, func(s []float64, d *division) float64 {
		if s[xMk] == 0 && s[yMk] != 0 {
			return 1
		}
		corr := d.unless(s[yMk] == 0, s[ck], math.Sqrt(s[xMk]*s[yMk]))
		return corr * corr
	}))

	// The state of a line is that of covar_pop(x, y), followed by that of var_pop(x). The arguments are y and x.
	line := func(result func(s []float64, d *division) float64) statistic {
		return statistic{
			arguments: 2, width: 7, evaluatesAll: true, result: result,
			update: func(s []float64, y, x float64) {
				updateComoments(s[:4], x, y)
				updateMoments(s[4:], x, x)
			},
			merge: func(s, t []float64) {
				mergeComoments(s[:4], t)
				mergeMoments(s[4:], t[4:])
			},
		}
	}
	register("regr_slope", "The slope of the least-squares line.",
		line(func(s []float64, d *division) float64 { return d.unless(s[m2] == 0, s[ck], s[m2]) }))
	register("regr_intercept", "The intercept of the least-squares line.",
		line(func(s []float64, d *division) float64 {
			return s[yAvg] - float64(d.unless(s[m2] == 0, s[ck], s[m2])*s[xAvg])
		}))
}

package builtin

import "math"

func comoments(width int, result func(s []float64, d *division) float64) statistic {
	return statistic{arguments: 2, width: width, update: updateComoments, merge: mergeComoments, result: result}
}

func init() {
	const n, ck, xMk, yMk = 0, 3, 4, 5
	comoment := func(name, summary string, width int, result func(s []float64, d *division) float64) {
		comoments(width, result).register(name, summary, statisticOptions+" constant")
	}
	comoment("covar_pop", "The population covariance.", 4, func(s []float64, _ *division) float64 {
		return s[ck] / s[n]
	})
	comoment("covar_samp", "The sample covariance.", 4, func(s []float64, d *division) float64 {
		return d.unless(s[n] == 1, s[ck], s[n]-1)
	})
	comoment("corr", "Pearson's correlation coefficient.", 6, func(s []float64, d *division) float64 {
		d.constant = s[n] > 1 && (s[xMk] == 0 || s[yMk] == 0)
		return d.unless(s[n] == 1, s[ck], math.Sqrt(s[xMk]*s[yMk]))
	})
}

// updateComoments follows Spark's Covariance and PearsonCorrelation. The state is n, xAvg, yAvg and ck, followed by
// xMk and yMk for corr.
func updateComoments(s []float64, x, y float64) {
	n, dx, dy := s[0]+1, x-s[1], y-s[2]
	xAvg, yAvg := s[1]+dx/n, s[2]+dy/n
	s[0], s[1], s[2], s[3] = n, xAvg, yAvg, s[3]+float64(dx*(y-yAvg))
	if len(s) > 5 {
		s[4] += float64(dx * (x - xAvg))
		s[5] += float64(dy * (y - yAvg))
	}
}

func mergeComoments(s, t []float64) {
	n1, n2 := s[0], t[0]
	dx, dy := t[1]-s[1], t[2]-s[2]
	dxN, dyN := perRow(dx, n1+n2), perRow(dy, n1+n2)
	s[0] += n2
	s[1] += float64(dxN * n2)
	s[2] += float64(dyN * n2)
	s[3] = s[3] + t[3] + float64(dx*dyN*n1*n2)
	if len(s) > 4 {
		s[4] = s[4] + t[4] + float64(dx*dxN*n1*n2)
		s[5] = s[5] + t[5] + float64(dy*dyN*n1*n2)
	}
}

package scan_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/stretchr/testify/require"

	"accel/operators/scan/inspect"
	"accel/parquet/parquettest"
	"accel/substrait"
	"accel/vector"
)

// sqlColumn is a column whose values are made from small numbers. at returns one, both boxed and as a SQL literal.
type sqlColumn struct {
	typ vector.Type
	at  func(n int) (value any, sql string)
}

var sqlColumns = []sqlColumn{
	{vector.Int32.Type(), func(n int) (any, string) { return int32(n), fmt.Sprint(n) }},
	{vector.Float64.Type(), func(n int) (any, string) { return float64(n) + 0.5, fmt.Sprint(n, ".5") }},
	{vector.DecimalOf(9, 2), func(n int) (any, string) { return int64(n), fmt.Sprintf("0.%02d", n) }},
	{vector.String.Type(), func(n int) (any, string) { return fmt.Sprintf("%02d", n), fmt.Sprintf("'%02d'", n) }},
	{vector.Bool.Type(), func(n int) (any, string) { return n > 9, fmt.Sprint(n > 9) }},
	{vector.Date.Type(), func(n int) (any, string) {
		return int32(n), time.Unix(int64(n)*86400, 0).UTC().Format("DATE '2006-01-02'")
	}},
}

// randomWhere returns one random condition in two forms: as Spark would give it to a scan, and as SQL.
func randomWhere(r *rand.Rand, depth int) (substrait.Expr, string) {
	i := r.IntN(len(sqlColumns))
	column, name := field(i, sqlColumns[i].typ), fmt.Sprint("c", i)
	a, aSQL := sqlColumns[i].at(r.IntN(22))
	b, bSQL := sqlColumns[i].at(r.IntN(22))
	switch choice := r.IntN(12); {
	case choice < 4 && depth > 0:
		operator := []string{"and", "or"}[choice%2]
		left, leftSQL := randomWhere(r, depth-1)
		right, rightSQL := randomWhere(r, depth-1)
		return call(operator, left, right), fmt.Sprintf("(%s %s %s)", leftSQL, operator, rightSQL)
	case choice == 4:
		return call("isnull", column), name + " IS NULL"
	case choice == 5:
		return call("isnotnull", column), name + " IS NOT NULL"
	case choice == 6:
		return compare(substrait.In, column, a, b), fmt.Sprintf("%s IN (%s, %s)", name, aSQL, bSQL)
	case choice == 7:
		between := all(compare("greater_or_equal", column, a), compare("less_or_equal", column, b))
		return between, fmt.Sprintf("%s BETWEEN %s AND %s", name, aSQL, bSQL)
	case choice == 8:
		return call("not", compare("equal", column, a)), name + " <> " + aSQL
	}
	comparison := [][2]string{
		{"equal", "="}, {"less", "<"}, {"less_or_equal", "<="}, {"greater", ">"}, {"greater_or_equal", ">="},
	}[r.IntN(5)]
	return compare(comparison[0], column, a), name + comparison[1] + aSQL
}

func TestInspectCountsTheRowGroupsThatAScanSkips(t *testing.T) {
	const groups, groupRows = 20, 10
	r := rand.New(rand.NewPCG(1, 2))
	var types []vector.Type
	rows := make([][]any, groups*groupRows)
	for _, column := range sqlColumns {
		types = append(types, column.typ)
		for i := range rows {
			// Row group 3 is all null, and the even row groups hold a single value.
			group := i / groupRows
			value, _ := column.at(group + r.IntN(1+group%2*2))
			if group == 3 || r.IntN(30) == 0 {
				value = nil
			}
			rows[i] = append(rows[i], value)
		}
	}
	rows[5][1] = math.NaN()
	table := parquettest.NewTable(types, rows)
	f := newFixture(t, table)
	path := f.addLocal(table.Write(t, parquet.WithMaxRowGroupLength(groupRows))).GetLocalPath()

	counts := map[int64]bool{}
	for range 500 {
		filter, where := randomWhere(r, 3)
		clear(f.Metrics)
		f.require(f.build(filter), f.filtered(rows, filter), where)
		skipped := f.Metrics["row_groups_skipped_by_statistics"]
		counts[skipped] = true

		var report strings.Builder
		require.NoError(t, inspect.Report(&report, path, nil, where))
		require.Contains(t, report.String(), fmt.Sprintf("prunes %d of %d row groups", skipped, groups))
	}
	require.Len(t, counts, groups+1, "the conditions should skip every number of row groups, from none to all")
}

package expr_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"accel/expr"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

var (
	money, date = vector.DecimalOf(12, 2), vector.Date.Type()
	lineItem    = substrait.Fields([]vector.Type{money, money, money, money, date, vector.String.Type()})

	price, discount, tax, quantity = lineItem[0], lineItem[1], lineItem[2], lineItem[3]
	shipped, comment               = lineItem[4], lineItem[5]
)

// onLineItems times a function of a full batch, whose columns with few values are flat or dictionaries.
func onLineItems(b *testing.B, prepare func(*testing.B, *expr.Compiler) func(*vector.Batch) error) {
	for _, form := range []string{"flat", "dictionary"} {
		b.Run(form, func(b *testing.B) {
			c := &expr.Compiler{Memory: vectortest.Memory(b)}
			run, batch := prepare(b, c), lineItems(c, form == "dictionary")
			for b.Loop() {
				if err := run(batch); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*batch.N), "ns/row")
		})
	}
}

func lineItems(c *expr.Compiler, dictionaries bool) *vector.Batch {
	r := rand.New(rand.NewPCG(1, 1))
	words := strings.Fields("special requests sleep quickly among the final furious deposits across even packages")
	builders := vector.NewBuilders(c.Memory, substrait.TypesOf(lineItem))
	for range vector.MaxRows {
		var text []string
		for range 3 + r.IntN(8) {
			text = append(text, words[r.IntN(len(words))])
		}
		for i, value := range []any{
			r.Int64N(1e7), r.Int64N(11), r.Int64N(9), r.Int64N(50), 8036 + r.Int32N(2526), strings.Join(text, " "),
		} {
			builders[i].AppendValue(value)
		}
	}
	batch := &vector.Batch{Columns: vector.Vectors(builders), Rows: vector.All(vector.MaxRows)}
	for i := 1; i <= 3 && dictionaries; i++ {
		entries, column := vector.NewBuilder(c.Memory, money), vector.NewBuilder(c.Memory, money)
		for value := range int64(50) {
			entries.AppendValue(value)
		}
		indices := column.ResetDictionary(batch.N, &entries.Vector, vector.NewDictID())
		for row, value := range vector.Values[int64](batch.Columns[i]) {
			indices[row] = int32(value)
		}
		batch.Columns[i] = &column.Vector
	}
	return batch
}

func BenchmarkQ1Products(b *testing.B) {
	one, factor := &substrait.Literal{Value: int64(1), Typ: vector.DecimalOf(1, 0)}, vector.DecimalOf(13, 2)
	discounted := call("multiply", vector.DecimalOf(26, 4), price, call("subtract", factor, one, discount))
	charge := call("multiply", vector.DecimalOf(38, 6), discounted, call("add", factor, one, tax))
	onLineItems(b, func(b *testing.B, c *expr.Compiler) func(*vector.Batch) error {
		list := compile(b, c, discounted, charge)
		return func(batch *vector.Batch) error {
			_, err := list.Eval(batch)
			return err
		}
	})
}

func benchmarkFilter(b *testing.B, conjuncts ...substrait.Expr) {
	onLineItems(b, func(b *testing.B, c *expr.Compiler) func(*vector.Batch) error {
		predicate, err := c.Predicate(substrait.And(conjuncts))
		if err != nil {
			b.Fatal(err)
		}
		return func(batch *vector.Batch) error {
			_, err := predicate.Select(batch)
			return err
		}
	})
}

func against(name string, column substrait.Expr, value any) substrait.Expr {
	return call(name, truth, column, &substrait.Literal{Value: value, Typ: column.Type()})
}

func BenchmarkQ6Filter(b *testing.B) {
	benchmarkFilter(b, call("isnotnull", truth, shipped),
		against("greater_or_equal", shipped, int32(8766)), against("less", shipped, int32(9131)),
		against("greater_or_equal", discount, int64(5)), against("less_or_equal", discount, int64(7)),
		against("less", quantity, int64(24)))
}

func BenchmarkQ13Like(b *testing.B) {
	benchmarkFilter(b, call("not", truth, against("like", comment, "%special%requests%")))
}

// Package vectortest builds vectors for tests from boxed values. It picks a random form for each vector, and puts
// garbage in inactive and null rows, to catch code that depends on either.
package vectortest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"accel/memory"
	"accel/vector"
)

// Memory returns a consumer with no limit that is freed when the test ends.
func Memory(t testing.TB) *memory.Consumer {
	account := memory.NewAccount(memory.NewLimit(math.MaxInt64))
	t.Cleanup(account.Close)
	return account.NewConsumer("test", nil)
}

// Types has a type of every layout. The nested types come last.
var Types = []vector.Type{
	vector.Bool.Type(), vector.Int8.Type(), vector.Int16.Type(), vector.Int32.Type(), vector.Int64.Type(),
	vector.Float32.Type(), vector.Float64.Type(), vector.DecimalOf(12, 2), vector.DecimalOf(38, 6),
	vector.String.Type(), vector.Binary.Type(), vector.Date.Type(), vector.Timestamp.Type(), vector.Null.Type(),
	vector.ListOf(vector.String.Type()),
	vector.MapOf(vector.Int32.Type(), vector.ListOf(vector.Int64.Type())),
	vector.StructOf(vector.String.Type(), vector.StructOf(vector.DecimalOf(30, 0)), vector.ListOf(vector.Bool.Type())),
}

// Flat builds a flat vector of boxed values.
func Flat(mem *memory.Consumer, t vector.Type, values ...any) *vector.Vector {
	b := vector.NewBuilder(mem, t)
	b.Reset(0)
	for _, value := range values {
		b.AppendValue(value)
	}
	return &b.Vector
}

// Column returns one column of rows.
func Column(rows [][]any, i int) []any {
	values := make([]any, len(rows))
	for j, row := range rows {
		values[j] = row[i]
	}
	return values
}

// Rows boxes the active rows of a batch.
func Rows(b *vector.Batch) [][]any {
	rows := make([][]any, b.Count())
	for i, position := range b.Positions() {
		rows[i] = make([]any, len(b.Columns))
		for j, column := range b.Columns {
			rows[i][j] = column.Value(int(position))
		}
	}
	return rows
}

// Print formats each row as text, so that rows can be compared even if they hold NaN. -0.0 and 0.0 print differently.
func Print(rows [][]any) []string {
	texts := make([]string, len(rows))
	for i, row := range rows {
		texts[i] = fmt.Sprintf("%#v", row)
	}
	return texts
}

// Batch builds a batch whose active rows are the given ones, of which there may be at most vector.MaxRows. At random,
// it puts inactive rows between them, and gives each column any encoding (vector.Form) that its values allow.
func Batch(r *rand.Rand, mem *memory.Consumer, types []vector.Type, rows [][]any) *vector.Batch {
	b := &vector.Batch{Rows: vector.All(len(rows))}
	if r.IntN(2) == 0 {
		sel := memory.Make[int32](mem, len(rows))
		spare, gaps := vector.MaxRows-len(rows), 0
		for i := range sel {
			gaps = min(gaps+r.IntN(3), spare)
			sel[i] = int32(i + gaps)
		}
		b.Rows = vector.All(len(rows) + min(gaps+r.IntN(2), spare)).With(sel)
	}
	for i, t := range types {
		b.Columns = append(b.Columns, anyForm(r, vector.NewBuilder(mem, t), mem, Column(rows, i), b.Rows))
	}
	return b
}

func anyForm(r *rand.Rand, b *vector.Builder, mem *memory.Consumer, values []any, rows vector.Rows) *vector.Vector {
	var distinct []any
	indexOf, indices := map[string]int32{}, make([]int32, len(values))
	nulls, narrow := 0, b.Type.Layout() == vector.LayoutInt128
	for i, value := range values {
		if value == nil {
			nulls++
			continue
		}
		text := fmt.Sprintf("%#v", value)
		if _, seen := indexOf[text]; !seen {
			indexOf[text], distinct = int32(len(distinct)), append(distinct, value)
		}
		indices[i] = indexOf[text]
		narrow = narrow && value.(vector.Int128).IsInt64()
	}
	var set func(i int, row int32)
	switch {
	case len(distinct)+min(nulls, 1) == 1 && r.IntN(2) == 0:
		return b.Constant(values[0], rows.N)
	case narrow && r.IntN(2) == 0:
		data := b.ResetNarrow(rows.N)
		set = func(i int, row int32) { data[row] = int64(values[i].(vector.Int128).Lo) }
	case len(distinct) > 0 && !b.Type.Nested() && r.IntN(3) == 0:
		data := b.ResetDictionary(rows.N, Flat(mem, b.Type, distinct...), vector.NewDictID())
		set = func(i int, row int32) { data[row] = indices[i] }
	default:
		b.Reset(rows.N)
		set = func(i int, row int32) { b.SetValue(int(row), values[i]) }
	}
	vector.Fill(b.Data, 0x7f)
	if b.Type.Kind == vector.Bool && b.Form == vector.Flat {
		vector.Fill(b.Data, 1)
	}
	for i, row := range rows.Positions() {
		if values[i] == nil {
			b.SetNull(int(row))
		}
		if values[i] != nil || b.Form == vector.Dictionary {
			set(i, row)
		}
	}
	return &b.Vector
}

// RandomRows makes n random rows, with many edge cases and repeated values. Some columns get no nulls.
func RandomRows(r *rand.Rand, types []vector.Type, n int) [][]any {
	rows := make([][]any, n)
	for i := range rows {
		rows[i] = make([]any, len(types))
	}
	for j, t := range types {
		nullRate := pick(r, 0, 0.1, 0.6)
		for _, row := range rows {
			if r.Float64() >= nullRate {
				row[j] = Random(r, t)
			}
		}
	}
	return rows
}

// Random makes a random boxed value. It is nil only for the null type.
func Random(r *rand.Rand, t vector.Type) any {
	small := int64(r.IntN(21) - 10)
	integer := func(bits int) int64 {
		return pick(r, small, small, r.Int64()<<1>>(64-bits), -1<<(bits-1), 1<<(bits-1)-1)
	}
	float := pick(r, float64(small), r.NormFloat64()*1e3, r.NormFloat64(),
		pick(r, math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1)))
	switch t.Kind {
	case vector.Null:
		return nil
	case vector.Decimal:
		largest := vector.Pow10[t.Precision].Sub(vector.Int128Of(1))
		moderate := vector.Int128Of(r.Int64N(int64(vector.Pow10[min(t.Precision, 18)].Lo)))
		x := pick(r, vector.Int128Of(small%10), moderate, pick(r, largest, largest.Neg()))
		if t.Layout() == vector.LayoutInt64 {
			return int64(x.Lo)
		}
		return x
	case vector.String, vector.Binary:
		prefix := strings.Repeat(pick(r, "", "a", "ab", "é€", "a\x00", "twelve bytes"), r.IntN(4))
		return prefix + pick(r, "", fmt.Sprint(small))
	case vector.List:
		return Column(RandomRows(r, t.Children, r.IntN(4)), 0)
	case vector.Map:
		entries := vector.Entries{Keys: []any{}, Values: Column(RandomRows(r, t.Children, r.IntN(3)), 1)}
		for range entries.Values {
			entries.Keys = append(entries.Keys, Random(r, t.Children[0]))
		}
		return entries
	case vector.Struct:
		return RandomRows(r, t.Children, 1)[0]
	}
	return map[vector.Layout]any{
		vector.LayoutBool: small > 0, vector.LayoutInt8: int8(integer(8)), vector.LayoutInt16: int16(integer(16)),
		vector.LayoutInt32: int32(integer(32)), vector.LayoutInt64: integer(64),
		vector.LayoutFloat32: float32(float), vector.LayoutFloat64: float,
	}[t.Layout()]
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

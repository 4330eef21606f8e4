package builtin_test

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/bits"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/expr"
	"accel/expr/aggregates"
	_ "accel/expr/aggregates/builtin"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

var long, double = vector.Int64.Type(), vector.Float64.Type()

func literal(value any, t vector.Type) substrait.Expr {
	return &substrait.Literal{Value: value, Typ: t}
}

// twoStages aggregates each part into a buffer, and then merges the buffers into the result. The parts hold the
// values of the first argument, of type typ, which call.Args must leave out.
func twoStages(t *testing.T, call substrait.Call, typ vector.Type, parts ...[]any) (buffers [][]any, result any) {
	mem, r := vectortest.Memory(t), rand.New(rand.NewPCG(1, 2))
	type emitter = func([]int32, []*vector.Builder) error
	run := func(set *aggregates.Set, types []vector.Type, rows [][]any, emit emitter, out []vector.Type) []any {
		defer set.Clear()
		set.Resize(1)
		for len(rows) > 0 {
			n := min(len(rows), vector.MaxRows)
			require.NoError(t, set.Evaluate(vectortest.Batch(r, mem, types, rows[:n])))
			require.NoError(t, set.Update(make([]int32, vector.MaxRows)))
			rows = rows[n:]
		}
		builders := vector.NewBuilders(mem, out)
		require.NoError(t, emit([]int32{0}, builders))
		return vectortest.Rows(&vector.Batch{Columns: vector.Vectors(builders), Rows: vector.All(1)})[0]
	}
	call.Args = append(substrait.Fields([]vector.Type{typ}), call.Args...)
	config := aggregates.Config{Exprs: &expr.Compiler{Memory: mem}, State: mem, Ungrouped: true}
	set, err := aggregates.NewSet(config, []substrait.Measure{{Call: &call}})
	require.NoError(t, err)
	for _, part := range parts {
		rows := make([][]any, len(part))
		for i := range rows {
			rows[i] = part[i : i+1]
		}
		buffers = append(buffers, run(set, []vector.Type{typ}, rows, set.EmitBuffers, set.BufferTypes()))
	}
	merger, err := set.Merger(0)
	require.NoError(t, err)
	return buffers, run(merger, set.BufferTypes(), buffers, merger.Emit, merger.Types())[0]
}

func sequence(from, to int) []any {
	var values []any
	for i := from; i < to; i++ {
		values = append(values, int64(i))
	}
	return values
}

// A round trip would hide a mistake that the encoder and the decoder share, so this test spells out Spark's bytes.
func TestSerialisedBuffers(t *testing.T) {
	text, bytes, wide := vector.String.Type(), vector.Binary.Type(), vector.DecimalOf(20, 0)
	collect := func(name string, t vector.Type) substrait.Call {
		return substrait.Call{Name: name, Typ: vector.ListOf(t)}
	}
	quantile := func(name string, t vector.Type, last int64) substrait.Call {
		return substrait.Call{Name: name, Typ: t, Args: []substrait.Expr{literal(0.5, double), literal(last, long)}}
	}
	const noNulls = " 0000000000000000 "
	for _, c := range []struct {
		call   substrait.Call
		typ    vector.Type
		values []any
		want   string
	}{
		{collect("collect_list", long), long, nil, noNulls + "0800000010000000 0000000000000000"},
		{collect("collect_list", vector.Int32.Type()), vector.Int32.Type(), []any{int32(1), nil, int32(-1), int32(1)},
			noNulls + "2000000010000000 0300000000000000" + noNulls + "01000000ffffffff 0100000000000000"},
		{collect("collect_list", text), text, []any{"ab"},
			noNulls + "2000000010000000 0100000000000000" + noNulls + "0200000018000000 6162000000000000"},
		{collect("collect_set", bytes), bytes, []any{"ab", "ab"},
			noNulls + "3000000010000000 0100000000000000" + noNulls + "1800000018000000 0200000000000000" +
				noNulls + "6162000000000000"},
		{collect("collect_list", vector.StructOf(text, wide)), vector.StructOf(text, wide),
			[]any{[]any{nil, vector.Int128Of(128)}},
			noNulls + "4000000010000000 0100000000000000" + noNulls + "2800000018000000" +
				"0100000000000000 0000000000000000 0200000018000000 0080000000000000 0000000000000000"},
		{quantile("percentile", double, 2), long, []any{int64(7), int64(7)},
			"00000018" + noNulls + "0700000000000000 0400000000000000 ffffffff"},
		{quantile("approx_percentile", long, 2), long, []any{int64(1)},
			"00002710 3fe0000000000000 0000000000000001 00000001 3ff0000000000000 0000000000000001 0000000000000000"},
	} {
		buffers, _ := twoStages(t, c.call, c.typ, c.values)
		got := hex.EncodeToString([]byte(buffers[0][0].(string)))
		require.Equal(t, strings.ReplaceAll(c.want, " ", ""), got, "%s of %s", c.call.Name, c.typ)
	}
}

func TestCollectSetComparesAndOrdersAsScalaDoes(t *testing.T) {
	_, set := twoStages(t, substrait.Call{Name: "collect_set", Typ: vector.ListOf(long)}, long,
		[]any{int64(17), int64(3)}, []any{int64(1), int64(16), int64(3)})
	require.Equal(t, []any{int64(16), int64(1), int64(17), int64(3)}, set)
	negativeZero := math.Copysign(0, -1)
	_, set = twoStages(t, substrait.Call{Name: "collect_set", Typ: vector.ListOf(double)}, double,
		[]any{negativeZero, math.NaN(), 0.0, math.NaN()})
	require.Equal(t, vectortest.Print([][]any{{negativeZero, math.NaN(), math.NaN()}}),
		vectortest.Print([][]any{set.([]any)}))
}

func TestApproxPercentileKeepsItsBound(t *testing.T) {
	const n, accuracy = 120_000, 100
	values := sequence(0, n)
	rand.New(rand.NewPCG(3, 4)).Shuffle(n, func(i, j int) { values[i], values[j] = values[j], values[i] })
	percentages := []any{0.9, 0.1, 0.5}
	call := substrait.Call{Name: "approx_percentile", Typ: vector.ListOf(long), Args: []substrait.Expr{
		literal(percentages, vector.ListOf(double)), literal(int64(accuracy), long),
	}}
	buffers, result := twoStages(t, call, long, values[:70_000], nil, values[70_000:])
	require.Less(t, len(buffers[0][0].(string)), 24*10*accuracy)
	for i, value := range result.([]any) {
		require.InDelta(t, percentages[i].(float64)*n, value, n/accuracy)
	}
}

func TestPercentilesOfEachType(t *testing.T) {
	float, months := vector.Float32.Type(), vector.YearMonth.Type()
	money, wide := vector.DecimalOf(9, 2), vector.DecimalOf(30, 15)
	for _, c := range []struct {
		name        string
		typ, result vector.Type
		values      []any
		reverse     string
		want        any
	}{
		{"percentile", double, double, []any{math.NaN(), 4.0, -8.0}, "false", -2.0},
		{"percentile", float, double, []any{float32(0), float32(8)}, "true", 6.0},
		{"percentile", months, months, []any{int32(-7), int32(0)}, "false", int32(-5)},
		{"approx_percentile", float, float, []any{float32(math.NaN()), float32(0.1), float32(3)}, "", float32(0.1)},
		{"approx_percentile", money, money, []any{int64(30), int64(-7)}, "", int64(-7)},
		{"approx_percentile", wide, wide, []any{vector.Pow10[25].Neg()}, "", vector.Pow10[25].Neg()},
		{"approx_percentile", long, long, []any{int64(math.MaxInt64)}, "", int64(math.MaxInt64)},
	} {
		last := map[string]int64{"percentile": 1, "approx_percentile": 10000}[c.name]
		call := substrait.Call{
			Name: c.name, Typ: c.result, Args: []substrait.Expr{literal(0.25, double), literal(last, long)},
		}
		if c.reverse != "" {
			call.Options = map[string]string{"reverse": c.reverse}
		}
		_, got := twoStages(t, call, c.typ, c.values)
		require.Equal(t, c.want, got, "%s of %s", c.name, c.typ)
	}
}

func TestAnUndeclaredOptionIsRefused(t *testing.T) {
	call := substrait.Call{
		Name: "max", Typ: long, Args: substrait.Fields([]vector.Type{long}),
		Options: map[string]string{"strict": "true"},
	}
	mem := vectortest.Memory(t)
	config := aggregates.Config{Exprs: &expr.Compiler{Memory: mem}, State: mem}
	_, err := aggregates.NewSet(config, []substrait.Measure{{Call: &call}})
	require.ErrorContains(t, err, "a property, strict,")
}

func TestApproxCountDistinctAveragesTheNearestBiases(t *testing.T) {
	estimate := func(biases string) int64 {
		options := map[string]string{
			"bits": "9", "threshold": "400", "estimates": "1,1700,1800,1900,2000,2100,2200,9000", "biases": biases,
		}
		call := substrait.Call{Name: "approx_count_distinct", Typ: long, Options: options}
		_, result := twoStages(t, call, long, sequence(0, 2000))
		return result.(int64)
	}
	require.Equal(t, estimate("0,0,0,0,0,0,0,0")-35, estimate("999,10,20,30,40,50,60,999"))
}

func TestApproxCountDistinct(t *testing.T) {
	options := map[string]string{"bits": "9", "threshold": "400", "estimates": "1", "biases": "0"}
	call := substrait.Call{Name: "approx_count_distinct", Typ: long, Options: options}
	for _, n := range []int{0, 10, 300, 20_000} {
		buffers, estimate := twoStages(t, call, long, sequence(0, 2*n/3), sequence(n/3, n))
		require.Len(t, buffers[0], 52)
		require.InDelta(t, n, estimate, 0.15*float64(n))
		_, atOnce := twoStages(t, call, long, sequence(0, n))
		require.Equal(t, atOnce, estimate)
	}
	_, zeros := twoStages(t, call, double, []any{0.0, math.Copysign(0, -1), math.NaN(), -math.NaN()})
	require.EqualValues(t, 2, zeros)
}

func TestBloomFilter(t *testing.T) {
	call := substrait.Call{Name: "bloom_filter_agg", Typ: vector.Binary.Type(), Args: []substrait.Expr{
		literal(int64(1000), long), literal(int64(8190), long),
	}}
	_, empty := twoStages(t, call, long, []any{nil})
	require.Nil(t, empty)
	_, merged := twoStages(t, call, long, sequence(0, 4), nil, sequence(2, 10))
	_, atOnce := twoStages(t, call, long, sequence(0, 10))
	require.Equal(t, atOnce, merged)
	filter, set := []byte(merged.(string)), 0
	require.Equal(t, "00000002"+"00000006"+"00000000"+"00000080", hex.EncodeToString(filter[:16]))
	for words := filter[16:]; len(words) > 0; words = words[8:] {
		set += bits.OnesCount64(binary.BigEndian.Uint64(words))
	}
	require.InDelta(t, 10*6, set, 2)
}

func TestDeltaBitmap(t *testing.T) {
	call := substrait.Call{Name: "delta_bitmap", Typ: vector.StructOf(long, long, vector.Binary.Type())}
	check := func(count int64, last any, bytes string, parts ...[]any) {
		_, result := twoStages(t, call, long, parts...)
		fields := result.([]any)
		require.Equal(t, []any{count, last}, fields[:2])
		require.Equal(t, strings.ReplaceAll("d1d33964"+bytes, " ", ""), hex.EncodeToString([]byte(fields[2].(string))))
	}
	check(0, nil, "0000000000000000", []any{nil})
	check(2, int64(1<<32+7), "0200000000000000 00000000 3a300000 01000000 00000000 10000000 0300"+
		"01000000 3a300000 01000000 00000000 10000000 0700", []any{int64(1<<32 + 7), int64(3)}, nil, []any{int64(3)})
	check(9000, int64(8999), "0100000000000000 00000000 3b300000 01 00002723 0100 00002723",
		sequence(4000, 9000), sequence(0, 5000))
}

func TestEveryFunctionIsDocumented(t *testing.T) {
	require.NotEmpty(t, aggregates.Functions())
	for _, f := range aggregates.Functions() {
		require.NotEmpty(t, f.Arguments, f.Name)
		require.NotEmpty(t, f.Summary, f.Name)
	}
}

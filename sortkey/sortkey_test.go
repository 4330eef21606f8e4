package sortkey_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/sortkey"
	"accel/substrait"
	"accel/vector"
	"accel/vector/hashtable"
	"accel/vector/order"
	"accel/vector/vectortest"
)

// orderableTypes returns each orderable test type alone, as the element of a list, and as the field of a struct.
func orderableTypes() (types []vector.Type) {
	for _, t := range vectortest.Types {
		if order.Orderable(t) {
			types = append(types, t, vector.ListOf(t), vector.StructOf(t, vector.Bool.Type()))
		}
	}
	return types
}

// equalTwin returns a value that equals the given one, but whose zeros and NaNs have other bits.
func equalTwin(value any) any {
	switch x := value.(type) {
	case float32:
		if x == 0 || x != x {
			return math.Float32frombits(math.Float32bits(x) ^ 1<<31 ^ uint32(vector.Bit(x != 0)))
		}
	case float64:
		if x == 0 || x != x {
			return math.Float64frombits(math.Float64bits(x) ^ 1<<63 ^ uint64(vector.Bit(x != 0)))
		}
	case []any:
		twin := make([]any, len(x))
		for i, element := range x {
			twin[i] = equalTwin(element)
		}
		return twin
	}
	return value
}

// randomSides returns two sets of single-column rows. Half of the second set are twins of rows in the first. Lists
// share a prefix, which may be longer than a block of order.Compare and than sortkey.PrefixBytes.
func randomSides(r *rand.Rand, t vector.Type) (sides [2][][]any) {
	const n = 20
	rows := vectortest.RandomRows(r, []vector.Type{t}, n+n/2)
	if t.Kind == vector.List {
		prefix := vectortest.Column(vectortest.RandomRows(r, t.Children, r.IntN(2)*r.IntN(100)), 0)
		for _, row := range rows {
			if list, ok := row[0].([]any); ok {
				row[0] = slices.Concat(prefix, list)
			}
		}
	}
	for _, row := range rows[:n/2] {
		rows = append(rows, equalTwin(row).([]any))
	}
	return [2][][]any{rows[:n], rows[n:]}
}

// encodedRow is one value in each of the representations that are compared.
type encodedRow struct {
	boxed             any
	columns           []*vector.Vector
	row               int
	orderKey, sortKey []byte
	id                int32
}

// The reference is vectortest.Compare, which works on boxed values and shares no code with the others.
func TestKeysComparisonsAndTheHashTableAgree(t *testing.T) {
	types := orderableTypes()
	for seed := range 12 * len(types) {
		typ := types[seed%len(types)]
		t.Run(fmt.Sprint(typ, ", seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(uint64(seed), 0))
			key := substrait.SortKey{
				Expr: &substrait.Field{Typ: typ}, Descending: r.IntN(2) == 0, NullsFirst: r.IntN(2) == 0,
			}
			rows := encodeRandomRows(t, r, key)
			for _, x := range rows {
				for _, y := range rows {
					checkAgreement(t, key, x, y)
				}
			}
		})
	}
}

// encodeRandomRows encodes the rows of two batches, whose vectors have random forms.
func encodeRandomRows(t *testing.T, r *rand.Rand, key substrait.SortKey) (encoded []encodedRow) {
	mem, keys, types := vectortest.Memory(t), []substrait.SortKey{key}, []vector.Type{key.Expr.Type()}
	table, ids := hashtable.New(mem, types), make([]int32, vector.MaxRows)
	for _, rows := range randomSides(r, types[0]) {
		b := vectortest.Batch(r, mem, types, rows)
		sortKeys := sortkey.NewEncoder(mem, keys).Encode(b.Columns, b.Rows)
		shortKeys := sortkey.NewPrefixEncoder(mem, keys).Encode(b.Columns, b.Rows)
		table.Insert(b.Columns, b.Rows, ids)
		for i, row := range b.Positions() {
			encoded = append(encoded, encodedRow{
				boxed: rows[i][0], columns: b.Columns, row: int(row), id: ids[row],
				orderKey: order.AppendKey(nil, b.Columns[0], int(row)),
				sortKey:  sortKeys[i].Bytes(),
			})
			whole := sortKeys[i].Bytes()
			require.Equal(t, whole[:min(len(whole), sortkey.PrefixBytes)], shortKeys[i].Bytes())
		}
	}
	return encoded
}

func checkAgreement(t *testing.T, key substrait.SortKey, x, y encodedRow) {
	check := func(what string, want, got int) {
		if want != got {
			t.Fatalf("%s gives %d, not %d, for %#v and %#v", what, got, want, x.boxed, y.boxed)
		}
	}
	want := vectortest.Compare(x.boxed, y.boxed)
	check("order.Compare", want, order.Compare(x.columns[0], x.row, y.columns[0], y.row))
	check("order.AppendKey", want, bytes.Compare(x.orderKey, y.orderKey))
	check("the hash table's equality", vector.Bit(want == 0), vector.Bit(x.id == y.id))

	if hasNull := x.boxed == nil || y.boxed == nil; hasNull && !key.NullsFirst || !hasNull && key.Descending {
		want = -want
	}
	check("sortkey.Encode", want, bytes.Compare(x.sortKey, y.sortKey))
	check("sortkey.Compare", want, sortkey.Compare([]substrait.SortKey{key}, x.columns, x.row, y.columns, y.row))
}

func TestKeyOfTwoColumns(t *testing.T) {
	mem, smallint := vectortest.Memory(t), vector.Int16.Type()
	field := &substrait.Field{Typ: smallint}
	encoder := sortkey.NewEncoder(mem, []substrait.SortKey{{Expr: field}, {Expr: field, Descending: true}})
	columns := []*vector.Vector{vectortest.Flat(mem, smallint, int16(5)), vectortest.Flat(mem, smallint, int16(1))}
	require.Equal(t, []byte{2, 0x80, 5, 2, 0x7f, 0xfe}, encoder.Encode(columns, vector.All(1))[0].Bytes())
}

func TestMapsCannotBeSorted(t *testing.T) {
	maps := vector.ListOf(vector.MapOf(vector.Int32.Type(), vector.Int32.Type()))
	err := sortkey.Check([]substrait.SortKey{{Expr: &substrait.Field{Typ: maps}}})
	require.ErrorContains(t, err, "array<map<int, int>> cannot be sorted")
}

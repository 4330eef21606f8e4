package operators

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/invariants"
	"accel/memory"
	"accel/operators/op/optest"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

func TestValidationAcceptsEveryVectorForm(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 50 {
		rows := vectortest.RandomRows(r, vectortest.Types, 1+r.IntN(40))
		batch := vectortest.Batch(r, vectortest.Memory(t), vectortest.Types, rows)
		require.NoError(t, validateBatch(batch, vectortest.Types))
	}
}

func TestValidationNamesWhatIsBroken(t *testing.T) {
	schema := []vector.Type{long, long, vector.ListOf(long)}
	validBatch := func() *vector.Batch {
		flat := func() *vector.Vector { return &vector.Vector{Type: long, Len: 3, Data: make([]byte, 24)} }
		spans := memory.Cast[byte]([]vector.Span{{Len: 1}, {}, {Offset: 1, Len: 2}})
		return &vector.Batch{Rows: vector.All(3), Columns: []*vector.Vector{
			flat(),
			{
				Type: long, Len: 3, Form: vector.Dictionary, Dict: flat(),
				Data: memory.Cast[byte]([]int32{2, 9, 0}), Nulls: []bool{false, true, false},
			},
			{Type: schema[2], Len: 3, Data: spans, Children: []*vector.Vector{flat()}},
		}}
	}
	require.NoError(t, validateBatch(validBatch(), schema))
	for want, damage := range map[string]func(b *vector.Batch){
		"has 2 columns":             func(b *vector.Batch) { b.Columns = b.Columns[:2] },
		"the limit is 4096":         func(b *vector.Batch) { b.N = vector.MaxRows + 1 },
		"is selected":               func(b *vector.Batch) { b.Sel = []int32{} },
		"has 1 after 1":             func(b *vector.Batch) { b.Sel = []int32{1, 1} },
		"has 3 after 0":             func(b *vector.Batch) { b.Sel = []int32{0, 3} },
		"type is string":            func(b *vector.Batch) { b.Columns[0].Type = text },
		"column 0: the vector has":  func(b *vector.Batch) { b.Columns[0].Len = 2 },
		"data buffer has 16 bytes":  func(b *vector.Batch) { b.Columns[0].Data = make([]byte, 16) },
		"null buffer has 2 rows":    func(b *vector.Batch) { b.Columns[0].Nulls = make([]bool, 2) },
		"row 1 has index 9":         func(b *vector.Batch) { b.Columns[1].Nulls = nil },
		"child 0: the vector has 2": func(b *vector.Batch) { b.Columns[2].Children[0].Len = 2 },
	} {
		batch := validBatch()
		damage(batch)
		require.ErrorContains(t, validateBatch(batch, schema), want)
	}
}

func TestTheMeterValidatesBatchesUnderTheInvariantsTag(t *testing.T) {
	ids := &substrait.Sequence{Node: substrait.Node{Schema: []vector.Type{long}}, Step: 1, Count: 3, Slices: 1}
	mistyped := &substrait.Fetch{Node: over(ids, vector.Float64.Type()), Count: 1}
	tree, err := Build(optest.NewRun(t, 1, optest.Unlimited).Task, mistyped)
	require.NoError(t, err)
	defer tree.Close()
	next := func() { _, _ = tree.Rows.Next() }
	if invariants.Enabled {
		require.Panics(t, next)
	} else {
		require.NotPanics(t, next)
	}
}

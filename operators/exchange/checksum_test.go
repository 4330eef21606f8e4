package exchange

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/operators/op/optest"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

func checksumOf(t *testing.T, seed uint64, rel *substrait.Exchange, rows [][]any) int64 {
	r := optest.NewRun(t, seed, optest.Unlimited)
	r.Spec.ChecksumRows = true
	_, err := write(r, rel, r.Source(rel.Schema, rows))
	require.NoError(t, err)
	return r.Metrics["row_checksum"]
}

func TestRowChecksumIgnoresOrderAndBatches(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	rel, rows := exchangeOf(substrait.Single, 1, vectortest.Types), vectortest.RandomRows(random, vectortest.Types, 200)
	want := checksumOf(t, 0, rel, rows)
	for seed := range uint64(10) {
		random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		require.Equal(t, want, checksumOf(t, seed, rel, rows), "seed %d", seed)
	}
	require.NotEqual(t, want, checksumOf(t, 0, rel, rows[1:]))
}

func TestRowChecksumSeesEachChange(t *testing.T) {
	rel := exchangeOf(substrait.RoundRobin, 2, []vector.Type{longs[0], longs[0]})
	one, two := int64(1), int64(2)
	var seen []int64
	for _, rows := range [][][]any{
		{},
		{{one, nil}},
		{{nil, one}},
		{{nil, nil}},
		{{one, one}, {two, two}},
		{{two, two}, {one, one}}, // These are the rows of the previous case, sent to the opposite partitions.
		{{one, two}, {two, one}},
		{{one, one}, {two, two}, {one, one}, {two, two}},
	} {
		sum := checksumOf(t, 1, rel, rows)
		require.False(t, slices.Contains(seen, sum), "%v", rows)
		seen = append(seen, sum)
	}
}

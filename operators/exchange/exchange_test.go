package exchange

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/fault"
	"accel/operators/op"
	"accel/operators/op/optest"
	"accel/proto/accelpb"
	"accel/spill"
	"accel/substrait"
	"accel/transition"
	"accel/vector"
	"accel/vector/vectortest"
)

var longs = []vector.Type{vector.Int64.Type()}

func exchangeOf(partitioning substrait.Partitioning, partitions int, types []vector.Type) *substrait.Exchange {
	rel := &substrait.Exchange{Node: substrait.Node{Schema: types}, Partitioning: partitioning, Partitions: partitions}
	for i := range types {
		rel.Columns = append(rel.Columns, i)
	}
	return rel
}

func count(n int) (rows [][]any) {
	for i := range n {
		rows = append(rows, []any{int64(i)})
	}
	return rows
}

// write runs a shuffle writer, and returns a block for each partition.
func write(r *optest.Run, rel *substrait.Exchange, input op.Operator) (blocks []*accelpb.Block, err error) {
	r.Spec.ShuffleFile = filepath.Join(r.T.TempDir(), "shuffle")
	w, err := NewShuffleWriter(r.Env, rel, input)
	require.NoError(r.T, err)
	if _, err := r.Drain(w); err != nil {
		return nil, err
	}
	var offset int64
	for p, length := range w.Lengths() {
		blocks = append(blocks, &accelpb.Block{Id: int64(p), Path: r.Spec.ShuffleFile, Offset: offset, Length: length})
		offset += length
	}
	require.Equal(r.T, offset, r.Metrics["bytes_written"])
	return blocks, nil
}

func open(r *optest.Run, types []vector.Type, blocks ...*accelpb.Block) op.Operator {
	r.Spec.Inputs[r.Node] = &accelpb.Input{Blocks: blocks}
	return NewShuffleReader(r.Env, types)
}

// partitionsOf shuffles rows of one column, and returns the values of each partition.
func partitionsOf(r *optest.Run, rel *substrait.Exchange, rows [][]any) (partitions [][]any) {
	blocks, err := write(r, rel, r.Source(rel.Schema, rows))
	require.NoError(r.T, err)
	for _, block := range blocks {
		got, err := r.Drain(open(r, rel.Schema, block))
		require.NoError(r.T, err)
		partitions = append(partitions, vectortest.Column(got, 0))
	}
	return partitions
}

// failing is an operator whose Next always returns err.
type failing struct{ err error }

func (f failing) Next() (*vector.Batch, error) { return nil, f.err }
func (f failing) Close()                       {}

func TestShuffleKeepsOrderThroughSpills(t *testing.T) {
	rows := vectortest.RandomRows(rand.New(rand.NewPCG(1, 0)), vectortest.Types, 60)
	var want [][]any
	for p := range 8 {
		// In Spark, the round robin of task 0 over 8 partitions sends the first row to partition 2.
		for i := (p + 6) % 8; i < len(rows); i += 8 {
			want = append(want, rows[i])
		}
	}
	optest.Check(t, func(r *optest.Run) op.Operator {
		blocks, err := write(r, exchangeOf(substrait.RoundRobin, 8, vectortest.Types), r.Source(vectortest.Types, rows))
		if err != nil {
			return failing{err}
		}
		return open(r, vectortest.Types, blocks...)
	}, func(t testing.TB, got [][]any) { require.Equal(t, vectortest.Print(want), vectortest.Print(got)) })
}

func TestADamagedSpillIsNamed(t *testing.T) {
	r, dir := optest.NewRun(t, 1, optest.Unlimited), t.TempDir()
	r.Spill, r.BatchRows = spill.NewStore([]string{dir}), 16
	r.Memory.ForceSpill = func() bool {
		paths, _ := filepath.Glob(filepath.Join(dir, "*"))
		for _, path := range paths {
			data, err := os.ReadFile(path)
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(path, make([]byte, len(data)), 0o600))
		}
		return true
	}
	_, err := write(r, exchangeOf(substrait.RoundRobin, 3, longs), r.Source(longs, count(100)))
	require.ErrorContains(t, err, dir)
	require.ErrorContains(t, err, "checksum")
}

func TestRoundRobinStartsWhereSparkDoes(t *testing.T) {
	for task, want := range map[int32][2]uint32{0: {1, 28}, 1: {1, 103}, 777: {4, 135}} {
		require.Equal(t, want, [2]uint32{firstRandomInt(task, 8), firstRandomInt(task, 200)})
	}
}

func TestHashPartitionsAreSparks(t *testing.T) {
	for n, want := range map[int][]int{
		1: make([]int, 8), 7: {4, 5, 5, 5, 4, 4, 6, 0}, 200: {5, 69, 128, 107, 140, 68, 45, 11},
	} {
		rel := exchangeOf(substrait.Hash, n, longs)
		rel.Keys = substrait.Fields(longs)
		partitions := partitionsOf(optest.NewRun(t, 1, optest.Unlimited), rel, count(8))
		for key, p := range want {
			require.Contains(t, partitions[p], int64(key))
		}
	}
}

func TestRangePartitionsEndAtTheirBounds(t *testing.T) {
	const long = "a shared long prefix "
	types := []vector.Type{vector.String.Type()}
	rel := exchangeOf(substrait.Range, 5, types)
	rel.Order = []substrait.SortKey{{Expr: substrait.Fields(types)[0], Descending: true}}
	rel.Bounds = [][]any{{"x"}, {long + "5"}, {long + "2"}, {""}}
	want := [][]any{{"z", "x"}, {"w", long + "6", long + "5"}, {long + "4", long + "2"}, {long, "a", ""}, {nil}}
	var rows [][]any
	for _, value := range slices.Concat(want...) {
		rows = append(rows, []any{value})
	}
	require.Equal(t, want, partitionsOf(optest.NewRun(t, 1, optest.Unlimited), rel, rows))
}

func TestALargeShuffleSpillsAndReadsBackInFullBatches(t *testing.T) {
	const n = 150_000
	for _, limit := range []int64{optest.Unlimited, 1 << 20} {
		r := optest.NewRun(t, 1, limit)
		blocks, err := write(r, exchangeOf(substrait.RoundRobin, 8, longs), r.Source(longs, count(n)))
		require.NoError(t, err)
		require.Equal(t, limit != optest.Unlimited, r.Metrics["spilled_bytes"] > 0)
		require.EqualValues(t, n, r.Metrics["output_rows"])
		require.EqualValues(t, 16*n, r.Metrics["data_bytes"])
		reader, next, batches := open(r, longs, blocks[2]), int64(0), 0
		for b, err := reader.Next(); b != nil || err != nil; b, err = reader.Next() {
			require.NoError(t, err)
			for _, value := range vector.Values[int64](b.Columns[0]) {
				require.Equal(t, next, value)
				next += 8
			}
			batches++
		}
		require.EqualValues(t, n, next)
		require.LessOrEqual(t, batches, 2*n/8/vector.MaxRows)
	}
}

func TestWideRowsComeInSmallBatches(t *testing.T) {
	r, types := optest.NewRun(t, 1, optest.Unlimited), []vector.Type{vector.String.Type()}
	rows := make([][]any, 100)
	for i := range rows {
		rows[i] = []any{strings.Repeat(string(rune('A'+i/2)), 100_000) + strings.Repeat("!", i)}
	}
	blocks, err := write(r, exchangeOf(substrait.Single, 1, types), r.Source(types, rows))
	require.NoError(t, err)
	first, err := open(r, types, blocks...).Next()
	require.NoError(t, err)
	require.LessOrEqual(t, first.DeepSize(), 2*vector.TargetBytes)
	got, err := r.Drain(open(r, types, blocks...))
	require.NoError(t, err)
	require.Equal(t, rows, got)
}

// host is a fake transition.Host that serves shuffle blocks in chunks of random sizes.
type host struct {
	transition.Host
	rand   *rand.Rand
	blocks [][]byte
	block  int
}

func (h *host) Frames(int32) transition.Chunks {
	return &host{rand: h.rand, blocks: slices.Clone(h.blocks)}
}

func (h *host) Next() ([]byte, int64, error) {
	for ; h.block < len(h.blocks); h.block++ {
		if rest := h.blocks[h.block]; len(rest) > 0 {
			n := min(len(rest), 1+h.rand.IntN(1<<h.rand.IntN(12)))
			h.blocks[h.block] = rest[n:]
			return rest[:n], int64(h.block), nil
		}
	}
	return nil, 0, nil
}

func TestBadBlocksAreFetchFailures(t *testing.T) {
	r := optest.NewRun(t, 1, optest.Unlimited)
	blocks, err := write(r, exchangeOf(substrait.Single, 1, longs), r.Source(longs, count(100)))
	require.NoError(t, err)
	good, err := os.ReadFile(blocks[0].Path)
	require.NoError(t, err)
	read := func(local *accelpb.Block, remote ...[]byte) ([][]any, error) {
		r.Host = &host{rand: r.Rand, blocks: remote}
		r.Spec.Inputs[r.Node] = &accelpb.Input{Blocks: []*accelpb.Block{local}, RemoteBlocks: true}
		return r.Drain(NewShuffleReader(r.Env, longs))
	}
	requireFetch := func(block int64, err error) {
		var fetch *fault.Fetch
		require.ErrorAs(t, err, &fetch)
		require.Equal(t, fault.Fetch{Node: r.Node, Block: block, Err: fetch.Err}, *fetch)
	}
	rows, err := read(blocks[0], good, good)
	require.NoError(t, err)
	require.Equal(t, slices.Repeat(count(100), 3), rows)

	local := &accelpb.Block{Id: 9, Path: filepath.Join(t.TempDir(), "block"), Length: int64(len(good))}
	_, err = read(local)
	requireFetch(9, err)
	require.ErrorIs(t, err, fs.ErrNotExist)
	for at := 1; at < len(good); at++ {
		flipped := slices.Clone(good)
		flipped[at]++
		for _, bad := range [][]byte{flipped, good[:at]} {
			require.NoError(t, os.WriteFile(local.Path, bad, 0o600))
			_, err = read(local)
			requireFetch(9, err)
			_, err = read(blocks[0], good, bad, good)
			requireFetch(1, err)
		}
	}
}

// multiples is a runtime filter that keeps the multiples of a number.
type multiples int64

func (multiples) Bounds() (lowest, highest any) { return nil, nil }

func (m multiples) Keep(v *vector.Vector, rows vector.Rows, out []int32) []int32 {
	out = out[:0]
	for _, row := range rows.Positions() {
		if v.Value(int(row)).(int64)%int64(m) == 0 {
			out = append(out, row)
		}
	}
	return out
}

func TestPushedFiltersDropRows(t *testing.T) {
	r := optest.NewRun(t, 1, optest.Unlimited)
	r.BatchRows = 8
	blocks, err := write(r, exchangeOf(substrait.Single, 1, longs), r.Source(longs, count(50)))
	require.NoError(t, err)
	reader := open(r, longs, blocks...)
	op.PushFilter(reader, 0, multiples(3))
	op.PushFilter(reader, 0, multiples(7))
	rows, err := r.Drain(reader)
	require.NoError(t, err)
	require.Equal(t, [][]any{{int64(0)}, {int64(21)}, {int64(42)}}, rows)
}

func TestBroadcastIsReadAgainAfterRewind(t *testing.T) {
	for _, types := range [][]vector.Type{vectortest.Types, nil} {
		rows := vectortest.RandomRows(rand.New(rand.NewPCG(1, 0)), types, 40)
		optest.Check(t, func(r *optest.Run) op.Operator {
			w, err := NewBroadcastWriter(r.Env, exchangeOf(substrait.Broadcast, 1, types), r.Source(types, rows))
			require.NoError(r.T, err)
			var data []byte
			for frames, err := w.NextFrames(); frames != nil || err != nil; frames, err = w.NextFrames() {
				require.NoError(r.T, err)
				data = append(data, frames...)
			}
			r.Host = &host{rand: r.Rand, blocks: [][]byte{data}}
			reader := NewBroadcastReader(r.Env, types)
			_, err = reader.Next()
			require.NoError(r.T, err)
			reader.Rewind()
			_, err = r.Drain(reader)
			require.NoError(r.T, err)
			reader.Rewind()
			return reader
		}, func(t testing.TB, got [][]any) { require.Equal(t, vectortest.Print(rows), vectortest.Print(got)) })
	}
}

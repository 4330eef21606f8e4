package hashtable_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/vector"
	"accel/vector/hashtable"
	"accel/vector/vectortest"
)

var negativeZero = regexp.MustCompile(`([{ ])-0([,}])`)

// texts prints each row so that two texts are equal exactly when the keys are. It prints -0.0 as 0.0.
func texts(rows [][]any) []string {
	printed := vectortest.Print(rows)
	for i, text := range printed {
		printed[i] = negativeZero.ReplaceAllString(text, "${1}0$2")
	}
	return printed
}

// checkAgainstMap inserts batches, and compares ids, keys, lookups and hashes with a Go map's.
func checkAgainstMap(t *testing.T, types []vector.Type, batches int, next func(i int) *vector.Batch) {
	mem, scratch := vectortest.Memory(t), vectortest.Memory(t)
	table, partitioner := hashtable.New(mem, types), hashtable.NewPartitioner(scratch, types)
	idOf, hashOf, inOrder := map[string]int32{}, map[string]uint64{}, []string{}
	ids := make([]int32, vector.MaxRows)
	for i := range batches {
		b := next(i)
		keys := texts(vectortest.Rows(b))
		prober := table.NewProber(scratch)
		var want, got []int32
		for range 2 { // A dictionary is cached the second time.
			prober.Find(b.Columns, b.Rows, ids)
			for j, row := range b.Positions() {
				id, known := idOf[keys[j]]
				want, got = append(want, id-int32(vector.Bit(!known))), append(got, ids[row])
			}
		}
		prober.Free()
		table.Insert(b.Columns, b.Rows, ids)
		hashes := partitioner.Hash(b.Columns, b.Rows, 1)
		for j, row := range b.Positions() {
			if _, known := idOf[keys[j]]; !known {
				idOf[keys[j]], hashOf[keys[j]], inOrder = int32(len(idOf)), hashes[j], append(inOrder, keys[j])
			}
			want, got = append(want, idOf[keys[j]]), append(got, ids[row])
			if hashOf[keys[j]] != hashes[j] {
				t.Fatalf("%s has two hashes", keys[j])
			}
		}
		require.Equal(t, want, got, "batch %d", i)
	}
	out := vector.NewBuilders(scratch, types)
	table.Keys(vector.Iota(table.Len()), out)
	stored := &vector.Batch{Columns: vector.Vectors(out), Rows: vector.All(table.Len())}
	table.Free()
	require.Zero(t, mem.Used())
	require.Equal(t, inOrder, texts(vectortest.Rows(stored)))
}

func TestKeysOfEveryType(t *testing.T) {
	for seed := range 120 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r, mem := rand.New(rand.NewPCG(uint64(seed), 0)), vectortest.Memory(t)
			types := []vector.Type{vectortest.Types[seed%len(vectortest.Types)]}
			for range seed / 30 {
				types = append(types, vectortest.Types[r.IntN(len(vectortest.Types))])
			}
			checkAgainstMap(t, types, 8, func(int) *vector.Batch {
				return vectortest.Batch(r, mem, types, vectortest.RandomRows(r, types, 1+r.IntN(1<<r.IntN(8))))
			})
		})
	}
}

func TestTablesThatGrowAndChangeIndex(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	shapes := map[string]func(i int64) int64{
		"ascending":          func(i int64) int64 { return i / 3 * 4 },
		"descending":         func(i int64) int64 { return -i },
		"dense only later":   func(int64) int64 { return r.Int64N(100_000) },
		"dense only earlier": func(i int64) int64 { return i * (1 + i/20_000*1000) },
		"highest":            func(i int64) int64 { return math.MaxInt64 - r.Int64N(i+1) },
		"both ends":          func(i int64) int64 { return math.MaxInt64 - 5000 + i },
	}
	for name, shape := range shapes {
		for _, types := range [][]vector.Type{{vector.Int64.Type()}, {vector.Int64.Type(), vector.String.Type()}} {
			if len(types) > 1 && name != "descending" {
				continue
			}
			t.Run(name, func(t *testing.T) {
				mem := vectortest.Memory(t)
				checkAgainstMap(t, types, 30, func(batch int) *vector.Batch {
					rows := make([][]any, 1000)
					for i := range rows {
						rows[i] = []any{shape(int64(batch*1000 + i)), "longer than twelve bytes"}[:len(types)]
					}
					rows[7][0] = nil
					return vectortest.Batch(r, mem, types, rows)
				})
			})
		}
	}
}

func TestDictionariesThatLastAndChange(t *testing.T) {
	r, mem, text := rand.New(rand.NewPCG(2, 0)), vectortest.Memory(t), vector.String.Type()
	dicts := []*vector.Vector{vectortest.Flat(mem, text, "A", "N", "R", "A"), vectortest.Flat(mem, text, "R", "F")}
	dictIDs := []uint64{vector.NewDictID(), vector.NewDictID()}
	checkAgainstMap(t, []vector.Type{text, text}, 40, func(i int) *vector.Batch {
		batch := &vector.Batch{Rows: vector.All(1 + r.IntN(30))}
		for c := range 2 {
			b, which := vector.NewBuilder(mem, text), i/(5+c*2)%2
			indices := b.ResetDictionary(batch.N, dicts[which], dictIDs[which])
			for row := range indices {
				if indices[row] = r.Int32N(int32(b.Dict.Len)); r.IntN(8) == 0 {
					b.SetNull(row)
				}
			}
			batch.Columns = append(batch.Columns, &b.Vector)
		}
		return batch
	})
}

func TestGrowthCoversInsert(t *testing.T) {
	const batchBuffers = 256 << 10
	for _, stride := range []int64{1, 1 << 20} {
		mem, ids := vectortest.Memory(t), make([]int32, vector.MaxRows)
		table := hashtable.New(mem, []vector.Type{vector.Int64.Type()})
		b := vector.NewBuilder(vectortest.Memory(t), vector.Int64.Type())
		for range 100 {
			keys, rows := []*vector.Vector{b.Reset(len(ids))}, vector.All(len(ids))
			for i := range ids {
				vector.Values[int64](keys[0])[i] = int64(table.Len()+i) * stride
			}
			allowed := max(mem.Peak(), mem.Used()+table.Growth(keys, rows)+batchBuffers)
			table.Insert(keys, rows, ids)
			require.LessOrEqual(t, mem.Peak(), allowed)
		}
	}
}

func TestEachLevelSplitsWhatTheLastKeptTogether(t *testing.T) {
	mem := vectortest.Memory(t)
	keys := []*vector.Vector{vector.NewBuilder(mem, vector.Int32.Type()).Reset(vector.MaxRows)}
	copy(vector.Values[int32](keys[0]), vector.Iota(vector.MaxRows))
	partitioner, rows := hashtable.NewPartitioner(mem, []vector.Type{vector.Int32.Type()}), vector.All(vector.MaxRows)
	for level := range 4 {
		parts := partitioner.Split(keys, rows, level, 2)
		require.InEpsilon(t, rows.Count()/2, len(parts[0]), 0.15)
		require.Equal(t, rows.Count(), len(parts[0])+len(parts[1]))
		rows = rows.With(append([]int32{}, parts[0]...))
	}
}

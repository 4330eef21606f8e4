package scan_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/stretchr/testify/require"

	"accel/proto/accelpb"
)

func (f *fixture) Marks(int32, int) ([]byte, error) { return f.marks, nil }

// mark gives all splits a bitmap of rows.
func (f *fixture) mark(rows *roaring64.Bitmap, kind accelpb.Split_Marks) {
	var err error
	f.marks, err = rows.MarshalBinary()
	require.NoError(f.T, err)
	for _, split := range f.input.Splits {
		split.Marks = kind
	}
}

func TestMarkedRowsAreDroppedOrKeptThroughSplitsAndSkips(t *testing.T) {
	table := sorted(1000)
	data := table.Write(t, indexed(190, 20)...)
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		marked := roaring64.New()
		for range r.IntN(4) {
			start := r.Uint64N(1000)
			marked.AddRange(start, start+r.Uint64N(300))
		}
		for range r.IntN(3) * 100 {
			marked.Add(r.Uint64N(900))
		}
		kind := []accelpb.Split_Marks{accelpb.Split_MARKS_DROP, accelpb.Split_MARKS_KEEP}[seed%2]
		want := slices.DeleteFunc(slices.Clone(table.Rows), func(row []any) bool {
			return marked.Contains(uint64(row[0].(int64))) == (kind == accelpb.Split_MARKS_DROP)
		})

		f := newFixture(t, table)
		f.BatchRows = 1 + r.IntN(200)
		f.addRemote(data).Length = int64(len(data) / 3)
		f.addRemote(data).Start = int64(len(data) / 3)
		f.mark(marked, kind)
		filter := all(compare("greater", id, r.Int64N(500)-100), compare("less", number, r.Int32N(3000)))
		f.require(f.build(filter), f.filtered(want, filter), "seed %d", seed)
	}
}

func TestABitmapThatTheEngineCannotTakeLeavesTheSplitToSpark(t *testing.T) {
	table := sorted(10)
	for name, spoil := range map[string]func([]byte) []byte{
		"a huge index": func(bitmap []byte) []byte { return slices.Replace(bitmap, 8, 9, 1) },
		"cut short":    func(bitmap []byte) []byte { return bitmap[:len(bitmap)-1] },
	} {
		f := newFixture(t, table)
		f.hostRows = table.Rows
		f.addRemote(table.Write(t))
		f.mark(roaring64.BitmapOf(3), accelpb.Split_MARKS_DROP)
		f.marks = spoil(f.marks)
		f.require(f.build(nil), table.Rows, name)
	}
}

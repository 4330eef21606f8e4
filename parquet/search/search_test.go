package search_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/memory"
	"accel/parquet"
	"accel/parquet/search"
	"accel/vector"
)

const file, pageRows = "the file", 1000

var names = []string{"column"}

type stored []byte

func (s stored) ReadRanges(ranges []parquet.Range) error {
	for _, r := range ranges {
		copy(r.Into, s[r.Offset:][:len(r.Into)])
	}
	return nil
}

func newMemory(t testing.TB) *memory.Consumer {
	account := memory.NewAccount(memory.NewLimit(math.MaxInt64))
	t.Cleanup(account.Close)
	return account.NewConsumer("test", nil)
}

// write returns the entry of a file of fileBytes bytes, with one column.
func write(t testing.TB, typ vector.Type, values []any, fileBytes int64) (entry []byte) {
	mem := newMemory(t)
	w := search.NewWriter(mem, file, fileBytes, int64(len(values)))
	column, err := w.Column(names[0], typ)
	require.NoError(t, err)
	b, row := vector.NewBuilder(mem, typ), int64(0)
	for page := range slices.Chunk(values, pageRows) {
		b.Reset(0)
		for _, value := range page {
			b.AppendValue(value)
		}
		column.ExpectPages([]int64{row})
		require.NoError(t, column.Add(&b.Vector, vector.Iota(len(page))))
		entry, row = append(entry, w.Take()...), row+pageRows
	}
	require.NoError(t, w.Finish())
	return append(entry, w.Take()...)
}

func find(mem *memory.Consumer, data []byte, q *search.Query, rows int) (parquet.RowRanges, error) {
	entry := search.NewEntry(stored(data), int64(len(data)), mem)
	defer entry.Close()
	if err := entry.Open(file); err != nil {
		return nil, err
	}
	return entry.Rows(q, names, parquet.RowRanges{{End: int64(rows)}})
}

func messages(r *rand.Rand, rows int) (values []any) {
	words := []string{"Timeout", "connected to", "größe", "日本語", "GET /api/v2"}
	for range rows {
		values = append(values, fmt.Sprintf("%s %08x in %d ms", words[r.IntN(len(words))], r.Uint32(), r.IntN(2000)))
	}
	return values
}

func TestNoRowIsLostWhateverTheBudgetAndTheSizesOfZones(t *testing.T) {
	r, mem := rand.New(rand.NewPCG(1, 2)), newMemory(t)
	values := messages(r, 12_345)
	clear(values[:1500])
	vector.Fill(values[5000:7000], any("same"))
	values[9000] = strings.Repeat(fmt.Sprint(messages(r, 3000)), 3)
	for _, fileBytes := range []int64{0, 200_000, 1 << 30} {
		data := write(t, vector.String.Type(), values, fileBytes)
		for range 500 {
			row := 1500 + r.IntN(len(values)-1500)
			if r.IntN(20) == 0 {
				row = 9000
			}
			whole := search.Edge + values[row].(string) + search.Edge
			start := r.IntN(len(whole))
			part := whole[start:min(start+r.IntN(40), len(whole))]
			q := search.And(
				search.Or(search.Containing(0, "absent"), search.Containing(0, strings.ReplaceAll(part, "e", "E"))),
				search.Among(0, []any{"absent", values[row]}))
			rows, err := find(mem, data, q, len(values))
			require.NoError(t, err)
			require.True(t, rows.Overlaps(int64(row), int64(row+1)), "%q in row %d", part, row)
		}
	}
}

func TestRareTermsRuleOutNearlyAllWithinAFifthOfTheFile(t *testing.T) {
	const rows, searches, fileBytes = 100_000, 100, 6_000_000
	r, mem := rand.New(rand.NewPCG(3, 4)), newMemory(t)
	data := write(t, vector.String.Type(), messages(r, rows), fileBytes)
	require.Less(t, len(data), fileBytes/5)
	for _, query := range []func() *search.Query{
		func() *search.Query { return search.Containing(0, fmt.Sprintf("timeout %08x", r.Uint32())) },
		func() *search.Query { return search.Containing(0, "panic") },
		func() *search.Query { return search.Among(0, messages(r, 3)) },
	} {
		var kept int64
		for range searches {
			found, err := find(mem, data, query(), rows)
			require.NoError(t, err)
			kept += found.Count()
		}
		require.Less(t, kept, int64(rows*searches/200))
	}
}

func TestLowerCasingMayMakeASCIILetters(t *testing.T) {
	data := write(t, vector.String.Type(), []any{"300 \u212aELV\u0130N"}, 0)
	for text, rows := range map[string]int64{"300 kelvi": 1, "\u212aelv": 1, "celsius": 0} {
		found, err := find(newMemory(t), data, search.Containing(0, text), 1)
		require.NoError(t, err)
		require.Equal(t, rows, found.Count(), text)
	}
}

func TestDamageToAnyByteIsNoticed(t *testing.T) {
	mem := newMemory(t)
	data := write(t, vector.String.Type(), messages(rand.New(rand.NewPCG(5, 6)), 30), 0)
	for i := range data {
		damaged := bytes.Clone(data)
		damaged[i] ^= 4
		entry := search.NewEntry(stored(damaged), int64(len(damaged)), mem)
		err := entry.Open(file)
		if err == nil {
			err = entry.Verify()
		}
		entry.Close()
		if isVersion := i >= len(data)-8 && i < len(data)-4; isVersion {
			require.ErrorIs(t, err, search.ErrNewer)
		} else {
			require.ErrorIs(t, err, search.ErrCorrupt, "byte %d", i)
		}
	}
	require.ErrorIs(t, search.NewEntry(stored(data), int64(len(data)), mem).Open("another"), search.ErrStale)
}

// A change to the hashes or to the layout would make stored entries lose rows, unless the version changes too.
func TestAnEntryOfVersion1StillFindsItsRows(t *testing.T) {
	data, err := os.ReadFile("testdata/version1.idx")
	require.NoError(t, err)
	mem := newMemory(t)
	for row, value := range savedValues() {
		q := search.And(search.Among(0, []any{value}), search.Containing(0, value.(string)[:7]))
		found, err := find(mem, data, q, 2*pageRows)
		require.NoError(t, err)
		first := int64(row / pageRows * pageRows)
		require.Equal(t, parquet.RowRanges{{First: first, End: first + pageRows}}, found)
	}
}

func savedValues() (values []any) {
	for row := range 2 * pageRows {
		values = append(values, fmt.Sprintf("%s %d", []string{"Größe", "Weight"}[row/pageRows], row%20))
	}
	return values
}

// FuzzEntry gives the directory a correct checksum, so that changes to it reach the decoder.
func FuzzEntry(f *testing.F) {
	f.Add(write(f, vector.String.Type(), savedValues(), 0), "Weight 7")
	f.Add(write(f, vector.Int64.Type(), []any{int64(1), nil}, 0), "")
	f.Fuzz(func(t *testing.T, data []byte, text string) {
		if end := len(data) - 16; end >= 0 {
			data = bytes.Clone(data)
			directory := data[max(end-int(binary.LittleEndian.Uint32(data[end:])), 0):end]
			binary.LittleEndian.PutUint32(data[end+4:], crc32.Checksum(directory, crc32.MakeTable(crc32.Castagnoli)))
		}
		q := search.Or(search.Containing(0, text), search.Among(0, []any{text}))
		rows, err := find(newMemory(t), data, q, 2*pageRows)
		if err != nil {
			require.Contains(t, []error{search.ErrCorrupt, search.ErrNewer, search.ErrStale}, err)
			return
		}
		require.Equal(t, rows.Count(), rows.Intersect(parquet.RowRanges{{End: 2 * pageRows}}).Count())
	})
}

func BenchmarkWrite(b *testing.B) {
	values := messages(rand.New(rand.NewPCG(7, 8)), 100_000)
	b.SetBytes(int64(len(fmt.Sprint(values))))
	for b.Loop() {
		write(b, vector.String.Type(), values, 6_000_000)
	}
}

package parquet

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	format "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/stretchr/testify/require"

	"accel/memory"
	"accel/parquet/parquettest"
	"accel/vector"
	"accel/vector/vectortest"
)

// smallFiles returns a small table, and a file of it for each entry of layouts, plus one compressed with Snappy.
func smallFiles(t testing.TB) (parquettest.Table, [][]byte) {
	table := randomTable(7, 30)
	var files [][]byte
	for i, name := range slices.Sorted(maps.Keys(layouts())) {
		options := append(layouts()[name], format.WithDataPageVersion(format.DataPageVersion(i%2)),
			format.WithPageIndexEnabled(true), format.WithDataPageSize(100), format.WithBatchSize(10))
		files = append(files, table.Write(t, options...))
	}
	return table, append(files, table.Write(t, format.WithCompression(compress.Codecs.Snappy)))
}

// requireRowsOrRefusal reads a file that may be damaged. The reader must not panic, and may fail only with
// one of the errors that hand a split to Spark.
func requireRowsOrRefusal(t *testing.T, data []byte, table parquettest.Table, seed uint64) (failed bool) {
	r := reading{}
	if seed%2 == 0 {
		r.random = rand.New(rand.NewPCG(seed, 0))
	}
	_, _, err := r.read(data, table)
	if err != nil && !errors.Is(err, ErrNotParquet) && !errors.As(err, new(*memory.ExhaustedError)) {
		require.ErrorAs(t, err, new(*RefusalError))
	}
	return err != nil
}

func TestDamagedFilesGiveRowsOrAnError(t *testing.T) {
	table, files := smallFiles(t)
	r, failures := rand.New(rand.NewPCG(5, 6)), 0
	for seed := range uint64(2000) {
		data := slices.Clone(files[r.IntN(len(files))])
		for range 1 + r.IntN(3) {
			data[r.IntN(len(data))] = []byte{0, 0xff, byte(r.Uint32())}[r.IntN(3)]
		}
		failures += vector.Bit(requireRowsOrRefusal(t, data, table, seed))
	}
	require.Greater(t, failures, 500, "damage goes unnoticed")
}

func TestTruncatedFilesAreNotParquet(t *testing.T) {
	table, files := smallFiles(t)
	for size := 0; size < len(files[0]); size += 1 + size/4 {
		_, _, err := reading{}.read(files[0][:size], table)
		require.ErrorIs(t, err, ErrNotParquet)
	}
}

// FuzzFile overwrites a part of a valid file. Wholly random bytes would seldom get past the footer.
func FuzzFile(f *testing.F) {
	table, files := smallFiles(f)
	for i := range files {
		f.Add(uint8(i), uint16(40+500*i), []byte{0xff})
	}
	f.Fuzz(func(t *testing.T, file uint8, at uint16, patch []byte) {
		data := slices.Clone(files[int(file)%len(files)])
		copy(data[int(at)%len(data):], patch)
		requireRowsOrRefusal(t, data, table, uint64(at))
	})
}

// FuzzHybrid checks that read, skip and pick agree with one another on any input.
func FuzzHybrid(f *testing.F) {
	f.Add([]byte{6, 1, 5, 0xe4, 0x1b, 0x55, 0xaa, 40, 2}, uint8(2), uint8(30), uint8(3))
	f.Fuzz(func(t *testing.T, data []byte, width, n, skipped uint8) {
		start := hybrid{data: data, width: int(width % 33)}
		reader, skipper, picker := start, start, start
		values := make([]int32, int(skipped)+int(n))
		ok := reader.read(values)
		rest, picked := make([]int32, n), make([]int32, n)
		require.Equal(t, ok, skipper.skip(int(skipped)) && skipper.read(rest))
		require.Equal(t, ok, picker.pick(picked, vector.Iota(len(values))[skipped:], len(values)))
		if ok {
			require.Equal(t, values[skipped:], rest)
			require.Equal(t, values[skipped:], picked)
		}
	})
}

func FuzzTranscode(f *testing.F) {
	deltas := []byte{0x80, 1, 4, 3, 2, 0, 1, 0, 0, 0, 2, 0, 0, 0, 'a', 'b', 'c', 'd'}
	for encoding := range uint8(10) {
		f.Add(deltas, encoding, uint8(format.Types.ByteArray))
		f.Add(deltas, encoding, encoding)
	}
	mem := vectortest.Memory(f)
	f.Fuzz(func(t *testing.T, data []byte, encoding, physical uint8) {
		defer mem.FreeAll()
		e := &element{physical: format.Type(physical % 8), length: 3}
		page := transcoder{file: newFile(mem), element: e, out: new([]byte), limit: 1000}
		err := page.transcode(format.Encoding(encoding), data)
		if err != nil && !errors.As(err, new(*memory.ExhaustedError)) {
			require.ErrorAs(t, err, new(*RefusalError))
		}
	})
}

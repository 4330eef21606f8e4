package parquet

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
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

const corpus = "../../shared/corpora/parquet-testing/"

type inMemory []byte

func (m inMemory) ReadRanges(ranges []Range) error {
	for _, r := range ranges {
		if _, err := bytes.NewReader(m).ReadAt(r.Into, r.Offset); err != nil {
			return err
		}
	}
	return nil
}

// reading holds the settings for reading a file in a test. If random is set, the test reads batches of random
// sizes, skips some of them, and selects random rows from the others.
type reading struct {
	options Options
	ids     []int32
	random  *rand.Rand
}

// read reads a file with the names and types of the given table. It returns the rows, and each row's index in the file.
func (r reading) read(data []byte, as parquettest.Table) (rows [][]any, numbers []int, err error) {
	account := memory.NewAccount(memory.NewLimit(64 << 20))
	defer account.Close()
	file, err := Open(inMemory(data), int64(len(data)), account.NewConsumer("test", nil), r.options)
	if err != nil {
		return nil, nil, err
	}
	fields, err := Fields(as.Names, as.Types, r.ids)
	if err != nil {
		return nil, nil, err
	}
	columns := make([]*Column, len(fields))
	for i, field := range fields {
		if columns[i], err = file.Column(field); err != nil {
			return nil, nil, err
		} else if columns[i] == nil {
			return nil, nil, refuse("%s is missing", field.Name)
		}
	}
	groups, err := file.RowGroups(0, int64(len(data)))
	before := 0
	for _, group := range groups {
		windows := r.windows(min(group.Rows, 1<<17))
		if err := prepare(file, columns, group, windows); err != nil {
			return nil, nil, err
		}
		for _, window := range windows {
			for _, column := range columns[:len(columns)*vector.Bit(r.random != nil)] {
				if _, err := column.RowsThatFit(window.First, int(window.End-window.First), 0); err != nil {
					return nil, nil, err
				}
			}
			picked := r.pick(int(window.End - window.First))
			batch := vector.Batch{Rows: vector.All(picked.Count())}
			for _, column := range columns {
				v, err := column.Read(window.First, picked.N, picked.Sel)
				if err != nil {
					return nil, nil, err
				}
				batch.Columns = append(batch.Columns, v)
			}
			rows = append(rows, vectortest.Rows(&batch)...)
			for _, position := range picked.Positions() {
				numbers = append(numbers, before+int(window.First)+int(position))
			}
		}
		before += int(group.Rows)
	}
	return rows, numbers, err
}

// prepare moves the columns to a row group. It also queries every kind of metadata, which must not affect later reads.
func prepare(file *File, columns []*Column, group RowGroup, windows []RowRange) error {
	var wanted RowRanges
	for _, window := range windows {
		wanted = wanted.With(window.First, window.End)
	}
	for _, column := range columns {
		if err := column.MoveTo(group); err != nil {
			return err
		}
		if _, err := column.PagesWhere(func(Stats) bool { return false }); err != nil {
			return err
		}
		if least := column.Stats().Min; least != nil {
			for _, excludes := range []func([]any) (bool, error){column.BloomExcludes, column.DictionaryExcludes} {
				if _, err := excludes([]any{least}); err != nil {
					return err
				}
			}
		}
	}
	return file.PrepareRead(columns, wanted, nil)
}

func (r reading) windows(rows int64) (windows []RowRange) {
	for first, n := int64(0), int64(vector.MaxRows); first < rows; first += n {
		if r.random != nil {
			n = 1 + r.random.Int64N(1<<r.random.IntN(10))
		}
		if r.random == nil || r.random.IntN(4) > 0 {
			windows = append(windows, RowRange{first, min(first+n, rows)})
		}
	}
	return windows
}

func (r reading) pick(n int) vector.Rows {
	if r.random == nil {
		return vector.All(n)
	}
	share := []int{1, 2, 30}[r.random.IntN(3)]
	sel := slices.DeleteFunc(slices.Clone(vector.Iota(n)), func(int32) bool { return r.random.IntN(share) > 0 })
	return vector.All(n).With(sel)
}

// requireRows checks a file's rows twice: by reading all of it, and by reading random rows of it as a remote file.
func requireRows(t *testing.T, data []byte, want parquettest.Table) {
	rows, _, err := reading{}.read(data, want)
	require.NoError(t, err)
	texts := vectortest.Print(want.Rows)
	require.Len(t, rows, len(texts))
	for i, text := range vectortest.Print(rows) {
		require.Equal(t, texts[i], text, "row %d", i)
	}
	remote := reading{options: Options{Remote: true}, random: rand.New(rand.NewPCG(uint64(len(data)), 0))}
	rows, numbers, err := remote.read(data, want)
	require.NoError(t, err)
	for i, text := range vectortest.Print(rows) {
		require.Equal(t, texts[numbers[i]], text, "picked row %d", numbers[i])
	}
}

func randomTable(seed uint64, rows int) parquettest.Table {
	types := slices.DeleteFunc(slices.Clone(vectortest.Types), func(t vector.Type) bool {
		return t.Kind == vector.Null
	})
	types = append(types, vector.DecimalOf(7, 1), vector.DecimalOf(20, 2),
		vector.ListOf(vector.ListOf(vector.StructOf(vector.Int32.Type(), vector.String.Type()))))
	return parquettest.NewTable(types, vectortest.RandomRows(rand.New(rand.NewPCG(seed, 0)), types, rows))
}

type writerOptions = []format.WriterProperty

// layouts returns sets of writer options, by name, that give the columns of randomTable different encodings.
func layouts() map[string]writerOptions {
	plain := format.WithDictionaryDefault(false)
	encode := func(encoding format.Encoding, columns ...int) (options writerOptions) {
		for _, i := range columns {
			options = append(options, format.WithEncodingFor(fmt.Sprint("c", i), encoding))
		}
		return append(options, plain)
	}
	encodings := format.Encodings
	return map[string]writerOptions{
		"dictionary":          {format.WithBloomFilterEnabled(true), format.WithMaxBloomFilterBytes(64)},
		"dictionary overflow": {format.WithDictionaryPageSizeLimit(300)},
		"plain":               {plain, format.WithStoreDecimalAsInteger(true)},
		"runs and deltas": append(encode(encodings.RLE, 0),
			encode(encodings.DeltaBinaryPacked, 1, 2, 3, 4, 11, 12)...),
		"delta strings": append(encode(encodings.DeltaLengthByteArray, 9),
			encode(encodings.DeltaByteArray, 10)...),
		"streams": encode(encodings.ByteStreamSplit, 3, 4, 5, 6, 7, 8),
	}
}

func TestEncodingsAndPageVersions(t *testing.T) {
	seed := uint64(0)
	for _, name := range slices.Sorted(maps.Keys(layouts())) {
		for _, version := range []format.DataPageVersion{format.DataPageV1, format.DataPageV2} {
			for _, pageBytes := range []int64{100, 1 << 20} {
				seed++
				t.Run(fmt.Sprint(name, " ", version, " ", pageBytes), func(t *testing.T) {
					table := randomTable(seed, 700)
					options := append(layouts()[name],
						format.WithDataPageVersion(version), format.WithDataPageSize(pageBytes),
						format.WithBatchSize(37), format.WithMaxRowGroupLength(500),
						format.WithPageIndexEnabled(seed%3 > 0))
					requireRows(t, table.Write(t, options...), table)
				})
			}
		}
	}
}

func TestCodecs(t *testing.T) {
	codecs, table := compress.Codecs, randomTable(1, 300)
	for _, codec := range []compress.Compression{
		codecs.Snappy, codecs.Gzip, codecs.Zstd, codecs.Lz4Raw, codecs.Brotli,
	} {
		for _, version := range []format.DataPageVersion{format.DataPageV1, format.DataPageV2} {
			t.Run(fmt.Sprint(codec, version), func(t *testing.T) {
				data := table.Write(t, format.WithCompression(codec), format.WithDataPageVersion(version))
				requireRows(t, data, table)
			})
		}
	}
}

func TestHugePagesAreReadInParts(t *testing.T) {
	r, text := rand.New(rand.NewPCG(1, 0)), vector.String.Type()
	noise := make([]byte, 3<<20)
	for i := range noise {
		noise[i] = "ab"[r.IntN(2)*(i>>15&1)]
	}
	rows := vectortest.RandomRows(r, []vector.Type{text, vector.ListOf(text)}, 300)
	for i := 100; i < 260; i += 2 {
		value := string(noise[i:][:100_000+2_000_000*vector.Bit(i == 200)])
		rows[i] = []any{value, []any{nil, value[:50_000], value[50_000:]}}
	}
	table, codecs := parquettest.NewTable([]vector.Type{text, vector.ListOf(text)}, rows), compress.Codecs
	for i, codec := range []compress.Compression{
		codecs.Uncompressed, codecs.Snappy, codecs.Snappy, codecs.Gzip, codecs.Zstd,
	} {
		if i == 2 {
			// The first Snappy case uses arrow-go's encoder, whose output cannot be streamed. The second one can be.
			parquettest.UseSnappyBlocks(t)
		}
		data := table.Write(t, format.WithCompression(codec), format.WithCompressionLevel(1),
			format.WithDataPageSize(1<<30),
			format.WithDictionaryDefault(false), format.WithDataPageVersion(format.DataPageVersion(i%2)))
		for _, random := range []*rand.Rand{nil, r} {
			got, numbers, err := reading{random: random}.read(data, table)
			require.NoError(t, err, codec)
			require.True(t, random != nil || len(got) == len(rows))
			for j, row := range got {
				require.True(t, reflect.DeepEqual(rows[numbers[j]], row), "%s, row %d", codec, numbers[j])
			}
		}
	}
}

func TestFilesOfOtherWriters(t *testing.T) {
	paths, _ := filepath.Glob(corpus + "*.parquet")
	if len(paths) == 0 {
		t.Skip("the parquet-testing corpus is absent")
	}
	compared, native := 0, 0
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			data, err := os.ReadFile(path)
			require.NoError(t, err)
			want, err := parquettest.Read(data)
			if err != nil || len(want.Types) == 0 {
				t.Skipf("arrow-go gives nothing to compare with: %v", err)
			}
			compared++
			if _, _, err := (reading{}).read(data, want); err != nil {
				require.ErrorAs(t, err, new(*RefusalError))
				t.Skipf("refused: %v", err)
			}
			native++
			requireRows(t, data, want)
		})
	}
	require.GreaterOrEqual(t, 100*native, 95*compared, "%d of %d files are read natively", native, compared)
}

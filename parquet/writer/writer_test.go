package writer

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/stretchr/testify/require"

	"accel/parquet/parquettest"
	"accel/proto/accelpb"
	"accel/spill"
	"accel/vector"
	"accel/vector/vectortest"
)

// fieldsFor returns write options for fields named by their position. Map keys are required. If strict is
// set, so is every field that is never null in rows.
func fieldsFor(types []vector.Type, rows [][]any, strict bool) []*accelpb.ParquetWrite_Field {
	var fields []*accelpb.ParquetWrite_Field
	for i, t := range types {
		var inner [][]any
		values := vectortest.Column(rows, i)
		for _, value := range values {
			switch value := value.(type) {
			case vector.Entries:
				for j, key := range value.Keys {
					inner = append(inner, []any{key, value.Values[j]})
				}
			case []any:
				if t.Kind == vector.Struct {
					inner = append(inner, value)
				} else {
					inner = slices.AppendSeq(inner, slices.Chunk(value, 1))
				}
			}
		}
		field := &accelpb.ParquetWrite_Field{Name: fmt.Sprint("c", i), Children: fieldsFor(t.Children, inner, strict)}
		field.Required = strict && !slices.ContainsFunc(values, func(v any) bool { return v == nil })
		if t.Kind == vector.Map {
			field.Children[0].Required = true
		}
		fields = append(fields, field)
	}
	return fields
}

func defaults(types []vector.Type) *accelpb.ParquetWrite {
	return &accelpb.ParquetWrite{
		Fields: fieldsFor(types, nil, false), Codec: "SNAPPY", Timestamps: accelpb.ParquetWrite_TIMESTAMPS_MICROS,
		FileRows: math.MaxInt64, GroupRows: math.MaxInt64, PageRows: 20000,
		GroupBytes: 128 << 20, PageBytes: 1 << 20, DictionaryBytes: 1 << 20,
	}
}

// writing writes a file in a test, with batches of random sizes and forms, and with spills at random moments.
type writing struct {
	t      *testing.T
	r      *rand.Rand
	spills float64
	*Writer
	file []byte
}

func start(t *testing.T, seed uint64, options *accelpb.ParquetWrite, types []vector.Type) *writing {
	w, err := New(options, types, vectortest.Memory(t), spill.NewStore([]string{t.TempDir()}))
	require.NoError(t, err)
	return &writing{t: t, r: rand.New(rand.NewPCG(seed, 1)), Writer: w}
}

func (w *writing) drain() {
	for {
		for w.r.Float64() < w.spills {
			_, err := w.Spill()
			require.NoError(w.t, err)
		}
		if !w.Ready() {
			return
		}
		buffer := make([]byte, 1+w.r.IntN(2000))
		n, err := w.Read(buffer)
		require.NoError(w.t, err)
		w.file = append(w.file, buffer[:n]...)
	}
}

func (w *writing) batch(b *vector.Batch) {
	for rows := b.Positions(); len(rows) > 0; w.drain() {
		n, err := w.Write(b.Columns, rows)
		require.NoError(w.t, err)
		rows = rows[n:]
	}
}

func (w *writing) end() []byte {
	_, err := w.EndFile()
	require.NoError(w.t, err)
	w.drain()
	written := w.file
	w.file = nil
	return written
}

func (w *writing) all(types []vector.Type, rows [][]any) []byte {
	mem := vectortest.Memory(w.t)
	for len(rows) > 0 {
		n := min(len(rows), 1+w.r.IntN(1<<w.r.IntN(11)))
		w.batch(vectortest.Batch(w.r, mem, types, rows[:n]))
		mem.FreeAll()
		rows = rows[n:]
	}
	return w.end()
}

func requireRows(t *testing.T, want [][]any, data []byte) {
	table, err := parquettest.Read(data)
	require.NoError(t, err)
	require.Equal(t, vectortest.Print(want), vectortest.Print(table.Rows))
}

func open(t *testing.T, data []byte) *file.Reader {
	reader, err := file.NewParquetReader(bytes.NewReader(data))
	require.NoError(t, err)
	return reader
}

func rowsOf(values ...any) [][]any { return slices.Collect(slices.Chunk(values, 1)) }

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomOptions(r *rand.Rand, types []vector.Type, rows [][]any) *accelpb.ParquetWrite {
	options := defaults(types)
	options.Fields = fieldsFor(types, rows, r.IntN(2) == 0)
	options.Codec = oneOf(r, slices.Sorted(maps.Keys(codecs))...)
	options.PageRows, options.PageBytes = oneOf[int64](r, 30, 170, 20000), oneOf[int64](r, 300, 1<<20)
	options.GroupRows, options.GroupBytes = oneOf[int64](r, 250, 1<<30), oneOf[int64](r, 20000, 1<<30)
	options.DictionaryBytes = oneOf[int64](r, 0, 200, 1<<20)
	return options
}

func TestAnotherReaderGetsTheRowsBack(t *testing.T) {
	types := slices.DeleteFunc(slices.Clone(vectortest.Types), func(t vector.Type) bool {
		return t.Kind == vector.Null
	})
	types = append(types, vector.DecimalOf(9, 2), vector.DecimalOf(19, 0),
		vector.ListOf(vector.ListOf(vector.StructOf(vector.Int8.Type()))))
	for seed := range uint64(24) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			rows := vectortest.RandomRows(r, types, oneOf(r, 1, 9, 600))
			w := start(t, seed, randomOptions(r, types, rows), types)
			w.spills, w.MaxOpenBytes = oneOf(r, 0, 0.3), oneOf[int64](r, 0, defaultMaxOpenBytes)
			requireRows(t, rows, w.all(types, rows))
			requireRows(t, rows[:1], w.all(types, rows[:1]))
		})
	}
}

func TestAnInputsDictionaryLastsOverBatchesAndChunks(t *testing.T) {
	types, mem := []vector.Type{vector.String.Type()}, vectortest.Memory(t)
	options := defaults(types)
	options.GroupRows, options.PageRows = 700, 200
	w, builder := start(t, 1, options, types), vector.NewBuilder(mem, types[0])
	var want [][]any
	for _, prefix := range []string{"a", "a rather long prefix"} {
		var entries []any
		for i := range 50 {
			entries = append(entries, fmt.Sprint(prefix, i))
		}
		dict, id := vectortest.Flat(mem, types[0], entries...), vector.NewDictID()
		for most := 5; most <= len(entries); most += 5 {
			for i, indices := 0, builder.ResetDictionary(100, dict, id); i < len(indices); i++ {
				indices[i] = int32(w.r.IntN(most))
			}
			batch := &vector.Batch{Columns: []*vector.Vector{&builder.Vector}, Rows: vector.All(100)}
			w.batch(batch)
			want = append(want, vectortest.Rows(batch)...)
		}
	}
	requireRows(t, want, w.end())
}

func TestADictionaryIsKeptOnlyWhileItPays(t *testing.T) {
	types := []vector.Type{vector.Int64.Type()}
	for name, test := range map[string]struct {
		value func(i int64) int64
		pages string
	}{
		"few values":   {func(i int64) int64 { return i % 7 }, "1 PLAIN_DICTIONARY, 10 PLAIN_DICTIONARY"},
		"all distinct": {func(i int64) int64 { return i }, "10 PLAIN"},
		"too many, eventually": {func(i int64) int64 { return i / 2 },
			"1 PLAIN_DICTIONARY, 4 PLAIN_DICTIONARY, 6 PLAIN"},
	} {
		options := defaults(types)
		options.PageRows, options.DictionaryBytes = 100, 8*220
		var rows [][]any
		for i := range int64(1000) {
			rows = append(rows, []any{test.value(i)})
		}
		data := start(t, 1, options, types).all(types, rows)
		requireRows(t, rows, data)
		var pages []string
		for _, count := range open(t, data).MetaData().RowGroups[0].Columns[0].MetaData.EncodingStats {
			pages = append(pages, fmt.Sprint(count.Count, " ", count.Encoding))
		}
		require.Equal(t, test.pages, strings.Join(pages, ", "), name)
	}
}

func TestTimestampsBeforeAndAfterTheEpoch(t *testing.T) {
	types := []vector.Type{vector.Timestamp.Type()}
	rows := rowsOf(int64(-86_400_000_001), int64(-1000), int64(-1), int64(0), nil, int64(1_700_000_000_123_456))
	options := defaults(types)
	options.Timestamps = accelpb.ParquetWrite_TIMESTAMPS_MILLIS
	millis := rowsOf(int64(-86_400_001_000), int64(-1000), int64(-1000), int64(0), nil, int64(1_700_000_000_123_000))
	requireRows(t, millis, start(t, 1, options, types).all(types, rows))

	options.Timestamps = accelpb.ParquetWrite_TIMESTAMPS_INT96
	data := start(t, 1, options, types).all(types, rows)
	requireRows(t, rows, data)
	chunk := open(t, data).MetaData().RowGroups[0].Columns[0]
	require.Nil(t, chunk.MetaData.Statistics.MinValue)
	require.False(t, chunk.IsSetColumnIndexOffset())
}

func TestRowGroupsAndPagesKeepToTheirSizes(t *testing.T) {
	types := []vector.Type{vector.String.Type()}
	options := defaults(types)
	options.Codec, options.DictionaryBytes, options.GroupBytes, options.PageBytes = "UNCOMPRESSED", 0, 100_000, 4000
	reader := open(t, start(t, 1, options, types).all(types, slices.Repeat(rowsOf(strings.Repeat("x", 96)), 5500)))
	groups := reader.MetaData().RowGroups
	require.Len(t, groups, 6)
	for _, group := range groups[:5] {
		require.InDelta(t, 105_000, group.TotalByteSize, 6000)
	}
	_, pages := indexesOf(t, reader, 0, 0)
	for _, page := range pages.GetPageLocations() {
		require.Less(t, page.CompressedPageSize, int32(2*4000))
	}
}

func TestANullInARequiredColumnIsAnError(t *testing.T) {
	types := []vector.Type{vector.ListOf(vector.Int32.Type())}
	options := defaults(types)
	options.Fields[0].Children[0].Required = true
	column := vectortest.Flat(vectortest.Memory(t), types[0], []any{int32(1), nil})
	_, err := start(t, 1, options, types).Write([]*vector.Vector{column}, vector.Iota(1))
	require.EqualError(t, err, "the column c0.list.element has a null where its schema allows none")
}

func TestWhatCannotBeWrittenIsRefused(t *testing.T) {
	for reason, spoil := range map[string]func(*accelpb.ParquetWrite, []vector.Type){
		"the codec LZO":       func(o *accelpb.ParquetWrite, _ []vector.Type) { o.Codec = "LZO" },
		"is not positive":     func(o *accelpb.ParquetWrite, _ []vector.Type) { o.PageRows = 0 },
		"a group of 0 fields": func(o *accelpb.ParquetWrite, _ []vector.Type) { o.Fields = nil },
		"of type void":        func(_ *accelpb.ParquetWrite, types []vector.Type) { types[0] = vector.Null.Type() },
	} {
		types := []vector.Type{vector.Int32.Type()}
		options := defaults(types)
		spoil(options, types)
		_, err := New(options, types, vectortest.Memory(t), nil)
		require.ErrorContains(t, err, reason)
	}
}

func TestADamagedSpillIsNoticed(t *testing.T) {
	types, dir, mem := []vector.Type{vector.Int32.Type()}, t.TempDir(), vectortest.Memory(t)
	w, err := New(defaults(types), types, mem, spill.NewStore([]string{dir}))
	require.NoError(t, err)
	_, err = w.Write([]*vector.Vector{vectortest.Flat(mem, types[0], int32(1))}, vector.Iota(1))
	require.NoError(t, err)
	_, err = w.EndFile()
	require.NoError(t, err)
	size, err := w.Spill()
	require.NoError(t, err)
	files, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(files[0], make([]byte, size), 0o600))
	_, err = w.Read(make([]byte, 1000))
	require.ErrorIs(t, err, errSpillCorrupt)
}

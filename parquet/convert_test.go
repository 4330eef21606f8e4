package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	format "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/stretchr/testify/require"

	"accel/parquet/parquettest"
	"accel/vector"
)

// refused is the expected value of a case in which the reader must return a *RefusalError.
type refused struct{}

func TestStoredValuesAreReadAsSparkReadsThem(t *testing.T) {
	ints, times := arrow.PrimitiveTypes, arrow.FixedWidthTypes
	cents := &arrow.Decimal128Type{Precision: 9, Scale: 2}
	long, day := vector.Int64.Type(), vector.Date.Type()
	instant, local := vector.Timestamp.Type(), vector.TimestampNTZ.Type()
	spark2 := map[string]string{"org.apache.spark.version": "2.4.8"}
	spark3 := map[string]string{"org.apache.spark.version": "3.0.1"}
	legacy := map[string]string{"org.apache.spark.version": "4.1.0", "org.apache.spark.legacyDateTime": ""}
	const ancient = int64(NoRebaseFromMicros - 1)
	for i, c := range []struct {
		stored arrow.DataType
		value  any
		as     vector.Type
		want   any
		footer map[string]string
		mode   RebaseMode
		int96  bool
	}{
		{stored: ints.Int32, value: -5, as: long, want: int64(-5)},
		{stored: ints.Int32, value: -5, as: vector.Float64.Type(), want: -5.0},
		{stored: ints.Int32, value: 300, as: vector.Int8.Type(), want: refused{}},
		{stored: ints.Int32, value: -5, as: vector.DecimalOf(12, 2), want: int64(-500)},
		{stored: ints.Int32, value: 5, as: vector.DecimalOf(11, 2), want: refused{}},
		{stored: ints.Int64, value: -5, as: vector.DecimalOf(21, 1), want: vector.Int128Of(-50)},
		{stored: ints.Int64, value: 5, as: vector.Int32.Type(), want: refused{}},
		{stored: ints.Int64, value: 5, as: instant, want: refused{}},
		{stored: ints.Float32, value: float32(1.5), as: vector.Float64.Type(), want: 1.5},
		{stored: ints.Uint8, value: 255, as: vector.Int16.Type(), want: int16(255)},
		{stored: ints.Uint32, value: math.MaxUint32, as: long, want: int64(math.MaxUint32)},
		{stored: ints.Uint64, value: uint64(math.MaxUint64), as: vector.DecimalOf(20, 0),
			want: vector.Int128{Lo: math.MaxUint64}},
		{stored: cents, value: int64(-123), as: vector.DecimalOf(10, 3), want: int64(-1230)},
		{stored: cents, value: int64(-123), as: vector.DecimalOf(30, 4), want: vector.Int128Of(-12300)},
		{stored: cents, value: int64(1), as: vector.DecimalOf(9, 3), want: refused{}},
		{stored: &arrow.FixedSizeBinaryType{ByteWidth: 14}, value: "fourteen bytes",
			as: vector.Binary.Type(), want: "fourteen bytes"},
		{stored: arrow.BinaryTypes.String, value: "1", as: long, want: refused{}},
		{stored: arrow.ListOf(ints.Int64), value: []any{1}, as: long, want: refused{}},
		{stored: times.Timestamp_ms, value: int64(-7), as: instant, want: int64(-7000)},
		{stored: times.Timestamp_ms, value: int64(math.MaxInt64), as: instant, want: refused{}},
		{stored: times.Date32, value: int32(-2), as: local, want: int64(-2 * microsPerDay)},
		// The next cases store 0001-01-01, 1582-10-04 and 1582-10-15 in the hybrid Julian calendar of Spark 2.
		{stored: times.Date32, value: int32(-719164), as: day, want: int32(-719162), footer: spark2},
		{stored: times.Date32, value: int32(-141428), as: day, want: int32(-141438), footer: legacy},
		{stored: times.Date32, value: int32(-141427), as: day, want: int32(-141427), mode: RebaseException},
		{stored: times.Date32, value: int32(-141428), as: day, want: refused{}, mode: RebaseException},
		{stored: times.Date32, value: int32(-141428), as: day, want: int32(-141428),
			mode: RebaseLegacy, footer: spark3},
		{stored: times.Date32, value: int32(-719165), as: day, want: refused{}, mode: RebaseLegacy},
		{stored: times.Timestamp_us, value: ancient, as: instant, want: refused{}, footer: spark2},
		{stored: times.Timestamp_us, value: ancient, as: local, want: ancient, footer: spark2},
		{stored: times.Timestamp_us, value: ancient, as: instant, want: ancient, footer: spark3},
		{stored: times.Timestamp_ns, value: ancient * 1000, as: instant, want: refused{}, footer: spark3, int96: true},
		{stored: times.Timestamp_ns, value: int64(1_234_567), as: instant, want: int64(1234),
			footer: spark3, int96: true},
	} {
		for _, dictionary := range []bool{false, true} {
			t.Run(fmt.Sprint(i, " ", c.stored, " as ", c.as, " ", dictionary), func(t *testing.T) {
				footer := arrow.MetadataFrom(c.footer)
				schema := arrow.NewSchema([]arrow.Field{{Name: "c0", Type: c.stored, Nullable: true}}, &footer)
				table := parquettest.NewTable([]vector.Type{c.as}, [][]any{{c.value}, {nil}, {c.value}})
				properties := pqarrow.NewArrowWriterProperties(pqarrow.WithDeprecatedInt96Timestamps(c.int96))
				data := table.WriteAs(t, schema, properties, format.WithDictionaryDefault(dictionary))
				rows, _, err := reading{options: Options{DatetimeRebase: c.mode}}.read(data, table)
				if c.want == (refused{}) {
					require.ErrorAs(t, err, new(*RefusalError))
					return
				}
				require.NoError(t, err)
				require.Equal(t, [][]any{{c.want}, {nil}, {c.want}}, rows)
			})
		}
	}
}

func TestFieldsAreMatchedByNameOrID(t *testing.T) {
	field := func(name, id string, t arrow.DataType) arrow.Field {
		metadata := arrow.MetadataFrom(map[string]string{"PARQUET:field_id": id})
		return arrow.Field{Name: name, Type: t, Nullable: true, Metadata: metadata}
	}
	long := arrow.PrimitiveTypes.Int64
	schema := arrow.NewSchema([]arrow.Field{
		field("twin", "1", long), field("TWIN", "2", long),
		field("Pair", "3", arrow.StructOf(field("x", "4", long), field("y", "5", long))),
	}, nil)
	table := parquettest.Table{Rows: [][]any{{1, 2, []any{3, 4}}, {5, 6, nil}}}
	data := table.WriteAs(t, schema, pqarrow.DefaultWriterProps())
	read := func(r reading, name string, fields ...string) any {
		t := vector.Int64.Type()
		if fields != nil {
			t = vector.Type{Kind: vector.Struct, Names: fields, Children: []vector.Type{t, t}}
		}
		rows, _, err := r.read(data, parquettest.Table{Names: []string{name}, Types: []vector.Type{t}})
		if err != nil {
			return err.Error()
		}
		return fmt.Sprint(rows)
	}
	exact := reading{options: Options{CaseSensitive: true}}
	require.Equal(t, `the name or id of "twin" matches 2 fields in the file`, read(reading{}, "twin"))
	require.Equal(t, "[[2] [6]]", read(exact, "TWIN"))
	require.Equal(t, "pair is missing", read(exact, "pair", "x", "y"))
	require.Equal(t, "[[[<nil> 4]] [<nil>]]", read(reading{}, "pair", "z", "Y"))
	require.Equal(t, "[[[<nil> <nil>]] [<nil>]]", read(reading{}, "pair", "v", "w"))
	require.Equal(t, "[[2] [6]]", read(reading{ids: []int32{2}}, "renamed"))
	require.Equal(t, "twin is missing", read(reading{ids: []int32{9}}, "twin"))
	require.Equal(t, "[[[4 3]] [<nil>]]", read(reading{ids: []int32{3, 5, NoID}}, "renamed", "w", "x"))
	for _, ids := range [][]int32{{3, 4, NoID}, {3, 4, 4}} {
		require.Contains(t, read(reading{ids: ids}, "pair", "w", "x"), "matches more than one wanted field")
	}
	nulling := reading{options: Options{NullsStructsWithoutFields: true}}
	require.Contains(t, read(nulling, "pair", "v", "w"), "none of the wanted fields")
	require.Equal(t, "[[[<nil> 4]] [<nil>]]", read(nulling, "pair", "z", "y"))
	byStoredName := reading{options: Options{IgnoresTypesOfRenamedFields: true}, ids: []int32{2}}
	require.Contains(t, read(byStoredName, "renamed"), "may ignore its wanted type")
	require.Equal(t, "[[2] [6]]", read(byStoredName, "Twin"))
}

func TestHadoopLz4(t *testing.T) {
	codec, err := compress.GetCodec(compress.Codecs.Lz4Raw)
	require.NoError(t, err)
	var framed []byte
	for _, block := range [][]string{{"one block ", "in two pieces, "}, {"and another"}} {
		framed = binary.BigEndian.AppendUint32(framed, uint32(len(fmt.Sprint(block))-1-len(block)))
		for _, piece := range block {
			encoded := codec.Encode(nil, []byte(piece))
			framed = append(binary.BigEndian.AppendUint32(framed, uint32(len(encoded))), encoded...)
		}
	}
	const want = "one block in two pieces, and another"
	out := make([]byte, len(want))
	require.NoError(t, decompress(compress.Codecs.Lz4, out, framed))
	require.Equal(t, want, string(out))
	require.ErrorAs(t, decompress(compress.Codecs.Lz4, out, framed[:len(framed)-1]), new(*RefusalError))
}

// TestFilesThatArrowCannotRead takes its expected values from the documentation of the parquet-testing corpus.
func TestFilesThatArrowCannotRead(t *testing.T) {
	for _, c := range []struct {
		file, column string
		as           vector.Type
		want         string
	}{
		{"hadoop_lz4_compressed", "c1", vector.String.Type(), "[[abc] [def] [abc] [def]]"},
		{"old_list_structure", "a", vector.ListOf(vector.ListOf(vector.Int32.Type())), "[[[[1 2] [3 4]]]]"},
		{"datapage_v2_empty_datapage.snappy", "value", vector.Float32.Type(), "[[<nil>]]"},
		{"int96_from_spark", "a", vector.Timestamp.Type(),
			"[[1704141296123456] [1704070800000000] [253402225200000000] [1735599600000000] " +
				"[<nil>] [9089380393200000000]]"},
	} {
		data, err := os.ReadFile(corpus + c.file + ".parquet")
		if err != nil {
			t.Skip("the parquet-testing corpus is absent")
		}
		rows, _, err := reading{}.read(data, parquettest.Table{Names: []string{c.column}, Types: []vector.Type{c.as}})
		require.NoError(t, err, c.file)
		require.Equal(t, c.want, fmt.Sprint(rows))
	}
}

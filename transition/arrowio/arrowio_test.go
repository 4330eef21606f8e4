package arrowio

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"

	"accel/memory"
	"accel/vector"
	"accel/vector/vectortest"
)

func consumer(t *testing.T) *memory.Consumer {
	account := memory.NewAccount(memory.NewLimit(1 << 30))
	t.Cleanup(account.Close)
	return account.NewConsumer("test", nil)
}

// stream is the headers and bodies of IPC messages.
type stream [][2][]byte

func (s *stream) Start() error { return nil }
func (s *stream) Close() error { return nil }

func (s *stream) WritePayload(payload ipc.Payload) error {
	var body bytes.Buffer
	err := payload.SerializeBody(&body)
	*s = append(*s, [2][]byte{slices.Clone(payload.Meta().Bytes()), body.Bytes()})
	return err
}

func (s stream) rows(mem *memory.Consumer, row vector.Type) (rows [][]any, err error) {
	importer := NewImporter(mem, row)
	reader := NewReader(func() (header, body []byte, _ error) {
		if len(s) == 0 {
			return nil, nil, io.EOF
		}
		header, body, s = s[0][0], s[0][1], s[1:]
		return header, body, nil
	})
	for {
		batch, err := importer.Next()
		if err != nil {
			return nil, err
		} else if batch != nil {
			for at := range batch.N {
				rows = append(rows, nil)
				for _, column := range batch.Columns {
					rows[len(rows)-1] = append(rows[len(rows)-1], column.Value(at))
				}
			}
		} else if record, err := reader.Next(); record == nil || err != nil {
			return rows, err
		} else if err := importer.Start(array.RecordToStructArray(record)); err != nil {
			return nil, err
		}
	}
}

func exported(t *testing.T, row vector.Type, rows [][]any) (s stream) {
	builders := vector.NewBuilders(consumer(t), row.Children)
	for i, b := range builders {
		b.Reset(0)
		for _, values := range rows {
			b.AppendValue(values[i])
		}
	}
	writer := ipc.NewWriterWithPayloadWriter(&s, ipc.WithSchema(Schema(row)))
	batch := &vector.Batch{Columns: vector.Vectors(builders), Rows: vector.All(len(rows))}
	require.NoError(t, NewExporter(consumer(t), row).Export(batch, writer.Write))
	return s
}

func TestEveryTypeCrossesBothWays(t *testing.T) {
	types := []vector.Type{vector.YearMonth.Type(), vector.DayTime.Type(), vector.TimestampNTZ.Type()}
	types = append(types, vectortest.Types...)
	row := RowOf(Schema(vector.StructOf(types...)).Fields())
	require.True(t, row.Equal(vector.StructOf(types...)))
	for _, typ := range types {
		if typ.Kind == vector.String {
			continue // Random strings may be invalid UTF-8, which Arrow's validation rejects.
		}
		one := RowOf(Schema(vector.StructOf(typ)).Fields())
		rows := vectortest.RandomRows(rand.New(rand.NewPCG(1, 2)), []vector.Type{typ}, 300)
		got, err := exported(t, one, rows).rows(consumer(t), one)
		require.NoError(t, err, typ)
		require.Equal(t, fmt.Sprint(rows), fmt.Sprint(got), typ)
	}
}

func TestWideRowsCrossInParts(t *testing.T) {
	row := vector.Type{Kind: vector.Struct, Names: []string{"s"}, Children: []vector.Type{vector.String.Type()}}
	rows := slices.Repeat([][]any{{strings.Repeat("é", 100_000)}}, 50)
	s := exported(t, row, rows)
	for _, message := range s {
		require.Less(t, len(message[1]), 4<<20)
	}
	got, err := s.rows(consumer(t), row)
	require.NoError(t, err)
	require.True(t, fmt.Sprint(rows) == fmt.Sprint(got))
}

func TestDamagedMessagesGiveErrorsAndNothingWorse(t *testing.T) {
	dictionary := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}
	nested := arrow.StructOf(arrow.Field{Name: "t", Type: arrow.FixedWidthTypes.Timestamp_ms, Nullable: true})
	metadata := arrow.NewMetadata([]string{"k"}, []string{"v"})
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "a", Type: arrow.ListOf(arrow.BinaryTypes.StringView), Nullable: true, Metadata: metadata},
		{Name: "b", Type: dictionary, Nullable: true},
		{Name: "c", Type: nested, Nullable: true},
	}, nil)
	record, _, err := array.RecordFromJSON(arrowmemory.DefaultAllocator, schema, strings.NewReader(
		`[{"a": ["longer than twelve bytes", null], "b": "x", "c": {"t": 1}}, {"a": null, "b": null, "c": null}]`))
	require.NoError(t, err)
	row, mem := RowOf(schema.Fields()), consumer(t)
	for _, options := range [][]ipc.Option{nil, {ipc.WithLZ4()}} {
		var s stream
		require.NoError(t, ipc.NewWriterWithPayloadWriter(&s, append(options, ipc.WithSchema(schema))...).Write(record))
		rows, err := s.rows(mem, row)
		require.NoError(t, err)
		want := [][]any{{[]any{"longer than twelve bytes", nil}, "x", []any{int64(1000)}}, {nil, nil, nil}}
		require.Equal(t, want, rows)
		refused := 0
		for _, message := range s {
			for _, part := range message {
				for at := 0; at+4 <= len(part); at += 4 {
					word := binary.LittleEndian.Uint32(part[at:])
					for _, damage := range []uint32{0, word + 1, 1<<31 - 1, 1<<32 - 4, 1<<32 - 40} {
						binary.LittleEndian.PutUint32(part[at:], damage)
						if _, err := s.rows(mem, row); err != nil {
							require.ErrorIs(t, err, ErrInput)
							refused++
						}
						mem.FreeAll()
					}
					binary.LittleEndian.PutUint32(part[at:], word)
				}
			}
		}
		require.Greater(t, refused, 500)
	}
}

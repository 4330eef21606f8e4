package parquet

import (
	"fmt"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/stretchr/testify/require"

	"accel/parquet/parquettest"
	"accel/vector"
)

func TestOptionsRefuseOnlyWhatTheyDescribe(t *testing.T) {
	ints, times := arrow.PrimitiveTypes, arrow.FixedWidthTypes
	cents := &arrow.Decimal128Type{Precision: 9, Scale: 2}
	naive := &arrow.TimestampType{Unit: arrow.Microsecond}
	long, local := vector.Int64.Type(), vector.TimestampNTZ.Type()
	narrow := Options{ForbidsWidening: true}
	annotated := Options{ConvertsByAnnotation: true, DatetimeRebase: RebaseException}
	for i, c := range []struct {
		options Options
		stored  arrow.DataType
		value   any
		as      vector.Type
		refused bool
	}{
		{narrow, ints.Int32, 1, long, true},
		{narrow, ints.Uint32, 1, long, false},
		{narrow, ints.Int32, 1, vector.Float64.Type(), true},
		{narrow, ints.Float32, float32(1), vector.Float64.Type(), true},
		{narrow, ints.Int64, 1, vector.DecimalOf(20, 0), true},
		{narrow, ints.Uint64, uint64(1), vector.DecimalOf(20, 0), false},
		{narrow, cents, int64(1), vector.DecimalOf(30, 2), false},
		{narrow, cents, int64(1), vector.DecimalOf(30, 3), true},
		{narrow, times.Date32, int32(1), local, true},
		{narrow, times.Timestamp_us, int64(1), local, true},
		{narrow, naive, int64(1), local, false},
		{annotated, naive, int64(NoRebaseFromMicros), local, false},
		{annotated, naive, int64(NoRebaseFromMicros - 1), local, true},
		{annotated, naive, int64(1), vector.DayTime.Type(), true},
		{annotated, ints.Int64, 1, vector.DayTime.Type(), false},
		{Options{LastLogicalType: 14}, times.Float16, nil, vector.Binary.Type(), true},
		{Options{LastLogicalType: 15}, times.Float16, nil, vector.Binary.Type(), false},
	} {
		t.Run(fmt.Sprint(i, " ", c.stored, " as ", c.as), func(t *testing.T) {
			schema := arrow.NewSchema([]arrow.Field{{Name: "c0", Type: c.stored, Nullable: true}}, nil)
			table := parquettest.NewTable([]vector.Type{c.as}, [][]any{{c.value}})
			data := table.WriteAs(t, schema, pqarrow.DefaultWriterProps())
			_, _, err := reading{}.read(data, table)
			require.NoError(t, err)
			if _, _, err = (reading{options: c.options}).read(data, table); c.refused {
				require.ErrorAs(t, err, new(*RefusalError))
			} else {
				require.NoError(t, err)
			}
		})
	}
}

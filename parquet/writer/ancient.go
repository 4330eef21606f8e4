package writer

import (
	"accel/fault"
	"accel/parquet"
	"accel/vector"
	"accel/vector/simd"
)

// checkAncientValues fails if the options reject a date or a timestamp that Spark 2's calendar would read differently,
// and there is one among the values. It matches DataSourceUtils.createDateRebaseFuncInWrite and
// createTimestampRebaseFuncInWrite under the mode EXCEPTION.
func (c *column) checkAncientValues(s shredded) error {
	rejects, format := c.w.options.GetRejectsAncientDatetimes(), "Parquet"
	if c.physical == physicalInt96 {
		rejects, format = c.w.options.GetRejectsAncientInt96(), "Parquet INT96"
	}
	if !rejects || len(s.present) == 0 {
		return nil
	}
	if c.typ.Kind == vector.Date && lowest[int32](c, s) < parquet.NoRebaseFromDay ||
		c.typ.Kind == vector.Timestamp && lowest[int64](c, s) < parquet.NoRebaseFromMicros {
		return &fault.Query{
			Condition:  "INCONSISTENT_BEHAVIOR_CROSS_VERSION.WRITE_ANCIENT_DATETIME",
			Parameters: map[string]string{"format": format},
		}
	}
	return nil
}

func lowest[T int32 | int64](c *column, s shredded) T {
	lo, _ := simd.Bounds(vector.Values[T](compact(c.dense, s.values, s.present)), nil)
	return lo
}

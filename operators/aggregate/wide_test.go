package aggregate_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/operators/op/optest"
	"accel/vector"
)

// Every column of every partition has write buffers of a page or more, so wide rows must spill to few partitions.
func TestWideKeysSpillWithinTheLimit(t *testing.T) {
	const columns, groups, limit = 200, 4 * vector.MaxRows, 32 << 20
	r := optest.NewRun(t, 0, limit)
	q := query{types: slices.Repeat([]vector.Type{text}, columns), keys: columns}
	input := generate(t, q.types, 2*groups, func(builders []*vector.Builder, first int) {
		for _, builder := range builders {
			views := vector.Values[vector.View](builder.Reset(vector.MaxRows))
			for i := range views {
				views[i] = builder.NewView(strconv.AppendInt([]byte("key "), int64((first+i)%groups), 10))
			}
		}
	})
	require.Equal(t, groups, each(t, q.build(r, input, stage{}), func(*vector.Batch) {}))
	require.Positive(t, r.Metrics["spilled_bytes"])
	require.Less(t, r.PeakMemory(), int64(limit+24<<20))
}

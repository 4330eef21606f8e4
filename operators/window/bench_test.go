package window_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/operators/op/optest"
	"accel/operators/window"
	"accel/substrait"
	"accel/vector"
)

// counter yields rows whose columns are the partition number, the row number, and the row number again.
type counter struct {
	columns                   []*vector.Builder
	next, rows, partitionRows int
}

func (c *counter) Next() (*vector.Batch, error) {
	n := min(c.rows-c.next, vector.MaxRows)
	if n == 0 {
		return nil, nil
	}
	for i, divisor := range []int{c.partitionRows, 1, 1} {
		for row, values := 0, vector.Values[int64](c.columns[i].Reset(n)); row < n; row++ {
			values[row] = int64((c.next + row) / divisor)
		}
	}
	c.next += n
	return &vector.Batch{Columns: vector.Vectors(c.columns), Rows: vector.All(n)}, nil
}

func (c *counter) Close() {}

// BenchmarkRunningSum reports the time for one input row.
func BenchmarkRunningSum(b *testing.B) {
	input := &substrait.HostInput{Node: substrait.Node{Schema: schema[:3]}}
	rel := &substrait.Window{
		Node: substrait.Node{Inputs: []substrait.Rel{input}}, Ordering: ordering,
		Calls: []substrait.WindowCall{{Call: call("sum", long, columns[2]), Lower: unbounded}},
	}
	for _, partitionRows := range []int{10, 100_000} {
		b.Run(fmt.Sprint("partitions of ", partitionRows), func(b *testing.B) {
			run := optest.NewRun(b, 0, optest.Unlimited)
			builders := vector.NewBuilders(run.Scratch, schema[:3])
			rows := &counter{columns: builders, rows: b.N, partitionRows: partitionRows}
			operator, err := window.New(run.Env, rel, rows)
			require.NoError(b, err)
			for batch, err := operator.Next(); batch != nil || err != nil; batch, err = operator.Next() {
				require.NoError(b, err)
			}
		})
	}
}

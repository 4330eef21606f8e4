// Package optest is the test harness for operators. It runs an operator with different batch sizes, vector forms,
// spills and I/O failures, and checks that no memory or spill file is left behind.
package optest

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/memory"
	"accel/operators/op"
	"accel/proto/accelpb"
	"accel/spill"
	"accel/vector"
	"accel/vector/vectortest"
)

// Run is one run of an operator under test.
type Run struct {
	*op.Env
	T    testing.TB
	Rand *rand.Rand
	// Failed records that an operator returned an error. Such an operator may leave its spill files for the task to
	// remove.
	Failed bool
}

// NewRun returns a run with a memory limit in bytes. The test fails if any reservation or spill file is left at its
// end.
func NewRun(t testing.TB, seed uint64, limit int64) *Run {
	dir, source := t.TempDir(), memory.NewLimit(limit)
	task := &op.Task{
		Context: t.Context(), Spec: &accelpb.Task{Inputs: map[int32]*accelpb.Input{}}, Settings: &accelpb.Settings{},
		Memory: memory.NewAccount(source), Spill: spill.NewStore([]string{dir}), Shared: op.NewShared(source),
		BatchRows: vector.MaxRows,
	}
	task.Memory.LeastSpill = 0 // Lets even the small inputs of tests spill.
	run := &Run{Env: task.NewEnv(1, t.Name()), T: t, Rand: rand.New(rand.NewPCG(seed, 0))}
	t.Cleanup(func() {
		if !run.Failed {
			files, err := os.ReadDir(dir)
			require.NoError(t, err)
			require.Empty(t, files, "spill files that the operator left to its task")
		}
		task.Spill.Close()
		task.Memory.Close()
		task.Shared.DropUnused()
		require.Zero(t, source.Granted(), "bytes left reserved")
		files, err := os.ReadDir(dir)
		require.NoError(t, err)
		require.Empty(t, files, "spill files left")
	})
	return run
}

// Unlimited is a memory limit under which a run never needs to spill.
const Unlimited = math.MaxInt64

// Source returns an operator that outputs the given rows in batches of random sizes and vector forms. Each call frees
// the previous batch, which exposes a reader that keeps it, and may trigger a spill.
func (r *Run) Source(types []vector.Type, rows [][]any) op.Operator {
	return &source{run: r, mem: vectortest.Memory(r.T), types: types, rows: rows}
}

type source struct {
	run   *Run
	mem   *memory.Consumer
	types []vector.Type
	rows  [][]any
	ended bool
}

func (s *source) Next() (*vector.Batch, error) {
	require.False(s.run.T, s.ended, "Next after the end")
	s.mem.FreeAll()
	s.ended = len(s.rows) == 0
	if err := s.run.Memory.Settle(); err != nil || s.ended {
		return nil, err
	}
	n := min(len(s.rows), s.run.BatchRows-s.run.Rand.IntN(s.run.BatchRows/2+1))
	batch := vectortest.Batch(s.run.Rand, s.mem, s.types, s.rows[:n])
	s.rows = s.rows[n:]
	return batch, nil
}

func (s *source) Close() {}

// Drain reads an operator to its end, closes it, and returns its rows as boxed values. A spill may be triggered between
// the operator's returning a batch and Drain's reading it.
func (r *Run) Drain(operator op.Operator) (rows [][]any, err error) {
	defer func() {
		operator.Close()
		r.Failed = r.Failed || err != nil
	}()
	rows = [][]any{}
	for {
		batch, err := operator.Next()
		if batch == nil || err != nil {
			return rows, err
		}
		require.Positive(r.T, batch.Count(), "an empty batch")
		require.LessOrEqual(r.T, batch.N, vector.MaxRows)
		if err := r.Memory.Settle(); err != nil {
			return rows, err
		}
		rows = append(rows, vectortest.Rows(batch)...)
	}
}

// Check builds and runs an operator many times, and passes the rows of each run to check. The runs use several batch
// sizes, force a spill at each single point where one can occur, and force a spill at all those points. Further runs
// fail each spill I/O call in turn, and require the operator to return that error. The number of runs grows with the
// number of batches and spills, so keep the input to a few dozen rows.
func Check(t *testing.T, build func(*Run) op.Operator, check func(t testing.TB, rows [][]any)) {
	const smallBatch = 16
	errInjected := &fs.PathError{Op: "write", Path: "spill", Err: errors.New("injected I/O failure")}
	// The function run tests the operator once. It returns how many chances to spill there were, and how many spill I/O
	// calls were made.
	run := func(name string, batchRows int, spillAt func(point int) bool, failAt int) (points, calls int) {
		t.Run(name, func(t *testing.T) {
			r := NewRun(t, uint64(batchRows), Unlimited)
			r.BatchRows = batchRows
			r.Memory.ForceSpill = func() bool { points++; return spillAt(points) }
			r.Spill.BeforeIO = func() error {
				if calls++; calls == failAt {
					return errInjected
				}
				return nil
			}
			rows, err := r.Drain(build(r))
			if failAt > 0 && calls >= failAt {
				require.ErrorIs(t, err, errInjected)
				return
			}
			require.NoError(t, err)
			check(t, rows)
		})
		return points, calls
	}
	never, always := func(int) bool { return false }, func(int) bool { return true }
	run("full batches", vector.MaxRows, never, 0)
	run("single rows", 1, never, 0)
	points, _ := run("small batches", smallBatch, never, 0)
	for at := 1; at <= points; at++ {
		run(fmt.Sprint("spill at ", at), smallBatch, func(point int) bool { return point == at }, 0)
	}
	run("spill everywhere", smallBatch, always, 0)
	midway := func(point int) bool { return point == points/3 || point == 2*points/3 }
	_, calls := run("spill twice", smallBatch, midway, 0)
	for at := 1; at <= calls; at++ {
		run(fmt.Sprint("failure of I/O call ", at), smallBatch, midway, at)
	}
}

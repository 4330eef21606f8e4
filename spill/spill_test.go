package spill

import (
	"math/rand/v2"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/vector/vectortest"
)

// write spills three batches to a run. It returns the run, and the rows of each batch as text.
func write(t *testing.T, s *Store) (*Run, [][]string, error) {
	r, mem := rand.New(rand.NewPCG(1, 0)), vectortest.Memory(t)
	w := s.NewWriter(mem, vectortest.Types)
	var batches [][]string
	for _, n := range []int{1, 200, 30} {
		rows := vectortest.RandomRows(r, vectortest.Types, n)
		if err := w.Write(vectortest.Batch(r, vectortest.Memory(t), vectortest.Types, rows)); err != nil {
			return nil, nil, err
		}
		require.Zero(t, mem.Used())
		batches = append(batches, vectortest.Print(rows))
	}
	run, err := w.Finish()
	return run, batches, err
}

func read(t *testing.T, run *Run) (batches [][]string, err error) {
	mem := vectortest.Memory(t)
	reader := run.Open(mem)
	defer func() {
		reader.Close()
		require.Zero(t, mem.Used())
	}()
	for {
		b, err := reader.Next()
		if b == nil {
			return batches, err
		}
		batches = append(batches, vectortest.Print(vectortest.Rows(b)))
	}
}

func files(t *testing.T, dir string) int {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	return len(entries)
}

func TestRunsAreReadBackAndRemoved(t *testing.T) {
	dirs := []string{t.TempDir(), t.TempDir()}
	s := NewStore(dirs)
	s.nextDir = 0
	for _, dir := range dirs {
		run, want, err := write(t, s)
		require.NoError(t, err)
		require.Equal(t, 1, files(t, dir))
		require.EqualValues(t, 231, run.Rows())
		for range 2 {
			got, err := read(t, run)
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
	}
	s.Close()
	s.Close()
	require.Zero(t, files(t, dirs[0])+files(t, dirs[1]))
}

func TestAnEmptyRunHasNoFile(t *testing.T) {
	dir := t.TempDir()
	run, err := NewStore([]string{dir}).NewWriter(vectortest.Memory(t), nil).Finish()
	require.NoError(t, err)
	got, err := read(t, run)
	require.NoError(t, err)
	require.Empty(t, got)
	require.Zero(t, files(t, dir))
	run.Remove()
}

func TestEachFailedCallNamesItsPlace(t *testing.T) {
	for failAt, calls := 1, 1; calls >= failAt-1; failAt++ {
		dir := t.TempDir()
		s := NewStore([]string{dir})
		calls = 0
		s.BeforeIO = func() error {
			if calls++; calls == failAt {
				return syscall.ENOSPC
			}
			return nil
		}
		run, _, err := write(t, s)
		if err == nil {
			_, err = read(t, run)
		}
		if calls >= failAt {
			require.ErrorIs(t, err, syscall.ENOSPC)
			require.ErrorContains(t, err, dir)
		}
		s.Close()
		require.Zero(t, files(t, dir))
	}
}

func TestDamageNamesTheFile(t *testing.T) {
	for want, damage := range map[string]func([]byte) []byte{
		"truncated":                 func(data []byte) []byte { return data[:len(data)-1] },
		"body fails its checksum":   func(data []byte) []byte { data[len(data)-1]++; return data },
		"header fails its checksum": func(data []byte) []byte { data[6]++; return data },
	} {
		run, _, err := write(t, NewStore([]string{t.TempDir()}))
		require.NoError(t, err)
		data, err := os.ReadFile(run.file.path)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(run.file.path, damage(data), 0o600))
		_, err = read(t, run)
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, run.file.path)
		run.Remove()
	}
}

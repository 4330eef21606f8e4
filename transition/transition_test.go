package transition_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/proto/accelpb"
	"accel/transition"
	"accel/vector"
	"accel/vector/vectortest"
)

type batchList struct {
	batches []*vector.Batch
	err     error
}

func (l *batchList) Next() (*vector.Batch, error) {
	if len(l.batches) == 0 {
		return nil, l.err
	}
	batch := l.batches[0]
	l.batches = l.batches[1:]
	return batch, nil
}

// echo sends batches out through a Transition and back in through an adapter, and returns the rows. It stands
// in for the JVM, and opens the regions by their paths as the JVM does.
func echo(t *testing.T, dir string, input transition.Batches, types []vector.Type) ([][]any, error) {
	regions := transition.NewRegions(vectortest.Memory(t), dir)
	defer regions.Close()
	out := transition.NewTransition(regions)
	var output *accelpb.Output
	host := transition.NewRemote(regions, func(request *accelpb.Request) (_ *accelpb.Reply, err error) {
		if output == nil {
			if output, err = out.Batches(input); output == nil {
				return &accelpb.Reply{}, err
			}
		}
		if output.Region.Size > request.Region.Size {
			return &accelpb.Reply{NeedBytes: output.Region.Size}, nil
		}
		data, err := os.ReadFile(output.Region.Path)
		require.NoError(t, err)
		file, err := os.OpenFile(request.Region.Path, os.O_WRONLY, 0)
		require.NoError(t, err)
		defer file.Close()
		_, err = file.Write(data[:output.Region.Size])
		reply := &accelpb.Reply{Batches: output.Batches}
		output = nil
		return reply, err
	})
	var rows [][]any
	for adapter := host.Input(1, transition.WholeInput, types); ; {
		batch, err := adapter.Next()
		if batch == nil {
			return rows, err
		}
		rows = append(rows, vectortest.Rows(batch)...)
	}
}

func TestEveryTypeCrossesBothWays(t *testing.T) {
	dirs := []string{t.TempDir()}
	if runtime.GOOS == "linux" {
		dirs = append(dirs, "")
	}
	for _, dir := range dirs {
		r, input, want := rand.New(rand.NewPCG(1, 0)), &batchList{}, [][]any{}
		for i := range 40 {
			rows := vectortest.RandomRows(r, vectortest.Types, 1+r.IntN(1+i*i/4))
			if i == 20 {
				rows[0][9] = strings.Repeat("wider than a region ", 100_000)
			}
			input.batches = append(input.batches, vectortest.Batch(r, vectortest.Memory(t), vectortest.Types, rows))
			want = append(want, rows...)
		}
		got, err := echo(t, dir, input, vectortest.Types)
		require.NoError(t, err)
		require.Equal(t, vectortest.Print(want), vectortest.Print(got))
	}
	left, err := os.ReadDir(dirs[0])
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestRowsBeforeAnErrorAreDelivered(t *testing.T) {
	failure := errors.New("bad row")
	rows, err := echo(t, t.TempDir(), &batchList{batches: []*vector.Batch{{Rows: vector.All(3)}}, err: failure}, nil)
	require.ErrorIs(t, err, failure)
	require.Len(t, rows, 3)
}

func TestAMissingFolderIsNamed(t *testing.T) {
	dir := fmt.Sprint(t.TempDir(), "/missing")
	_, err := echo(t, dir, &batchList{}, nil)
	require.ErrorContains(t, err, dir)
}

package lines_test

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/expr/record"
	"accel/operators/op/optest"
	"accel/operators/scan/lines"
)

// read returns the records of a split of file, n at a time.
func read(t testing.TB, file []byte, split lines.Split, n int) (records []string, _ error) {
	split.FileSize = int64(len(file))
	split.ReadAt = func(into []byte, offset int64) error {
		copy(into, file[offset:][:len(into)])
		return nil
	}
	mem := optest.NewRun(t, 1, optest.Unlimited).NewConsumer(nil)
	defer mem.FreeAll()
	for reader := lines.NewReader(split, mem); ; {
		block, err := reader.Next(n)
		if block == nil {
			return records, err
		}
		for row := range block.Spans {
			records = append(records, string(block.At(row)))
		}
	}
}

var (
	lineEnd = regexp.MustCompile("\r\n|\r|\n")
	quoting = &lines.Quoting{Quote: '"', Escape: '\\'}
)

// checkSplits checks that splits of a size, together, have each line of the file once.
func checkSplits(t testing.TB, file []byte, size, n int) {
	want := lineEnd.Split(strings.TrimPrefix(string(file), "\ufeff"), -1)
	if want[len(want)-1] == "" {
		want = want[:len(want)-1]
	}
	got := []string{}
	for start := 0; start < len(file); start += size {
		records, err := read(t, file, lines.Split{Start: int64(start), End: int64(min(start+size, len(file)))}, n)
		require.NoError(t, err)
		got = append(got, records...)
	}
	require.Equal(t, want, got)
}

func FuzzSplits(f *testing.F) {
	for size := range uint8(8) {
		f.Add([]byte("\ufeffab\r\n\r\nc\rd\n\n\r\ref\r\r\ng\r"), size, size)
	}
	f.Fuzz(func(t *testing.T, file []byte, size, n uint8) {
		checkSplits(t, file, int(size)+1+len(file)/20, int(n)+1)
		records, _ := read(t, file, lines.Split{End: int64(len(file)), Quoting: quoting}, int(n)+1)
		for _, text := range records {
			require.True(t, bytes.Contains(file, []byte(text)))
		}
	})
}

func TestLinesAcrossBlocks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, longest := range []int{2, 300, 2 * lines.BlockBytes} {
		var file []byte
		for len(file) < 3*lines.BlockBytes {
			file = append(file, bytes.Repeat([]byte{'a' + byte(len(file)%26)}, random.IntN(longest))...)
			file = append(file, []string{"\n", "\r\n", "\r"}[random.IntN(3)]...)
		}
		checkSplits(t, file, 700_001, 4096)
	}
}

func TestOverlongLineIsRefused(t *testing.T) {
	file := append([]byte("first\n"), make([]byte, record.MaxBytes+1)...)
	records, err := read(t, append(file, "\nlast"...), lines.Split{End: 100}, 10)
	require.ErrorIs(t, err, lines.ErrTooLong)
	require.Equal(t, []string{"first"}, records)
}

func TestQuotedLineEndsStayInTheirRecord(t *testing.T) {
	file := []byte("a,\"b\r\n\\\"c\"\r\nd\r\ne\nf")
	records, err := read(t, file, lines.Split{End: int64(len(file)), Quoting: quoting}, 10)
	require.ErrorIs(t, err, lines.ErrUnclear)
	require.Equal(t, []string{"a,\"b\r\n\\\"c\"", "d"}, records)
}

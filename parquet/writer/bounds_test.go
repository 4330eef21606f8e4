package writer

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/stretchr/testify/require"

	"accel/parquet"
	"accel/vector"
	"accel/vector/vectortest"
)

func indexesOf(t *testing.T, reader *file.Reader, group, column int) (metadata.ColumnIndex, metadata.OffsetIndex) {
	indexes, err := reader.GetPageIndexReader().RowGroup(group)
	require.NoError(t, err)
	bounds, err := indexes.GetColumnIndex(column)
	require.NoError(t, err)
	pages, err := indexes.GetOffsetIndex(column)
	require.NoError(t, err)
	return bounds, pages
}

// decodeBound decodes a PLAIN value from the statistics into the same Go type as like.
func decodeBound(plain []byte, like any) any {
	var padded [8]byte
	copy(padded[:], plain)
	word := binary.LittleEndian.Uint64(padded[:])
	switch like.(type) {
	case bool:
		return word != 0
	case int8:
		return int8(word)
	case int16:
		return int16(word)
	case int32:
		return int32(word)
	case int64:
		return int64(word)
	case float32:
		return math.Float32frombits(uint32(word))
	case float64:
		return math.Float64frombits(word)
	case string:
		return string(plain)
	}
	n := new(big.Int).SetBytes(plain)
	wide, _ := vector.Int128FromBig(n.Sub(n, new(big.Int).Lsh(big.NewInt(int64(plain[0]>>7)), uint(8*len(plain)))))
	return wide
}

// requireBounds checks the statistics of some values that have no NaN.
func requireBounds(t *testing.T, values []any, nulls int64, lo, hi []byte) {
	present := slices.DeleteFunc(slices.Clone(values), func(v any) bool { return v == nil })
	require.EqualValues(t, len(values)-len(present), nulls)
	if len(present) == 0 {
		require.Empty(t, append(lo, hi...))
		return
	}
	require.Zero(t, vectortest.Compare(slices.MinFunc(present, vectortest.Compare), decodeBound(lo, present[0])))
	require.Zero(t, vectortest.Compare(slices.MaxFunc(present, vectortest.Compare), decodeBound(hi, present[0])))
}

func TestChunksAndPagesHaveExactBounds(t *testing.T) {
	types := slices.DeleteFunc(slices.Clone(vectortest.Types), func(t vector.Type) bool {
		return t.Kind == vector.Null || t.Nested()
	})
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 2))
		rows := vectortest.RandomRows(r, types, oneOf(r, 3, 12, 400))
		reader := open(t, start(t, seed, randomOptions(r, types, rows), types).all(types, rows))
		for g, group := range reader.MetaData().RowGroups {
			for c, chunk := range group.Columns {
				values, stats := vectortest.Column(rows[:group.NumRows], c), chunk.MetaData.Statistics
				if slices.ContainsFunc(values, parquet.IsNaN) {
					require.Nil(t, stats.MaxValue)
					require.False(t, chunk.IsSetColumnIndexOffset())
					continue
				}
				requireBounds(t, values, stats.GetNullCount(), stats.MinValue, stats.MaxValue)
				index, pages := indexesOf(t, reader, g, c)
				for p, page := range slices.Backward(pages.GetPageLocations()) {
					inPage, nulls := values[page.FirstRowIndex:], index.GetNullCounts()[p]
					requireBounds(t, inPage, nulls, index.GetMinValues()[p], index.GetMaxValues()[p])
					require.Equal(t, int(nulls) == len(inPage), index.GetNullPages()[p])
					values = values[:page.FirstRowIndex]
				}
				require.Empty(t, values)
			}
			rows = rows[group.NumRows:]
		}
	}
}

func TestTheOrderOfPages(t *testing.T) {
	types := []vector.Type{vector.String.Type()}
	options := defaults(types)
	options.PageRows = 2
	for want, values := range map[string][]any{
		"ASCENDING":  {"a", "c", nil, nil, "b", "c"},
		"DESCENDING": {"b", "c", "a", "c"},
		"UNORDERED":  {"a", "d", "b", "c"},
	} {
		index, _ := indexesOf(t, open(t, start(t, 1, options, types).all(types, rowsOf(values...))), 0, 0)
		require.Equal(t, want, index.GetBoundaryOrder().String())
	}
}

func TestABoundOfZeroTakesInBothZeros(t *testing.T) {
	for _, zero := range []float64{0, math.Copysign(0, -1)} {
		b := floatBounds([]float64{zero})
		require.True(t, math.Signbit(b.lo.(float64)))
		require.False(t, math.Signbit(b.hi.(float64)))
	}
}

func TestTruncatedBoundsStillBound(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 3))
	parts := []string{"a", "\x7f", "é", "€", "\ud7ff", "\ufffd", "\U0010ffff", "\xff", "\x80", "\xe2"}
	for range 2000 {
		var text strings.Builder
		for common := oneOf(r, parts...); text.Len() < 60+r.IntN(20); {
			text.WriteString(oneOf(r, common, common, oneOf(r, parts[:7]...)))
		}
		s := "a" + text.String()
		b := bounds{lo: s, hi: s}.truncated()
		lo, hi := b.lo.(string), b.hi.(string)
		require.True(t, lo <= s && s <= hi, "%q", s)
		require.LessOrEqual(t, max(len(lo), len(hi)-1), maxPageBound, "%q", s)
		require.True(t, !utf8.ValidString(s) || utf8.ValidString(lo) && utf8.ValidString(hi), "%q", s)
	}
	highest := strings.Repeat("\xff", 100)
	require.Equal(t, highest, above(highest))
}

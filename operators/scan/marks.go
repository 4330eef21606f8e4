package scan

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/RoaringBitmap/roaring/v2"

	"accel/memory"
	"accel/operators/op"
	"accel/proto/accelpb"
	"accel/vector"
)

var errManyRows = fileError{errors.New("the file's bitmap of rows is malformed, or has an index of 2^32 or more")}

// marks is a split's bitmap of rows, with one bit for each row of the file up to the last marked one.
type marks struct {
	words []uint64
	// flip is XORed with a word to get the bits of the live rows: all ones if the marked rows are dropped.
	flip uint64
	live []int32
}

// loadMarks fetches the bitmap of the split with this index.
//
// A 64-bit Roaring bitmap is a count of buckets, each of which is the upper half of its values and a 32-bit bitmap of
// their lower halves. The rows of any usual file lie in bucket 0.
func loadMarks(env *op.Env, mem *memory.Consumer, index int) (*marks, error) {
	data, err := env.Host.Marks(env.Node, index)
	if err != nil {
		return nil, fromHost(err)
	}
	const countBytes, keyBytes = 8, 4
	bitmap := roaring.New()
	switch {
	case len(data) == countBytes && binary.LittleEndian.Uint64(data) == 0:
	case len(data) < countBytes+keyBytes, binary.LittleEndian.Uint64(data) != 1,
		binary.LittleEndian.Uint32(data[countBytes:]) != 0:
		return nil, errManyRows
	default:
		// This copies the bytes, which a spill during the reservation below might otherwise outlive.
		if err := bitmap.UnmarshalBinary(data[countBytes+keyBytes:]); err != nil {
			return nil, fileError{err}
		}
	}
	size := int(bitmap.DenseSize())
	if err := mem.Reserve(memory.Footprint(8 * size)); err != nil {
		return nil, err
	}
	m := &marks{words: memory.MakeZeroed[uint64](mem, size), live: memory.Make[int32](mem, vector.MaxRows)}
	bitmap.WriteDenseTo(m.words)
	if env.Input().GetSplits()[index].GetMarks() == accelpb.Split_MARKS_DROP {
		m.flip = ^m.flip
	}
	return m, nil
}

// liveRows returns the rows to output, of the n that start at the index first in the file. The result is valid until
// the next call.
func (m *marks) liveRows(first int64, n int) vector.Rows {
	count, live := 0, m.live
	for at := 0; at < n; at += 64 {
		word := m.wordAt(first+int64(at)) ^ m.flip
		if n-at < 64 {
			word &= 1<<(n-at) - 1
		}
		if word == ^uint64(0) {
			count += copy(live[count:], vector.Iota(at + 64)[at:])
			continue
		}
		for ; word != 0; word &= word - 1 {
			live[count] = int32(at + bits.TrailingZeros64(word))
			count++
		}
	}
	return vector.All(n).With(live[:count])
}

// wordAt returns the marks of the 64 rows that start at a row.
func (m *marks) wordAt(row int64) (word uint64) {
	i, shift := row/64, row%64
	if i < int64(len(m.words)) {
		word = m.words[i] >> shift
	}
	if i+1 < int64(len(m.words)) {
		word |= m.words[i+1] << (64 - shift)
	}
	return word
}

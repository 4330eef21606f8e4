package writer

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"unicode/utf8"
	"unsafe"

	"accel/parquet"
	"accel/vector"
	"accel/vector/simd"
)

// As in parquet-mr, a string in the column index is truncated to maxPageBound bytes, and a chunk's minimum
// and maximum are omitted if together they reach maxChunkBounds bytes.
const maxPageBound, maxChunkBounds = 64, 4096

// bounds are the minimum and maximum of some values, boxed. Both are nil if there are no values.
type bounds struct {
	lo, hi any
	// nan is set if a value is NaN, and then no bounds are written. Spark treats NaN as the greatest value, so a reader
	// that pruned by bounds that leave NaN out would lose rows.
	nan bool
}

func (b *bounds) merge(other bounds) {
	switch b.nan = b.nan || other.nan; {
	case other.lo == nil:
	case b.lo == nil:
		b.lo, b.hi = other.lo, other.hi
	default:
		b.lo = slices.MinFunc([]any{b.lo, other.lo}, parquet.Compare)
		b.hi = slices.MaxFunc([]any{b.hi, other.hi}, parquet.Compare)
	}
}

// boundsOf returns the bounds of a flat vector that has no nulls.
func boundsOf(v *vector.Vector) bounds {
	if v.Len == 0 {
		return bounds{}
	}
	var b bounds
	switch v.Type.Layout() {
	case vector.LayoutBool:
		b.lo, b.hi = bytes.IndexByte(v.Data, 0) < 0, bytes.IndexByte(v.Data, 1) >= 0
	case vector.LayoutInt8:
		b.lo, b.hi = slices.Min(vector.Values[int8](v)), slices.Max(vector.Values[int8](v))
	case vector.LayoutInt16:
		b.lo, b.hi = slices.Min(vector.Values[int16](v)), slices.Max(vector.Values[int16](v))
	case vector.LayoutInt32:
		b.lo, b.hi = simd.Bounds(vector.Values[int32](v), nil)
	case vector.LayoutInt64:
		b.lo, b.hi = simd.Bounds(vector.Values[int64](v), nil)
	case vector.LayoutInt128:
		values := vector.Values[vector.Int128](v)
		b.lo, b.hi = slices.MinFunc(values, vector.Int128.Compare), slices.MaxFunc(values, vector.Int128.Compare)
	case vector.LayoutFloat32:
		b = floatBounds(vector.Values[float32](v))
	case vector.LayoutFloat64:
		b = floatBounds(vector.Values[float64](v))
	default:
		b = viewBounds(vector.Values[vector.View](v))
	}
	return b
}

// floatBounds returns the bounds of floats. As Parquet's specification asks, a minimum of zero is written as
// -0.0, and a maximum of zero as +0.0.
func floatBounds[T float32 | float64](values []T) bounds {
	lo, hi := values[0], values[0]
	for _, x := range values {
		if x >= lo && x <= hi {
			continue
		}
		if math.IsNaN(float64(x)) {
			return bounds{nan: true}
		}
		lo, hi = min(lo, x), max(hi, x)
	}
	if lo == 0 {
		lo = T(math.Copysign(0, -1))
	}
	if hi == 0 {
		hi = 0
	}
	return bounds{lo: lo, hi: hi}
}

func viewBounds(views []vector.View) bounds {
	lo, hi := &views[0], &views[0]
	loKey, hiKey := keyOf(lo), keyOf(hi)
	for i := range views {
		view := &views[i]
		key := keyOf(view)
		if key.less(loKey) || key == loKey && view.Compare(lo) < 0 {
			lo, loKey = view, key
		}
		if hiKey.less(key) || key == hiKey && view.Compare(hi) > 0 {
			hi, hiKey = view, key
		}
	}
	return bounds{lo: clip(lo), hi: clip(hi)}
}

// clip copies at most maxChunkBounds bytes of a string. The rest is not needed, because a bound of that
// length is always truncated further or omitted.
func clip(view *vector.View) string { return string(view.Bytes()[:min(view.Len(), maxChunkBounds)]) }

// key is the first 12 bytes of a string, padded with zeros. If two keys differ, they compare as their strings do.
type key struct {
	head uint64
	tail uint32
}

func keyOf(view *vector.View) key {
	data := (*[vector.InlineLen]byte)(unsafe.Pointer(unsafe.SliceData(view.Bytes())))
	return key{binary.BigEndian.Uint64(data[:]), binary.BigEndian.Uint32(data[8:])}
}

func (k key) less(other key) bool {
	return k.head < other.head || k.head == other.head && k.tail < other.tail
}

// truncated shortens string bounds for the column index. The result still bounds all the values, and valid
// UTF-8 stays valid.
func (b bounds) truncated() bounds {
	if lo, ok := b.lo.(string); ok {
		b.lo, b.hi = string([]byte(prefix(lo))), above(b.hi.(string))
	}
	return b
}

func prefix(s string) string {
	if len(s) <= maxPageBound {
		return s
	}
	n := maxPageBound
	for n > maxPageBound-utf8.UTFMax && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}

// above returns a short upper bound for s. It truncates s and increments the last character, so that
// "abcd..." might become "abd". It returns s itself if s is short, or if no character can be incremented.
func above(s string) string {
	for p := prefix(s); len(p) < len(s) && p != ""; {
		last, size := utf8.DecodeLastRuneInString(p)
		p = p[:len(p)-size]
		if last == utf8.RuneError && size == 1 {
			if b := s[len(p)]; b < math.MaxUint8 {
				return p + string([]byte{b + 1})
			}
		} else if utf8.ValidRune(last + 1) {
			return p + string(last+1)
		}
	}
	return s
}

package writer

import (
	"encoding/binary"
	"unsafe"

	"accel/memory"
	"accel/proto/accelpb"
	"accel/vector"
	"accel/vector/simd"
)

// Parquet's physical types.
const (
	physicalBoolean = iota
	physicalInt32
	physicalInt64
	physicalInt96
	physicalFloat
	physicalDouble
	physicalBytes
	physicalFixed
)

// storage describes how the values of a Spark type are stored in a PLAIN page.
type storage struct {
	physical int
	// width is the size of a value. For a byte array it is the size of the length prefix. A boolean takes a
	// byte here, and is packed into a bit when the page ends.
	width int
	// plain writes the PLAIN encoding of a flat vector without nulls into dst. It may write 16 bytes past the end.
	plain func(dst []byte, v *vector.Vector)
}

var storages = map[vector.Layout]storage{
	vector.LayoutBool:    {physicalBoolean, 1, plainCopy},
	vector.LayoutInt8:    {physicalInt32, 4, plainWidened[int8]},
	vector.LayoutInt16:   {physicalInt32, 4, plainWidened[int16]},
	vector.LayoutInt32:   {physicalInt32, 4, plainCopy},
	vector.LayoutInt64:   {physicalInt64, 8, plainCopy},
	vector.LayoutFloat32: {physicalFloat, 4, plainCopy},
	vector.LayoutFloat64: {physicalDouble, 8, plainCopy},
	vector.LayoutView:    {physicalBytes, 4, plainViews},
}

// maxPrecision32 is the most digits of a decimal that is stored as an int32.
const maxPrecision32 = 9

func storageOf(t vector.Type, timestamps accelpb.ParquetWrite_Timestamps) (storage, annotation) {
	a := annotations[t.Kind]
	a.precision, a.scale = t.Precision, t.Scale
	switch {
	case t.Kind == vector.Timestamp && timestamps == accelpb.ParquetWrite_TIMESTAMPS_INT96:
		return storage{physicalInt96, 12, plainInt96}, annotation{}
	case t.Kind == vector.Timestamp && timestamps == accelpb.ParquetWrite_TIMESTAMPS_MILLIS:
		return storage{physicalInt64, 8, plainMillis}, millisAnnotation
	case t.Kind == vector.Decimal && t.Precision <= maxPrecision32:
		return storage{physicalInt32, 4, plainNarrowed}, a
	case t.Layout() == vector.LayoutInt128:
		return storage{physicalFixed, vector.Pow10[t.Precision].Big().BitLen()/8 + 1, plainBigEndian}, a
	}
	return storages[t.Layout()], a
}

// plainSize returns the size of the listed rows of v in the PLAIN encoding. v may have any vector.Form.
func (s *storage) plainSize(v *vector.Vector, rows []int32) int {
	size := len(rows) * s.width
	switch {
	case s.physical != physicalBytes || len(rows) == 0:
	case v.Form == vector.Constant:
		size += len(rows) * vector.Values[vector.View](v)[0].Len()
	case v.Form == vector.Dictionary:
		views, indices := vector.Values[vector.View](v.Dict), vector.Values[int32](v)
		for _, row := range rows {
			size += views[indices[row]].Len()
		}
	default:
		views := vector.Values[vector.View](v)
		for _, row := range rows {
			size += views[row].Len()
		}
	}
	return size
}

func plainCopy(dst []byte, v *vector.Vector) { copy(dst, v.Data) }

func plainWidened[T int8 | int16](dst []byte, v *vector.Vector) {
	values := vector.Values[T](v)
	out := memory.Cast[int32](dst)[:len(values)]
	for i, x := range values {
		out[i] = int32(x)
	}
}

func plainNarrowed(dst []byte, v *vector.Vector) {
	simd.Narrow(memory.Cast[int32](dst), vector.Values[int64](v), 0, 0)
}

func plainMillis(dst []byte, v *vector.Vector) {
	out := memory.Cast[int64](dst)
	for i, micros := range vector.Values[int64](v) {
		// The second term makes a negative timestamp round down, not towards zero.
		out[i] = micros/1000 + micros%1000>>63
	}
}

// plainInt96 writes timestamps as INT96. It matches Spark's DateTimeUtils.toJulianDay, including its rounding
// and its overflow.
func plainInt96(dst []byte, v *vector.Vector) {
	const microsPerDay, julianEpoch = 86_400_000_000, 2_440_588
	for i, micros := range vector.Values[int64](v) {
		julian, out := micros+julianEpoch*microsPerDay, (*[12]byte)(dst[12*i:])
		binary.LittleEndian.PutUint64(out[:], uint64(julian%microsPerDay*1000))
		binary.LittleEndian.PutUint32(out[8:], uint32(julian/microsPerDay))
	}
}

func plainBigEndian(dst []byte, v *vector.Vector) {
	var whole [16]byte
	for i, x := range vector.Values[vector.Int128](v) {
		width := len(dst) / v.Len
		binary.BigEndian.PutUint64(whole[:], uint64(x.Hi))
		binary.BigEndian.PutUint64(whole[8:], x.Lo)
		copy(dst[i*width:], whole[16-width:])
	}
}

// plainViews writes byte arrays. A vector.View starts with a 4-byte length, and that of a short string has the string's
// bytes next, just as in the PLAIN encoding. So a short string is written by copying its view.
func plainViews(dst []byte, v *vector.Vector) {
	views, at := vector.Values[vector.View](v), 0
	for i := range views {
		view := &views[i]
		*(*vector.View)(unsafe.Pointer(&dst[at])) = *view
		if !view.Inline() {
			copy(dst[at+4:], view.Bytes())
		}
		at += 4 + view.Len()
	}
}

// appendBits packs booleans, which take a byte each in bools, into bits, and appends those to dst.
func appendBits(dst, bools []byte) []byte {
	const gather = 0x0102040810204080 // Multiplying by this moves the low bit of byte i to bit 56+i.
	for ; len(bools) >= 8; bools = bools[8:] {
		dst = append(dst, byte(binary.LittleEndian.Uint64(bools)*gather>>56))
	}
	if len(bools) == 0 {
		return dst
	}
	var last [8]byte
	copy(last[:], bools)
	return appendBits(dst, last[:])
}

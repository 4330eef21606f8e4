package vector

import (
	"bytes"
	"cmp"
	"math/bits"
	"unsafe"

	"accel/memory"
)

// InlineLen is the length of the longest string that is stored inside its View.
const InlineLen = 12

// View is a string or a binary value in 16 bytes. It has no Go pointer, so the garbage collector need not scan it.
//
//	         Head                      Tail
//	inline   length (4) | bytes 0-3    bytes 4-11, padded with zeros    up to InlineLen bytes
//	long     length (4) | bytes 0-3    address of all the bytes         more than that
//
// Two inline views are equal exactly when their Head and Tail are. The zero View is the empty string. A long view does
// not keep its bytes alive, so they must lie outside Go's heap: in a buffer of package memory, or in shared memory.
type View struct{ Head, Tail uint64 }

// ViewOf returns a view of b. A short b is copied into the view, and a long one is referred to.
func ViewOf(b []byte) View {
	if len(b) > InlineLen {
		data := unsafe.Pointer(unsafe.SliceData(b))
		return View{uint64(len(b)) | uint64(*(*uint32)(data))<<32, uint64(uintptr(data))}
	}
	v := View{Head: uint64(len(b))}
	copy((*[16]byte)(unsafe.Pointer(&v))[4:], b)
	return v
}

// inlineMasks[n] has ones in the bytes of a View that hold an inline string of length n.
var inlineMasks = func() (masks [InlineLen + 1]View) {
	for n := range masks {
		masks[n] = ViewOf(bytes.Repeat([]byte{0xff}, n))
		masks[n].Head &^= 0xffffffff
	}
	return masks
}()

// ViewAt is a faster ViewOf for the n bytes at data. It reads InlineLen bytes even if n is less, which is safe because
// buffers end with memory.Slack spare bytes. It has no branch, since a column that mixes short and long strings would
// often mispredict one.
func ViewAt(data unsafe.Pointer, n int) View {
	long := uint64((InlineLen - int64(uint32(n))) >> 63)
	mask := &inlineMasks[uint64(n)&^long|InlineLen&long]
	return View{
		uint64(*(*uint32)(data))<<32&mask.Head | uint64(n),
		*(*uint64)(unsafe.Add(data, 4))&mask.Tail&^long | uint64(uintptr(data))&long,
	}
}

// CopyView returns a view of a copy of b, which takes space in arena only if it is long.
func CopyView(arena *memory.Arena, b []byte) View {
	if len(b) > InlineLen {
		b = append(arena.Alloc(len(b))[:0], b...)
	}
	return ViewOf(b)
}

// Len is the number of bytes.
func (v View) Len() int { return int(uint32(v.Head)) }

// Inline reports whether the view holds its bytes itself.
func (v View) Inline() bool { return uint32(v.Head) <= InlineLen }

// Bytes returns the value, read-only. For an inline view it points into *v.
func (v *View) Bytes() []byte {
	data := unsafe.Add(unsafe.Pointer(v), 4)
	if !v.Inline() {
		data = *(*unsafe.Pointer)(unsafe.Pointer(&v.Tail))
	}
	return unsafe.Slice((*byte)(data), v.Len())
}

// CopyTo writes the value's bytes at dst, which must have room for at least InlineLen bytes even if the value is
// shorter. It copies up to 24 bytes with three overlapping 8-byte moves, which is faster than calling copy.
func (v *View) CopyTo(dst unsafe.Pointer) {
	n := v.Len()
	if n > 3*8 {
		copy(unsafe.Slice((*byte)(dst), n), v.Bytes())
		return
	}
	long := (InlineLen - n) >> 63
	src := unsafe.Add(unsafe.Pointer(v), int(uintptr(v.Tail)-uintptr(unsafe.Pointer(v)))&long|4&^long)
	last := (n-InlineLen)&long + InlineLen - 8
	*(*uint64)(dst) = *(*uint64)(src)
	*(*uint64)(unsafe.Add(dst, last>>1)) = *(*uint64)(unsafe.Add(src, last>>1))
	*(*uint64)(unsafe.Add(dst, last)) = *(*uint64)(unsafe.Add(src, last))
}

// Text returns Bytes as a string, without a copy. The string is valid only as long as the bytes are.
func (v *View) Text() string {
	b := v.Bytes()
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// Equal reports whether the values are the same.
func (v *View) Equal(w *View) bool {
	return v.Head == w.Head && (v.Tail == w.Tail || !v.Inline() && v.Text() == w.Text())
}

// Prefix returns the first four bytes as a big-endian number. If two values have different prefixes, they are ordered
// as their prefixes are.
func (v View) Prefix() uint32 { return bits.ReverseBytes32(uint32(v.Head >> 32)) }

// LongPrefix is Prefix for the first eight bytes.
func (v *View) LongPrefix() uint64 {
	long := (InlineLen - v.Len()) >> 63
	data := unsafe.Add(unsafe.Pointer(v), int(uintptr(v.Tail)-uintptr(unsafe.Pointer(v)))&long|4&^long)
	return bits.ReverseBytes64(*(*uint64)(data))
}

// Compare returns -1, 0 or 1. It orders values by their unsigned bytes, as Spark's default collation UTF8_BINARY does
// (UTF8String.binaryCompare).
func (v *View) Compare(w *View) int {
	if a, b := v.Prefix(), w.Prefix(); a != b {
		return cmp.Compare(a, b)
	}
	return bytes.Compare(v.Bytes(), w.Bytes())
}

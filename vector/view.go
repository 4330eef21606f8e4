package vector

import (
	"bytes"
	"cmp"
	"math/bits"
	"unsafe"

	"accel/memory"
)

// InlineLen is the longest string that a View holds itself.
const InlineLen = 12

// View is a string or a binary value, in 16 bytes that the collector need not scan.
//
//	Head                        Tail
//	length (4) | bytes 0-3      bytes 4-11, padded with zeros     up to InlineLen bytes
//	length (4) | bytes 0-3      address of all the bytes          longer
//
// Two inline views are equal exactly when their words are. The zero View is the empty string. A long
// one does not keep its bytes alive: they must lie in a buffer of package memory or a shared region.
type View struct{ Head, Tail uint64 }

// ViewOf returns a view of b, which it copies if short and refers to if long.
func ViewOf(b []byte) View {
	if len(b) > InlineLen {
		data := unsafe.Pointer(unsafe.SliceData(b))
		return View{uint64(len(b)) | uint64(*(*uint32)(data))<<32, uint64(uintptr(data))}
	}
	v := View{Head: uint64(len(b))}
	copy((*[16]byte)(unsafe.Pointer(&v))[4:], b)
	return v
}

// inlineMasks keeps the bytes of an inline view that its length uses.
var inlineMasks = func() (masks [InlineLen + 1]View) {
	for n := range masks {
		masks[n] = ViewOf(bytes.Repeat([]byte{0xff}, n))
		masks[n].Head &^= 0xffffffff
	}
	return masks
}()

// ViewAt is ViewOf for the n bytes at data, for hot loops. It reads InlineLen bytes whatever n is,
// which the Slack of a buffer allows. It does not branch, since many a column has both kinds of view.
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

// CopyTo writes the value at dst, which must also have room for InlineLen bytes. For short values it
// neither branches nor calls, where copy would do both.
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

// Text is Bytes as a string, with no copy and no longer a life.
func (v *View) Text() string {
	b := v.Bytes()
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// Equal reports whether the values are the same.
func (v *View) Equal(w *View) bool {
	return v.Head == w.Head && (v.Tail == w.Tail || !v.Inline() && v.Text() == w.Text())
}

// Prefix is the first four bytes as a number. Values whose prefixes differ are in the order of those.
func (v View) Prefix() uint32 { return bits.ReverseBytes32(uint32(v.Head >> 32)) }

// Compare orders values by their unsigned bytes, as Spark's UTF8_BINARY does.
func (v *View) Compare(w *View) int {
	if a, b := v.Prefix(), w.Prefix(); a != b {
		return cmp.Compare(a, b)
	}
	return bytes.Compare(v.Bytes(), w.Bytes())
}

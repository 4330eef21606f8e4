package hashtable

import (
	"unsafe"

	"accel/memory"
	"accel/vector"
)

// maxInlineBytes is the size of the widest key that fits in three words together with its 4-byte id.
const maxInlineBytes = 20

// layout says how a key is packed into a row of 64-bit words:
//
//	views | other values, widest first | a null bit per column | zeros
//
// A null value is stored as zeros, a float is normalized, and a nested value is a view of its serialized bytes. So two
// keys are equal exactly when their words are, except that long views must be compared by their bytes.
type layout struct {
	types []vector.Type
	// offsets has the position of each column's value in a packed key, and nullsAt that of the null bits, in bytes.
	offsets      []int
	nullsAt      int
	views, words int
	// inline says that the key is small enough to be stored in the hash slots themselves. The upper half of its last
	// 64-bit word is then left free for the key's id.
	inline bool
}

func newLayout(types []vector.Type) *layout {
	l := &layout{types: types, offsets: make([]int, len(types))}
	for i, t := range types {
		if isView(t) {
			l.offsets[i] = l.nullsAt
			l.nullsAt += 16
			l.views++
		}
	}
	for width := 16; width > 0; width /= 2 {
		for i, t := range types {
			if !isView(t) && t.Layout().Width() == width {
				l.offsets[i] = l.nullsAt
				l.nullsAt += width
			}
		}
	}
	size := l.nullsAt + (len(types)+7)/8
	if l.inline = l.views == 0 && size <= maxInlineBytes; l.inline {
		size += 4
	}
	l.words = max(2, (size+7)/8)
	return l
}

func isView(t vector.Type) bool { return t.Nested() || t.Layout() == vector.LayoutView }

// IsInteger reports whether values of the type are stored as signed integers of up to 64 bits.
func IsInteger(t vector.Type) bool {
	return t.Layout() >= vector.LayoutInt8 && t.Layout() <= vector.LayoutInt64
}

// equal compares two packed keys.
func (l *layout) equal(a, b []uint64) bool {
	b = b[:len(a)]
	var differ uint64
	for i, word := range a {
		differ |= word ^ b[i]
	}
	if differ == 0 || l.views == 0 {
		return differ == 0
	}
	for i := 2 * l.views; i < len(a); i++ {
		if a[i] != b[i] {
			return false
		}
	}
	for i := range l.views {
		if !viewAt(a, i).Equal(viewAt(b, i)) {
			return false
		}
	}
	return true
}

func viewAt(key []uint64, i int) *vector.View { return (*vector.View)(unsafe.Pointer(&key[2*i])) }

// at returns &s[i] with no bounds check. The caller must know that i is in range, for example because it is masked.
func at[T any](s []T, i int) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(s)), i*int(unsafe.Sizeof(s[0]))))
}

// freeBuffer frees a buffer and sets it to nil.
func freeBuffer[T any](mem *memory.Consumer, s *[]T) {
	memory.Free(mem, *s)
	*s = nil
}

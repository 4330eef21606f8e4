package variant

import (
	"cmp"

	"accel/vector"
)

const version = 1

// Metadata is the list of keys to which a value's objects refer.
type Metadata struct {
	data           []byte
	n, width, keys int32
}

// MetadataOf checks the header of some metadata. Its keys are checked only when they are read.
func MetadataOf(data []byte) (_ Metadata, ok bool) {
	if len(data) == 0 || data[0]&0xf != version || len(data) > MaxBytes {
		return Metadata{}, false
	}
	width := 1 + int(data[0]>>6)
	if len(data) <= width {
		return Metadata{}, false
	}
	n := unsigned(data, 1, width)
	keys := 1 + (n+2)*width
	if keys > len(data) {
		return Metadata{}, false
	}
	return Metadata{data: data, n: int32(n), width: int32(width), keys: int32(keys)}, true
}

// Key returns the key that has an id. It need not be valid UTF-8.
func (m *Metadata) Key(id int) (_ []byte, ok bool) {
	if id >= int(m.n) {
		return nil, false
	}
	width, keys := int(m.width), m.data[m.keys:]
	at := 1 + (id+1)*width
	start, end := unsigned(m.data, at, width), unsigned(m.data, at+width, width)
	if start > end || end > len(keys) {
		return nil, false
	}
	return keys[start:end], true
}

// CompareKeys orders the fields of an object as Spark does, by Java's String.compareTo. That compares UTF-16, in which
// the characters from U+E000 to U+FFFF come last, after those of four bytes in UTF-8.
func CompareKeys[A, B string | []byte](a A, b B) int {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return cmp.Compare(rankOf(a[i]), rankOf(b[i]))
		}
	}
	return cmp.Compare(len(a), len(b))
}

func rankOf(c byte) int { return int(c) + 0x100*vector.Bit(c&^1 == 0xee) }

package parquet

import "encoding/binary"

// The types of Thrift's compact protocol.
const (
	thriftStop = iota
	thriftTrue
	thriftFalse
	thriftByte
	thriftInt16
	thriftInt32
	thriftInt64
	thriftDouble
	thriftBinary
	thriftList
	thriftSet
	thriftMap
	thriftStruct
)

const maxThriftDepth = 32

// thrift parses Thrift's compact protocol without allocating. It also serves for the varints of Parquet's encodings.
// After a failure, failed is set and every method returns zero, so a caller needs to check only once, at the end.
type thrift struct {
	data   []byte
	failed bool
}

func (t *thrift) fail() { t.data, t.failed = nil, true }

func (t *thrift) take(n uint64) []byte {
	if n > uint64(len(t.data)) {
		t.fail()
		return nil
	}
	taken := t.data[:n]
	t.data = t.data[n:]
	return taken
}

func (t *thrift) byte() byte {
	if b := t.take(1); b != nil {
		return b[0]
	}
	return 0
}

func (t *thrift) uvarint() uint64 {
	value, n := binary.Uvarint(t.data)
	if n <= 0 {
		t.fail()
		return 0
	}
	t.data = t.data[n:]
	return value
}

func (t *thrift) int() int64 {
	zigzag := t.uvarint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// size reads an int32 that must not be negative.
func (t *thrift) size() int {
	n := t.int()
	if n < 0 || n != int64(int32(n)) {
		t.fail()
		return 0
	}
	return int(n)
}

func (t *thrift) binary() []byte { return t.take(t.uvarint()) }

// field reads the header of a struct's next field. Ids are stored as differences, so it needs last, the id of
// the previous field. kind is thriftStop at the end of the struct.
func (t *thrift) field(last int64) (id int64, kind byte) {
	header := t.byte()
	switch {
	case header == thriftStop:
		return 0, thriftStop
	case header&0xf == thriftStop:
		t.fail()
	case header>>4 == 0:
		return t.int(), header & 0xf
	}
	return last + int64(header>>4), header & 0xf
}

// fields reads a struct, calling read for each field. read consumes the value, or returns false to have it skipped.
func (t *thrift) fields(read func(id int64, kind byte) bool) {
	for id, kind := t.field(0); kind != thriftStop; id, kind = t.field(id) {
		if !read(id, kind) {
			t.skip(kind)
		}
	}
}

// listHeader reads the length of a list and the kind of its elements.
func (t *thrift) listHeader() (n uint64, kind byte) {
	header := t.byte()
	if n = uint64(header >> 4); n == 0xf {
		n = t.uvarint()
	}
	return n, header & 0xf
}

// structs reads the header of a list of structs, and returns the list's length.
func (t *thrift) structs() uint64 {
	n, kind := t.listHeader()
	if n > 0 && kind != thriftStruct {
		t.fail()
		return 0
	}
	return n
}

// list reads a list, calling read for each element.
func (t *thrift) list(read func(kind byte)) {
	for n, kind := t.listHeader(); n > 0 && !t.failed; n-- {
		read(kind)
	}
}

func (t *thrift) skip(kind byte) {
	if end := skipValue(t.data, 0, kind, maxThriftDepth); end <= len(t.data) {
		t.data = t.data[end:]
	} else {
		t.fail()
	}
}

// skipValue returns the offset just after the Thrift value that starts at data[at]. If the value is malformed, the
// result is greater than len(data). It must be fast, because nearly all of a large footer is skipped through it.
func skipValue(data []byte, at int, kind byte, depth int) int {
	switch kind {
	case thriftTrue, thriftFalse:
		return at
	case thriftByte:
		return at + 1
	case thriftInt16, thriftInt32, thriftInt64:
		return skipVarint(data, at)
	case thriftDouble:
		return at + 8
	case thriftStruct:
		return skipStruct(data, at, depth-1)
	}
	t := thrift{data: data[min(at, len(data)):]}
	switch {
	case kind == thriftBinary:
		t.binary()
	case (kind == thriftList || kind == thriftSet) && depth > 0:
		n, element := t.listHeader()
		for at = len(data) - len(t.data); n > 0 && at <= len(data); n-- {
			// A boolean takes no byte as a struct's field, but one byte as a list's element.
			at = skipValue(data, at, max(element, thriftByte), depth-1)
		}
		if !t.failed {
			return at
		}
	default:
		// Parquet's metadata has no Thrift maps.
		t.fail()
	}
	if t.failed {
		return len(data) + 1
	}
	return len(data) - len(t.data)
}

func skipStruct(data []byte, at, depth int) int {
	for at < len(data) && depth >= 0 {
		header := data[at]
		if at++; header == thriftStop {
			return at
		}
		if header>>4 == 0 {
			at = skipVarint(data, at)
		}
		if kind := header & 0xf; kind == thriftInt32 || kind == thriftInt64 {
			at = skipVarint(data, at)
		} else {
			at = skipValue(data, at, kind, depth)
		}
	}
	return len(data) + 1
}

func skipVarint(data []byte, at int) int {
	for at < len(data) && data[at] >= 0x80 {
		at++
	}
	return at + 1
}

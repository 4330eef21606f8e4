package writer

import "encoding/binary"

// The types of Thrift's compact protocol.
const (
	thriftTrue   = 1
	thriftFalse  = 2
	thriftByte   = 3
	thriftInt32  = 5
	thriftInt64  = 6
	thriftBinary = 8
	thriftList   = 9
	thriftStruct = 12
)

// thrift writes Thrift's compact protocol. The methods that take an id write a field of a struct, and the
// others write an element of a list. Within a struct, each field id must exceed the previous one.
type thrift struct {
	out  []byte
	last int
}

func (t *thrift) field(id int, kind byte) {
	if step := id - t.last; step <= 15 {
		t.out = append(t.out, byte(step)<<4|kind)
	} else {
		t.out = binary.AppendVarint(append(t.out, kind), int64(id))
	}
	t.last = id
}

func (t *thrift) number(n int64) { t.out = binary.AppendVarint(t.out, n) }

func (t *thrift) text(s string) {
	t.out = append(binary.AppendUvarint(t.out, uint64(len(s))), s...)
}

// fields writes a struct, whose fields are written by body. A nil body gives an empty struct.
func (t *thrift) fields(body func()) {
	outer := t.last
	if t.last = 0; body != nil {
		body()
	}
	t.out, t.last = append(t.out, 0), outer
}

func thriftBool(b bool) byte {
	if b {
		return thriftTrue
	}
	return thriftFalse
}

func (t *thrift) int32(id, n int) {
	t.field(id, thriftInt32)
	t.number(int64(n))
}

func (t *thrift) int64(id int, n int64) {
	t.field(id, thriftInt64)
	t.number(n)
}

func (t *thrift) binary(id int, s string) {
	t.field(id, thriftBinary)
	t.text(s)
}

func (t *thrift) object(id int, body func()) {
	t.field(id, thriftStruct)
	t.fields(body)
}

// list writes a list field, calling write for each item. For a list of structs, write writes one struct's fields.
func list[T any](t *thrift, id int, kind byte, items []T, write func(T)) {
	t.field(id, thriftList)
	if t.out = append(t.out, byte(min(len(items), 15))<<4|kind); len(items) >= 15 {
		t.out = binary.AppendUvarint(t.out, uint64(len(items)))
	}
	for _, item := range items {
		if kind == thriftStruct {
			t.fields(func() { write(item) })
		} else {
			write(item)
		}
	}
}

package arrowio

import (
	"errors"
	"fmt"

	flatbuffers "github.com/google/flatbuffers/go"
)

const (
	maxHeaderBytes = 1 << 20
	maxFieldDepth  = 64
)

// The vtable offsets of some FlatBuffers fields in Arrow's Message.fbs and Schema.fbs. They lead to the
// values that decide how much arrow-go allocates, or how deeply it recurses.
const (
	messageKind, messageHeader, messageMetadata   = 6, 8, 12
	schemaFields, schemaMetadata                  = 6, 8
	fieldName, fieldKind, fieldType               = 4, 8, 10
	fieldDictionary, fieldChildren, fieldMetadata = 12, 14, 16
	pairKey, pairValue, timestampZone             = 4, 6, 6
	dictionaryID, dictionaryBatch, batchVariadics = 4, 6, 12
)

// Some members of the FlatBuffers unions MessageHeader and Type.
const (
	kindSchema, kindDictionary                               = 1, 2
	kindTimestamp, kindUnion, kindBinaryView, kindStringView = 10, 14, 23, 24
)

// owner identifies the kind of IPC message that carries a column's buffers: record batches, or the dictionary
// batches with a given id.
type owner struct {
	dictionary bool
	id         int64
}

// headerCheck validates the header of an IPC message before arrow-go parses it. arrow-go trusts the counts in a header,
// and Go cannot recover from a vast allocation or from endless recursion. So each count is checked against the header's
// size. An offset out of bounds only causes a panic, from which headerCheck.check recovers.
type headerCheck struct {
	// budget starts at a multiple of the header's size, and shrinks for each item visited. That bounds the
	// work even if many offsets point to the same item, or form a cycle.
	budget int64
	err    error
	// views counts the schema's string view and binary view columns, by the kind of message that carries them. Such a
	// message must have an entry in Arrow's variadicBufferCounts for each of its view columns.
	views map[owner]int
}

func (c *headerCheck) check(header []byte) (err error) {
	if len(header) > maxHeaderBytes {
		return fmt.Errorf("a message's header has %d bytes; the limit is %d", len(header), maxHeaderBytes)
	}
	defer func() {
		if recover() != nil {
			err = errors.New("a message's header is malformed")
		}
	}()
	c.budget = 4 * int64(len(header))
	message := flatbuffers.Table{Bytes: header[:len(header):len(header)], Pos: flatbuffers.GetUOffsetT(header)}
	c.each(message, messageMetadata, c.pair)
	switch body := tableAt(message, messageHeader); message.GetByteSlot(messageKind, 0) {
	case kindSchema:
		c.views = map[owner]int{}
		c.each(body, schemaMetadata, c.pair)
		c.each(body, schemaFields, func(field flatbuffers.Table) { c.field(field, owner{}, 1) })
	case kindDictionary:
		c.batch(tableAt(body, dictionaryBatch), owner{true, body.GetInt64Slot(dictionaryID, 0)})
	default:
		c.batch(body, owner{})
	}
	return c.err
}

// tableAt returns the FlatBuffers table in a field of t. If the field is not set, the table's Bytes is nil.
func tableAt(t flatbuffers.Table, field flatbuffers.VOffsetT) (child flatbuffers.Table) {
	if offset := t.Offset(field); offset != 0 {
		t.Union(&child, flatbuffers.UOffsetT(offset))
	}
	return child
}

func (c *headerCheck) spend(n int64) {
	if c.budget -= n; (n < 0 || c.budget < 0) && c.err == nil {
		c.err = errors.New("a message's header has a count that is too large for the header's size")
	}
}

// vector returns the start and length of the FlatBuffers vector or string in a field of t, and subtracts that length
// from c.budget, which bounds the work spent on one header.
func (c *headerCheck) vector(t flatbuffers.Table, field flatbuffers.VOffsetT) (start flatbuffers.UOffsetT, n int) {
	if offset := flatbuffers.UOffsetT(t.Offset(field)); offset != 0 {
		start, n = t.Vector(offset), t.VectorLen(offset)
		c.spend(int64(n))
	}
	return start, n
}

func (c *headerCheck) each(t flatbuffers.Table, field flatbuffers.VOffsetT, visit func(flatbuffers.Table)) {
	start, n := c.vector(t, field)
	for i := 0; i < n && c.err == nil; i++ {
		c.spend(15)
		visit(flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(start + flatbuffers.UOffsetT(4*i))})
	}
}

func (c *headerCheck) pair(pair flatbuffers.Table) {
	c.vector(pair, pairKey)
	c.vector(pair, pairValue)
}

func (c *headerCheck) field(field flatbuffers.Table, in owner, depth int) {
	if encoding := tableAt(field, fieldDictionary); encoding.Bytes != nil {
		in = owner{true, encoding.GetInt64Slot(dictionaryID, 0)}
	}
	switch kind := field.GetByteSlot(fieldKind, 0); {
	case depth > maxFieldDepth:
		c.err = fmt.Errorf("the schema nests deeper than %d levels, which is the limit", maxFieldDepth)
	case kind == kindUnion:
		c.err = errors.New("union types are not supported")
	case kind == kindBinaryView || kind == kindStringView:
		c.views[in]++
	case kind == kindTimestamp:
		c.vector(tableAt(field, fieldType), timestampZone)
	}
	c.vector(field, fieldName)
	c.each(field, fieldMetadata, c.pair)
	c.each(field, fieldChildren, func(child flatbuffers.Table) { c.field(child, in, depth+1) })
}

func (c *headerCheck) batch(batch flatbuffers.Table, of owner) {
	start, n := c.vector(batch, batchVariadics)
	if n < c.views[of] {
		c.err = errors.New("a batch lacks the variadic buffer counts for its view columns")
	}
	for i := 0; i < n && c.err == nil; i++ {
		c.spend(batch.GetInt64(start + flatbuffers.UOffsetT(8*i)))
	}
}

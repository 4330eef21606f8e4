package variant

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"unicode/utf8"
	"unsafe"

	"accel/vector"
)

// Builder encodes one value at a time, to the same bytes as Spark's VariantBuilder. This builds {"a": [1]}:
//
//	b.Reset()
//	object := b.Open()
//	b.Field([]byte("a"))
//	array := b.Open()
//	b.Element()
//	b.Integer(1)
//	b.CloseArray(array)
//	b.CloseObject(object)
//	ok := b.Store(out, row)
//
// A step that fails, as for a duplicate key or at a limit, makes Store fail, so callers need check nothing before.
// The zero Builder is ready for use.
type Builder struct {
	data []byte
	keys dictionary
	// items has the fields and elements of all the objects and arrays that are open.
	items  []item
	depth  int
	failed bool
	scalar Scalar
}

// item is a field or an element. offset is where its data starts in Builder.data.
type item struct{ id, offset int32 }

// Mark is the start of an object or an array.
type Mark struct{ data, items int }

// Reset starts a value.
func (b *Builder) Reset() {
	b.data, b.items = slices.Grow(b.data[:0], vector.InlineLen), b.items[:0]
	b.keys.n, b.depth, b.failed = 0, 0, false
}

// Require fails the value unless ok is true. It reports whether the value is still sound.
func (b *Builder) Require(ok bool) bool {
	b.failed = b.failed || !ok
	return !b.failed
}

// Sound reports whether no step has failed.
func (b *Builder) Sound() bool { return !b.failed }

// Result returns the two parts of the VARIANT, which are valid until the next Reset. The value is nil if it failed.
func (b *Builder) Result() (Value, []byte) {
	if !b.Require(len(b.data) <= MaxBytes) {
		return nil, nil
	}
	return b.data, b.keys.metadata()
}

// Store copies the result to a row of a VARIANT vector, and reports whether there was one.
func (b *Builder) Store(out *vector.Builder, row int) bool {
	value, metadata := b.Result()
	if value == nil {
		return false
	}
	vector.Values[vector.View](out.Children[0])[row] = copyOf(value, out.Child(0))
	vector.Values[vector.View](out.Children[1])[row] = copyOf(metadata, out.Child(1))
	return true
}

// copyOf is out.NewView, but faster for a scalar, or for metadata without keys, in a buffer with room to spare.
func copyOf(data []byte, out *vector.Builder) vector.View {
	if len(data) <= vector.InlineLen && cap(data) >= vector.InlineLen {
		return vector.ViewAt(unsafe.Pointer(&data[0]), len(data))
	}
	return out.NewView(data)
}

// Null appends the JSON null.
func (b *Builder) Null() { b.data = append(b.data, headerNull) }

// Bool appends a boolean.
func (b *Builder) Bool(x bool) { b.data = append(b.data, byte(headerFalse-4*vector.Bit(x))) }

// Integer appends an integer in the fewest bytes.
func (b *Builder) Integer(x int64) {
	switch x {
	case int64(int8(x)):
		b.data = append(b.data, headerInt8, byte(x))
	case int64(int16(x)):
		b.data = append(b.data, headerInt16, byte(x), byte(x>>8))
	case int64(int32(x)):
		b.data = binary.LittleEndian.AppendUint32(append(b.data, headerInt32), uint32(x))
	default:
		b.data = binary.LittleEndian.AppendUint64(append(b.data, headerInt64), uint64(x))
	}
}

// Double appends a double. Every NaN becomes Java's.
func (b *Builder) Double(x float64) {
	word := math.Float64bits(x)
	if math.IsNaN(x) {
		word = 0x7ff8 << 48
	}
	b.data = binary.LittleEndian.AppendUint64(append(b.data, headerDouble), word)
}

// Decimal appends a decimal in the fewest bytes.
func (b *Builder) Decimal(unscaled vector.Int128, scale int) {
	le := binary.LittleEndian
	switch {
	case scale <= maxPrecision32 && unscaled.Fits(maxPrecision32):
		b.data = le.AppendUint32(append(b.data, headerDecimal32, byte(scale)), uint32(unscaled.Lo))
	case scale <= vector.MaxPrecision64 && unscaled.Fits(vector.MaxPrecision64):
		b.data = le.AppendUint64(append(b.data, headerDecimal64, byte(scale)), unscaled.Lo)
	case b.Require(unscaled.Fits(vector.MaxPrecision)):
		b.data = le.AppendUint64(append(b.data, headerDecimal128, byte(scale)), unscaled.Lo)
		b.data = le.AppendUint64(b.data, uint64(unscaled.Hi))
	}
}

// String appends a string, which must be valid UTF-8.
func (b *Builder) String(text []byte) {
	if len(text) <= maxShortString {
		b.data = append(append(b.data, byte(len(text)<<2|basicShortString)), text...)
	} else {
		b.withLength(headerLongString, text)
	}
}

func (b *Builder) withLength(header byte, data []byte) {
	b.data = binary.LittleEndian.AppendUint32(append(b.data, header), uint32(len(data)))
	b.raw(data)
}

func (b *Builder) raw(data []byte) {
	if b.Require(len(b.data)+len(data) <= MaxBytes) {
		b.data = append(b.data, data...)
	}
}

// Row appends a row, which is not null, of a vector whose type passes IsScalar.
func (b *Builder) Row(v *vector.Vector, row int) {
	s, le := &b.scalar, binary.LittleEndian
	switch s.Load(v, row); s.Kind {
	case vector.Bool:
		b.Bool(s.Int64() != 0)
	case vector.Int64:
		b.Integer(s.Int64())
	case vector.Float32:
		if math.IsNaN(s.Float()) {
			s.Number.Lo = 0x7fc << 20
		}
		b.data = le.AppendUint32(append(b.data, headerFloat), uint32(s.Number.Lo))
	case vector.Float64:
		b.Double(s.Float())
	case vector.Decimal:
		b.Decimal(s.Number, s.Scale)
	case vector.String:
		b.Require(utf8.Valid(s.Bytes))
		b.String(s.Bytes)
	case vector.Binary:
		b.withLength(headerBinary, s.Bytes)
	case vector.Date:
		b.data = le.AppendUint32(append(b.data, headerDate), uint32(s.Number.Lo))
	case vector.Timestamp:
		b.data = le.AppendUint64(append(b.data, headerTimestamp), s.Number.Lo)
	default:
		b.data = le.AppendUint64(append(b.data, headerTimestampNTZ), s.Number.Lo)
	}
}

// Value appends a value of another VARIANT, and gives its keys new ids. v may be nil, and then fails.
func (b *Builder) Value(v Value, metadata *Metadata) {
	switch {
	case !b.Require(v != nil):
	case v.Kind() == Object:
		object, fields := b.Open(), v.Items()
		for i := 0; i < fields.N && !b.failed; i++ {
			key, ok := metadata.Key(fields.ID(i))
			b.Require(ok)
			b.Field(key)
			b.Value(fields.At(i), metadata)
		}
		b.CloseObject(object)
	case v.Kind() == Array:
		array, elements := b.Open(), v.Items()
		for i := 0; i < elements.N && !b.failed; i++ {
			b.Element()
			b.Value(elements.At(i), metadata)
		}
		b.CloseArray(array)
	default:
		b.raw(v)
	}
}

// Open starts an object or an array.
func (b *Builder) Open() Mark {
	b.depth++
	b.Require(b.depth <= MaxDepth)
	return Mark{len(b.data), len(b.items)}
}

// Element starts the next element of an array.
func (b *Builder) Element() { b.addItem(0) }

// Field starts the next field of an object. Fields may come in any order.
func (b *Builder) Field(key []byte) {
	id, ok := b.keys.id(key)
	b.Require(ok)
	b.addItem(id)
}

// KeptField appends a whole field that keeps the id that its key has in some other metadata. The fields must come in
// order, and the object must end with CloseKept.
func (b *Builder) KeptField(id int, v Value) {
	b.addItem(id)
	b.raw(v)
}

func (b *Builder) addItem(id int) {
	if b.Require(len(b.data) <= MaxBytes) {
		b.items = append(b.items, item{int32(id), int32(len(b.data))})
	}
}

// CloseArray ends an array.
func (b *Builder) CloseArray(m Mark) { b.close(m, basicArray) }

// CloseKept ends an object that was built with KeptField.
func (b *Builder) CloseKept(m Mark) { b.close(m, basicObject) }

// CloseObject ends an object. It fails if two fields have the same key.
func (b *Builder) CloseObject(m Mark) {
	if fields := b.items[m.items:]; !b.failed {
		b.sort(fields)
		for i := 1; i < len(fields); i++ {
			b.Require(fields[i].id != fields[i-1].id)
		}
	}
	b.close(m, basicObject)
}

// sort orders fields by their keys. For the few fields of a usual object, an insertion sort that makes no indirect
// calls is the faster.
func (b *Builder) sort(fields []item) {
	const few = 24
	if len(fields) > few {
		slices.SortFunc(fields, func(x, y item) int { return b.keys.compare(x.id, y.id) })
		return
	}
	for i := 1; i < len(fields); i++ {
		field, at := fields[i], i
		for ; at > 0 && b.keys.compare(field.id, fields[at-1].id) < 0; at-- {
			fields[at] = fields[at-1]
		}
		fields[at] = field
	}
}

// close moves the data of an object or an array up, and puts the header, the ids and the offsets before it.
func (b *Builder) close(m Mark, basic int) {
	items, size := b.items[m.items:], len(b.data)-m.data
	if b.items, b.depth = b.items[:m.items], b.depth-1; b.failed {
		return
	}
	large, idSize, offsetSize := vector.Bit(len(items) > math.MaxUint8), 0, widthFor(size)
	header := basic | (offsetSize-1)<<2 | large<<4
	if basic == basicObject {
		var ids int32
		for _, field := range items {
			ids |= field.id
		}
		idSize = widthFor(int(ids))
		header = basic | (offsetSize-1)<<2 | (idSize-1)<<4 | large<<6
	}
	lead := 2 + 3*large + len(items)*idSize + (len(items)+1)*offsetSize
	b.data = slices.Grow(b.data, lead)[:len(b.data)+lead]
	copy(b.data[m.data+lead:], b.data[m.data:][:size])
	out := appendUnsigned(append(b.data[:m.data], byte(header)), len(items), 1+3*large)
	if basic == basicObject {
		for _, field := range items {
			out = appendUnsigned(out, int(field.id), idSize)
		}
	}
	for _, it := range items {
		out = appendUnsigned(out, int(it.offset)-m.data, offsetSize)
	}
	appendUnsigned(out, size, offsetSize)
}

// widthFor returns the number of bytes, at least one, that n needs.
func widthFor(n int) int { return (bits.Len(uint(n)|1) + 7) / 8 }

func appendUnsigned(out []byte, n, width int) []byte {
	for range width {
		out, n = append(out, byte(n)), n>>8
	}
	return out
}

package variant

import (
	"encoding/binary"
	"math"
	"math/bits"
	"unicode/utf8"
	"unsafe"

	"accel/vector"
)

// maxPrecision32 is the most digits of a decimal of four bytes.
const maxPrecision32 = 9

// Scalar is a decoded value that has no items. Every integer has the kind Int64.
type Scalar struct {
	Kind  vector.Kind
	Scale int
	// Number is an integer, the unscaled value of a decimal, the bits of a float, or 1 for true.
	Number vector.Int128
	// Bytes are those of a string or a binary.
	Bytes []byte
}

// Int64 returns the Number of any scalar but a wide decimal.
func (s *Scalar) Int64() int64 { return int64(s.Number.Lo) }

// Float returns the value of a float or a double.
func (s *Scalar) Float() float64 {
	if s.Kind == vector.Float32 {
		return float64(math.Float32frombits(uint32(s.Number.Lo)))
	}
	return math.Float64frombits(s.Number.Lo)
}

// Digits counts the digits of an integer, or of a decimal's unscaled value, as BigDecimal.precision does.
func (s *Scalar) Digits() int {
	x := s.Number.Abs()
	length := bits.Len64(x.Lo)
	if x.Hi != 0 {
		length = 64 + bits.Len64(uint64(x.Hi))
	}
	// 1233 / 4096 is just under the logarithm of 2, so the estimate is right or one too low.
	digits := length * 1233 >> 12
	return max(digits+vector.Bit(!s.Number.Fits(digits)), 1)
}

// StripZeros drops the zeros at the end of a decimal's fraction, as long as its scale is above least.
func (s *Scalar) StripZeros(least int) {
	for ; s.Scale > least; s.Scale-- {
		x := s.Number.Abs()
		low, digit := bits.Div64(uint64(x.Hi)%10, x.Lo, 10)
		if digit != 0 {
			return
		}
		if x = (vector.Int128{Lo: low, Hi: x.Hi / 10}); s.Number.Hi < 0 {
			x = x.Neg()
		}
		s.Number = x
	}
}

// Decode reads a value that has no items. It fails for a UUID, for a decimal with too many digits for its size, and
// for a string that is not valid UTF-8, which Spark would alter.
func (s *Scalar) Decode(v Value) (ok bool) {
	s.Kind, s.Scale = v.Kind(), 0
	switch s.Kind {
	case vector.Null:
	case vector.Bool:
		s.Number = vector.Int128Of(int64(vector.Bit(v[0] == headerTrue)))
	case vector.String:
		s.Bytes = v[1+4*vector.Bit(v[0] == headerLongString):]
		return utf8.Valid(s.Bytes)
	case vector.Binary:
		s.Bytes = v[5:]
	case vector.Decimal:
		most := vector.MaxPrecision
		if s.Scale = int(v[1]); v[0] == headerDecimal128 {
			s.Number = vector.Int128{Lo: binary.LittleEndian.Uint64(v[2:]), Hi: signed(v[10:])}
		} else if s.Number, most = vector.Int128Of(signed(v[2:])), vector.MaxPrecision64; v[0] == headerDecimal32 {
			most = maxPrecision32
		}
		return s.Scale <= most && s.Number.Fits(most)
	case Object, Array, UUID:
		return false
	default:
		s.Number = vector.Int128Of(signed(v[1:]))
	}
	return true
}

// signed reads a little-endian integer of one, two, four or eight bytes.
func signed(data []byte) int64 {
	switch len(data) {
	case 1:
		return int64(int8(data[0]))
	case 2:
		return int64(int16(binary.LittleEndian.Uint16(data)))
	case 4:
		return int64(int32(binary.LittleEndian.Uint32(data)))
	}
	return int64(binary.LittleEndian.Uint64(data))
}

// IsScalar reports whether a Scalar can hold the values of a type.
func IsScalar(t vector.Type) bool { return t.Kind >= vector.Bool && t.Kind <= vector.TimestampNTZ }

// Load reads a row, which is not null, of a vector in any form. Its type must pass IsScalar.
func (s *Scalar) Load(v *vector.Vector, row int) {
	v, row = v.Resolve(row)
	s.Kind, s.Scale = v.Type.Kind, v.Type.Scale
	if s.Kind >= vector.Int8 && s.Kind < vector.Int64 {
		s.Kind = vector.Int64
	}
	switch layout := v.Type.Layout(); layout {
	case vector.LayoutView:
		s.Bytes = vector.Values[vector.View](v)[row].Bytes()
	case vector.LayoutInt128:
		s.Number = v.Int128At(row)
	default:
		width := layout.Width()
		s.Number = vector.Int128Of(signed(v.Data[row*width:][:width]))
	}
}

// Store writes the scalar to a row of a flat vector of its kind. Its bytes must lie in some vector's memory,
// where a long string stays.
func (s *Scalar) Store(v *vector.Vector, row int) {
	switch kind := v.Type.Kind; {
	case kind == vector.Bool:
		vector.Values[bool](v)[row] = s.Number.Lo != 0
	case kind == vector.Date || kind == vector.Float32:
		vector.Values[uint32](v)[row] = uint32(s.Number.Lo)
	case kind == vector.String || kind == vector.Binary:
		vector.Values[vector.View](v)[row] = vector.ViewAt(unsafe.Pointer(unsafe.SliceData(s.Bytes)), len(s.Bytes))
	case v.Type.Precision > vector.MaxPrecision64:
		vector.Values[vector.Int128](v)[row] = s.Number
	default:
		vector.Values[uint64](v)[row] = s.Number.Lo
	}
}

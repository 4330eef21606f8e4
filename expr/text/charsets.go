package text

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"accel/expr"
)

func init() {
	expr.Register(
		transcoding("encode", "string, string, boolean, boolean -> binary", map[string]transcoder{
			"UTF-8":      keepValid,
			"US-ASCII":   toBytes(0x7f),
			"ISO-8859-1": toBytes(0xff),
			"UTF-16BE":   toUTF16(binary.BigEndian, ""),
			"UTF-16LE":   toUTF16(binary.LittleEndian, ""),
			"UTF-16":     toUTF16(binary.BigEndian, bigEndianMark),
		}),
		transcoding("decode", "binary, string, boolean, boolean -> string", map[string]transcoder{
			"UTF-8":      keepValid,
			"US-ASCII":   fromBytes(0x7f),
			"ISO-8859-1": fromBytes(0xff),
			"UTF-16BE":   fromUTF16(binary.BigEndian),
			"UTF-16LE":   fromUTF16(binary.LittleEndian),
		}),
	)
}

const bigEndianMark = "\xfe\xff"

// transcoder appends s to out in another encoding, and reports whether it could convert all of s. If not, the row is
// left to Spark, whose Encode and StringDecode raise an error or substitute a character, depending on a setting.
type transcoder func(out, s []byte) (_ []byte, ok bool)

func transcoding(name, signature string, charsets map[string]transcoder) expr.Function {
	return expr.Function{
		Name: name, Signature: signature, Fails: expr.Always,
		Bind: func(b *expr.Binding) (expr.Body, error) {
			charset, _ := expr.LiteralOf[string](b.Args[1])
			transcode := charsets[strings.ToUpper(charset)]
			if transcode == nil || !madeOf([]byte(charset), "-") {
				return nil, fmt.Errorf("its character set is not one of the constants %s",
					strings.Join(slices.Sorted(maps.Keys(charsets)), ", "))
			}
			w := &workspace{}
			return w.bind(expr.CheckedUnary(func(s []byte) ([]byte, expr.Outcome) {
				result, ok := transcode(w.buffer(2*len(s)+4), s)
				return result, expr.Unsure.Unless(ok)
			})), nil
		},
	}
}

func keepValid(out, s []byte) ([]byte, bool) { return append(out, s...), utf8.Valid(s) }

func toBytes(largest rune) transcoder {
	return func(out, s []byte) ([]byte, bool) {
		for _, r := range string(s) {
			if r > largest {
				return out, false
			}
			out = append(out, byte(r))
		}
		return out, true
	}
}

func fromBytes(largest byte) transcoder {
	return func(out, s []byte) ([]byte, bool) {
		for _, b := range s {
			if b > largest {
				return out, false
			}
			out = utf8.AppendRune(out, rune(b))
		}
		return out, true
	}
}

func toUTF16(order binary.AppendByteOrder, mark string) transcoder {
	return func(out, s []byte) ([]byte, bool) {
		if len(s) > 0 {
			out = append(out, mark...)
		}
		var units [2]uint16
		for _, r := range string(s) {
			for _, unit := range utf16.AppendRune(units[:0], r) {
				out = order.AppendUint16(out, unit)
			}
		}
		return out, utf8.Valid(s)
	}
}

func fromUTF16(order binary.ByteOrder) transcoder {
	return func(out, s []byte) ([]byte, bool) {
		for ; len(s) >= 2; s = s[2:] {
			r := rune(order.Uint16(s))
			if utf16.IsSurrogate(r) && len(s) >= 4 {
				s = s[2:]
				r = utf16.DecodeRune(r, rune(order.Uint16(s)))
			}
			// Java versions differ on U+FFFE, a reversed byte order mark.
			if utf16.IsSurrogate(r) || r == utf8.RuneError || r == 0xfffe {
				return out, false
			}
			out = utf8.AppendRune(out, r)
		}
		return out, len(s) == 0
	}
}

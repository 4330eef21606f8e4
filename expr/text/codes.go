package text

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"unicode/utf8"

	"accel/expr"
	"accel/substrait"
	"accel/vector"
)

const (
	invalidConversion expr.Outcome = "CONVERSION_INVALID_INPUT"
	invalidURL        expr.Outcome = "CANNOT_DECODE_URL"
	invalidUTF8       expr.Outcome = "INVALID_UTF8_STRING"
)

func init() {
	expr.Register(
		stateless("octet_length", "string|binary -> int", expr.Unary(byteCount)),
		stateless("bit_length", "string|binary -> int", expr.Unary(func(s []byte) int32 { return 8 * byteCount(s) })),
		stateless("ascii", "string -> int", expr.Unary(func(s []byte) int32 {
			r, size := utf8.DecodeRune(s)
			return r * int32(vector.Bit(size > 0))
		})),
		withWorkspace("chr", "bigint -> string", func(w *workspace) expr.Kernel {
			return expr.Unary(func(code int64) []byte {
				if code < 0 {
					return nil
				}
				// Spark's Chr takes the code modulo 256.
				return utf8.AppendRune(w.buffer(utf8.UTFMax), rune(code&0xff))
			})
		}),
		appending1("hex", "string|binary -> string", 2, func(out, s []byte) ([]byte, expr.Outcome) {
			for _, b := range s {
				out = appendHex(out, b)
			}
			return out, expr.OK
		}),
		expr.Function{Name: "unhex", Signature: "string -> binary", Fails: expr.InANSI, Bind: bindUnhex},
		appending2("base64", "binary, boolean -> string", 2, toBase64),
		failing(expr.Always, appending1("unbase64", "string -> binary", 1, fromBase64)),
		appending1("url_encode", "string -> string", 3, encodeURL),
		failing(func(call *substrait.Call) bool {
			strict, constant := expr.LiteralOf[bool](call.Args[1])
			return strict || !constant
		}, appending2("url_decode", "string, boolean -> string", 1, decodeURL)),
		stateless("is_valid_utf8", "string -> boolean", expr.Unary(utf8.Valid)),
		failing(expr.Always, stateless("validate_utf8", "string -> string", ifValid(invalidUTF8))),
		stateless("try_validate_utf8", "string -> string", ifValid(expr.Null)),
	)
	expr.DeclareOptions("mode", "unhex")
}

func byteCount(s []byte) int32 { return int32(len(s)) }

func ifValid(otherwise expr.Outcome) expr.Kernel {
	return expr.CheckedUnary(func(s []byte) ([]byte, expr.Outcome) { return s, otherwise.Unless(utf8.Valid(s)) })
}

func appendHex(out []byte, b byte) []byte {
	const digits = "0123456789ABCDEF"
	return append(out, digits[b>>4], digits[b&15])
}

func bindUnhex(b *expr.Binding) (expr.Body, error) {
	var even, out []byte
	malformed := invalidConversion.InMode(b.Mode)
	return expr.CheckedUnary(func(s []byte) ([]byte, expr.Outcome) {
		var err error
		even = append(append(even[:0], "0"[:len(s)%2]...), s...)
		out, err = hex.AppendDecode(out[:0], even)
		return out, malformed.Unless(err == nil)
	}), nil
}

// toBase64 follows Spark's Base64. With inLines it uses Java's MIME encoder, which breaks lines after 76 characters.
func toBase64(out, data []byte, inLines bool) ([]byte, expr.Outcome) {
	const bytesPerLine = 57
	for ; inLines && len(data) > bytesPerLine; data = data[bytesPerLine:] {
		out = append(base64.StdEncoding.AppendEncode(out, data[:bytesPerLine]), "\r\n"...)
	}
	return base64.StdEncoding.AppendEncode(out, data), expr.OK
}

// fromBase64 leaves text with stray characters or wrong padding to Spark. UnBase64 uses Java's MIME decoder, which
// skips some such mistakes and fails on others.
func fromBase64(out, s []byte) ([]byte, expr.Outcome) {
	digits := bytes.TrimRight(s, "=")
	out, err := base64.RawStdEncoding.AppendDecode(out, digits)
	padding := len(s) - len(digits)
	return out, expr.Unsure.Unless(err == nil && (padding == 0 || padding < 3 && (len(out)+padding)%3 == 0))
}

func encodeURL(out, s []byte) ([]byte, expr.Outcome) {
	for _, b := range s {
		switch {
		case isLetter(b) || isDigit(b) || b == '.' || b == '-' || b == '*' || b == '_':
			out = append(out, b)
		case b == ' ':
			out = append(out, '+')
		default:
			out = appendHex(append(out, '%'), b)
		}
	}
	return out, expr.Unsure.Unless(utf8.Valid(s))
}

func decodeURL(out, s []byte, strict bool) ([]byte, expr.Outcome) {
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '+':
			out = append(out, ' ')
		case '%':
			digits := s[i+1 : min(i+3, len(s))]
			var err error
			if out, err = hex.AppendDecode(out, digits); err != nil || len(digits) < 2 {
				return out, malformedEscape(digits, strict)
			}
			i += 2
		default:
			out = append(out, s[i])
		}
	}
	return out, expr.Unsure.Unless(utf8.Valid(s) && utf8.Valid(out))
}

func malformedEscape(digits []byte, strict bool) expr.Outcome {
	switch {
	case slices.ContainsFunc(digits, func(b byte) bool { return b == '+' || b == '-' || b >= utf8.RuneSelf }):
		// Some Java versions' URLDecoder accepts a sign, or non-ASCII digits, after the %, so the row is left to Spark.
		return expr.Unsure
	case strict:
		return invalidURL
	}
	return expr.Null
}

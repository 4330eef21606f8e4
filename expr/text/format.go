package text

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"accel/expr"
	"accel/vector"
)

func init() {
	expr.Register(expr.Function{Name: "format_string", Signature: "string, any... -> string",
		Nulls: expr.SeesNulls, Fails: whenUnsupported(bindFormat), Bind: bindFormat})
}

// directiveSyntax matches the subset of java.util.Formatter's format specifiers that is supported natively: an optional
// argument index, one flag, a width and a precision, and then the conversion. Spark's FormatString uses Formatter with
// the US locale.
var directiveSyntax = regexp.MustCompile(`^%(?:([1-9]\d?)\$)?(?:([-0])?([1-9]\d{0,2}))?(?:\.(\d{1,2}))?([sdxXf])`)

// directive is one format specifier, such as %5d, together with the literal text before it.
type directive struct {
	before                string
	arg, width, precision int
	flag                  string
	conversion            byte
}

func bindFormat(b *expr.Binding) (expr.Body, error) {
	format, constant := expr.LiteralOf[string](b.Args[0])
	if !constant || !utf8.ValidString(format) {
		return nil, errors.New("its format string is not a constant")
	}
	directives, tail, err := parseFormat(format)
	if err != nil {
		return nil, err
	}
	for _, d := range directives {
		if d.arg >= len(b.Args) {
			return nil, fmt.Errorf("its format string has a %%%c with no matching argument", d.conversion)
		}
		if t := b.Args[d.arg].Type(); !d.takes(t.Kind) {
			return nil, fmt.Errorf(
				"its format string applies %%%c to a value of the type %s, in a way that Accel does not implement",
				d.conversion, t)
		}
	}
	var out, value []byte
	printers := make([]printer, len(directives))
	return expr.Kernel(func(inv *expr.Invocation) error {
		for i, d := range directives {
			printers[i] = d.printer(inv)
		}
		return expr.EachRow(inv, func(row int32) ([]byte, expr.Outcome) {
			out = out[:0]
			for i, d := range directives {
				var sure bool
				if inv.Args[d.arg].IsNull(int(row)) {
					value, d.flag = d.null(value[:0]), strings.Trim(d.flag, "0")
				} else if value, sure = printers[i](value[:0], row); !sure {
					return nil, expr.Unsure
				}
				out = d.justify(append(out, d.before...), value)
			}
			out = append(out, tail...)
			return out, expr.OK
		})
	}), nil
}

func parseFormat(format string) (directives []directive, tail string, _ error) {
	number := func(digits string, otherwise int) int {
		if n, err := strconv.Atoi(digits); err == nil {
			return n
		}
		return otherwise
	}
	for next := 1; format != ""; {
		switch parts := directiveSyntax.FindStringSubmatch(format); {
		case parts != nil:
			directives = append(directives, directive{
				before: tail, arg: number(parts[1], next), flag: parts[2], width: number(parts[3], 0),
				precision: number(parts[4], -1), conversion: parts[5][0],
			})
			next += vector.Bit(parts[1] == "")
			tail, format = "", format[len(parts[0]):]
		case strings.HasPrefix(format, "%%"):
			tail, format = tail+"%", format[2:]
		case format[0] == '%':
			return nil, "", errors.New("its format string has a specifier other than %s, %d, %x and %f " +
				"with an optional width, precision and flag - or 0")
		default:
			end := strings.IndexByte(format+"%", '%')
			tail, format = tail+format[:end], format[end:]
		}
	}
	return directives, tail, nil
}

func (d directive) takes(kind vector.Kind) bool {
	integral := slices.Contains(expr.TypeNames["integral"], kind)
	switch d.conversion {
	case 'f':
		return kind == vector.Float64
	case 's':
		return d.precision < 0 && d.flag != "0" && (integral || kind == vector.String)
	}
	return d.precision < 0 && integral
}

// printer appends a row's value, and reports whether Java is certain to print the same.
type printer func(out []byte, row int32) (_ []byte, sure bool)

func (d directive) printer(inv *expr.Invocation) printer {
	switch t := inv.Args[d.arg].Type; {
	case t.Kind == vector.String:
		return func(out []byte, row int32) ([]byte, bool) {
			s, _ := textAt(inv.Args[d.arg], row)
			return append(out, s...), utf8.Valid(s)
		}
	case t.Kind == vector.Float64:
		values, places := expr.Arg[float64](inv, d.arg), d.precision
		if places < 0 {
			places = 6
		}
		return func(out []byte, row int32) ([]byte, bool) { return appendFixed(out, values.At(row), places) }
	case d.conversion == 'x' || d.conversion == 'X':
		values, mask, verb := expr.Arg[int64](inv, d.arg), uint64(1)<<(8*t.Layout().Width())-1, "%"+string(d.conversion)
		return func(out []byte, row int32) ([]byte, bool) {
			return fmt.Appendf(out, verb, uint64(values.At(row))&mask), true
		}
	}
	values := expr.Arg[int64](inv, d.arg)
	return func(out []byte, row int32) ([]byte, bool) { return strconv.AppendInt(out, values.At(row), 10), true }
}

// appendFixed formats x for %f. Like Java's Formatter, it rounds the shortest decimal digits of x half up, rather than
// the exact binary value as Go does.
func appendFixed(out []byte, x float64, places int) (_ []byte, sure bool) {
	// For NaN, infinity, and values below 0.001 or from 2^53 up, Java may not print the shortest digits, so Spark
	// formats the row.
	if size := math.Abs(x); x != 0 && (size < 1e-3 || size >= 1<<53 || math.IsNaN(x)) {
		return out, false
	}
	shortest := strconv.AppendFloat(out, x, 'f', -1, 64)
	_, fraction, pointed := bytes.Cut(shortest, []byte("."))
	switch {
	case len(fraction) <= places:
		if !pointed && places > 0 {
			shortest = append(shortest, '.')
		}
		return appendRepeated(shortest, []byte("0"), places-len(fraction)), true
	case len(fraction) == places+1 && fraction[places] == '5':
		// The digits end in a tie, which Java rounds away from zero. Formatting the next larger double gives that
		// result, as long as there are too few digits for that step to change them.
		const safeDigits = 15
		return strconv.AppendFloat(out, math.Nextafter(x, 2*x), 'f', places, 64), len(shortest) <= safeDigits
	}
	return strconv.AppendFloat(out, x, 'f', places, 64), true
}

// null appends what Java's Formatter prints for a null argument: the word "null", truncated to the precision.
func (d directive) null(out []byte) []byte {
	word := "null"
	if d.conversion == 'X' {
		word = "NULL"
	}
	if d.precision >= 0 {
		word = word[:min(d.precision, len(word))]
	}
	return append(out, word...)
}

func (d directive) justify(out, value []byte) []byte {
	if d.width == 0 {
		return append(out, value...)
	}
	missing := d.width - int(utf16Length(value))
	switch d.flag {
	case "-":
		return appendRepeated(append(out, value...), space, missing)
	case "0":
		sign := vector.Bit(value[0] == '-')
		return append(appendRepeated(append(out, value[:sign]...), []byte("0"), missing), value[sign:]...)
	}
	return append(appendRepeated(out, space, missing), value...)
}

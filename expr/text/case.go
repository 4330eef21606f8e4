package text

import (
	"encoding/binary"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"accel/expr"
	"accel/memory"
	"accel/vector"
)

const everyByte, highBits = 0x0101010101010101, 0x8080808080808080

func init() {
	for name, kernel := range map[string]func(c *casing) expr.Kernel{
		"upper":   func(c *casing) expr.Kernel { return c.flipping('a', c.kernel(&c.upper, &c.upper)) },
		"lower":   func(c *casing) expr.Kernel { return c.flipping('A', c.kernel(&c.lower, &c.lower)) },
		"initcap": func(c *casing) expr.Kernel { return c.kernel(&c.title, &c.lower) },
	} {
		expr.Register(expr.Function{
			Name: name, Signature: "string -> string",
			Bind: func(b *expr.Binding) (expr.Body, error) {
				return kernel(&casing{
					root:  b.Options["icu_root"] == "true",
					upper: caseTable{convert: cases.Upper(language.Und).String},
					lower: caseTable{convert: cases.Lower(language.Und).String},
					title: caseTable{convert: titleOf},
				}), nil
			},
		})
	}
	expr.DeclareOptions("icu_root", "upper", "lower", "initcap")
}

// casing changes the case of strings as ICU does in its root locale, which has no language-specific rules.
type casing struct {
	// root is set if Spark maps case as ICU's root locale does (see CollationSupport). Otherwise every non-ASCII string
	// is left to Spark.
	root                bool
	upper, lower, title caseTable
	workspace
	long []int32
}

// flipping returns a fast kernel for ASCII. It flips the case of the 26 letters from the parameter first on, which is
// 'a' or 'A'. If the batch turns out not to be all ASCII, it runs the kernel general instead.
func (c *casing) flipping(first uint64, general expr.Kernel) expr.Kernel {
	return func(inv *expr.Invocation) error {
		in, out, rows := expr.Arg[vector.View](inv, 0), expr.Result[vector.View](inv), inv.Rows.Positions()
		c.long = slices.Grow(c.long[:0], len(rows))
		long, ascii := flipShort(in, out, rows, first, c.long[:len(rows)])
		if ascii && flipLong(in, out, long, first, &inv.Out.Arena) {
			return nil
		}
		return general(inv)
	}
}

// flipShort flips the case of the strings that are short enough to be stored inside their vector.View, without
// branching on the length. It returns the rows of the longer strings, listed in scratch, and whether all bytes that it
// saw were ASCII.
func flipShort(
	in expr.Operand[vector.View], out []vector.View, rows []int32, first uint64, scratch []int32,
) (long []int32, ascii bool) {
	n, seen := 0, uint64(0)
	for _, row := range rows {
		view := in.At(row)
		inline := vector.Bit(view.Inline())
		out[row] = vector.View{Head: flip(view.Head>>32, first)<<32 | uint64(view.Len()), Tail: flip(view.Tail, first)}
		seen |= view.Head>>32 | view.Tail&-uint64(inline)
		scratch[n] = row
		n += 1 - inline
	}
	return scratch[:n], seen&highBits == 0
}

// flipLong flips the case of the strings that are too long to be stored inside their vector.View, eight bytes at a
// time. It stops and returns false at the first string that is not ASCII.
func flipLong(
	in expr.Operand[vector.View], out []vector.View, rows []int32, first uint64, arena *memory.Arena,
) (ascii bool) {
	for _, row := range rows {
		text := in.Ref(row).Bytes()
		flipped, last := arena.Alloc(len(text)), len(text)-8
		seen := binary.LittleEndian.Uint64(text[last:])
		binary.LittleEndian.PutUint64(flipped[last:], flip(seen, first))
		for at := 0; at < last; at += 8 {
			word := binary.LittleEndian.Uint64(text[at:])
			binary.LittleEndian.PutUint64(flipped[at:], flip(word, first))
			seen |= word
		}
		if seen&highBits != 0 {
			return false
		}
		out[row].Tail = uint64(uintptr(unsafe.Pointer(unsafe.SliceData(flipped))))
	}
	return true
}

// flip flips the case of those of the eight ASCII bytes in word that are among the 26 letters from first on.
func flip(word, first uint64) uint64 {
	return word ^ (word+everyByte*(0x80-first))&^(word+everyByte*(0x80-first-26))&highBits>>2
}

// kernel returns a kernel for any text. It maps the first character, and each character after a space, with the table
// initial, and all other characters with the table other. The two differ only for initcap.
func (c *casing) kernel(initial, other *caseTable) expr.Kernel {
	return c.bind(expr.CheckedUnary(func(s []byte) ([]byte, expr.Outcome) {
		out, table, outcome := c.buffer(len(s)+len(s)/8+8), initial, expr.OK
		for at := 0; at < len(s); {
			if initial == other && c.root {
				n := table.mapSimple(out[len(out):cap(out)], s[at:])
				if out, at = out[:len(out)+n], at+n; at == len(s) {
					break
				}
			}
			r, size := rune(s[at]), 1
			if r&0xe0 == 0xc0 && r >= 0xc2 && at+1 < len(s) && s[at+1]&0xc0 == 0x80 {
				r, size = r&0x1f<<6|rune(s[at+1]&0x3f), 2
			} else if r >= utf8.RuneSelf {
				r, size = utf8.DecodeRune(s[at:])
			}
			mapped := table.cached(r)
			if mapped == nil {
				mapped = table.add(r)
			}
			if r >= utf8.RuneSelf && (size == 1 || !c.root || mapped.versionDependent) {
				outcome = expr.Unsure
			}
			switch {
			case len(mapped.text) == 1:
				out = append(out, mapped.text[0])
			case r == 'Σ' && table == &c.lower && endsWord(s[:at], s[at+size:]):
				out = append(out, "ς"...)
			case len(mapped.text) == 2:
				out = append(out, mapped.text[0], mapped.text[1])
			default:
				out = append(out, mapped.text...)
			}
			if at, table = at+size, other; r == ' ' {
				table = initial
			}
		}
		return out, outcome
	}))
}

// caseTable caches the case mapping of each character that it has been asked for, in pages of 256 characters.
type caseTable struct {
	convert func(string) string
	pages   []*[256]caseMapping
	// simple is indexed by character. It has the UTF-8 bytes of the mapping, little-endian, if that has been added, is
	// as long as the character, and is the same in any context and any version of Unicode. Otherwise it has 0.
	simple []uint32
}

// mapSimple maps s to out until it meets a character that t.simple lacks, and returns the number of bytes mapped.
func (t *caseTable) mapSimple(out, s []byte) (at int) {
	for simple := t.simple; at < len(s) && at+4 <= len(out); {
		r, size := uint(s[at]), 1
		switch {
		case r < utf8.RuneSelf:
		case r >= 0xc2 && r < 0xe0 && at+1 < len(s) && s[at+1]&0xc0 == 0x80:
			r, size = r&0x1f<<6|uint(s[at+1]&0x3f), 2
		default:
			wide, n := utf8.DecodeRune(s[at:])
			if r, size = uint(wide), n; n == 1 {
				return at
			}
		}
		if r >= uint(len(simple)) || simple[r] == 0 {
			return at
		}
		binary.LittleEndian.PutUint32(out[at:], simple[r])
		at += size
	}
	return at
}

type caseMapping struct {
	text string
	// versionDependent is set if the Unicode version of Spark's JVM or ICU may map the character differently.
	versionDependent bool
}

// cached returns the mapping of r, or nil if it has not been added.
func (t *caseTable) cached(r rune) *caseMapping {
	if page := int(r >> 8); page < len(t.pages) && t.pages[page] != nil && t.pages[page][r&0xff].text != "" {
		return &t.pages[page][r&0xff]
	}
	return nil
}

func (t *caseTable) add(r rune) *caseMapping {
	for int(r>>8) >= len(t.pages) {
		t.pages = append(t.pages, nil)
	}
	if t.pages[r>>8] == nil {
		t.pages[r>>8] = new([256]caseMapping)
	}
	entry := &t.pages[r>>8][r&0xff]
	// These letters gained an uppercase form, or changed category, after Unicode 15.
	const revised = "\u019b\u0264\u0295\ua7d3\ua7d5\U0001171e"
	known := unicode.IsGraphic(r) || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co, unicode.Z)
	*entry = caseMapping{t.convert(string(r)), !known || strings.ContainsRune(revised, r)}
	if len(entry.text) == utf8.RuneLen(r) && !entry.versionDependent && r != 'Σ' && r <= 0xffff {
		var encoded [4]byte
		copy(encoded[:], entry.text)
		t.simple = append(t.simple, make([]uint32, max(int(r)+1-len(t.simple), 0))...)
		t.simple[r] = binary.LittleEndian.Uint32(encoded[:])
	}
	return entry
}

func titleOf(char string) string {
	if full := cases.Title(language.Und).String(char); utf8.RuneCountInString(full) > 1 {
		return full
	}
	return strings.ToTitle(char)
}

// endsWord reports whether a Σ between before and after ends a word, and so lowercases to ς (Unicode's Final_Sigma).
func endsWord(before, after []byte) bool {
	return nearestIsCased(before, true) && !nearestIsCased(after, false)
}

func nearestIsCased(s []byte, backwards bool) bool {
	const withinWords = "'.:\u00b7\u0387\u055f\u05f4\u2018\u2019\u2024\u2027\ufe13\ufe52\ufe55\uff07\uff0e\uff1a"
	for len(s) > 0 {
		r, size := utf8.DecodeRune(s)
		if backwards {
			r, size = utf8.DecodeLastRune(s)
			s = s[:len(s)-size]
		} else {
			s = s[size:]
		}
		if !unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf, unicode.Lm, unicode.Sk) &&
			!strings.ContainsRune(withinWords, r) {
			return unicode.In(r, unicode.Ll, unicode.Lu, unicode.Lt, unicode.Other_Lowercase, unicode.Other_Uppercase)
		}
	}
	return false
}

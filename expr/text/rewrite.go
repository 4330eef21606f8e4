package text

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"unicode/utf8"

	"accel/expr"
	"accel/substrait"
	"accel/vector"
)

func init() {
	expr.Register(
		withWorkspace("replace", "string, string, string -> string", func(w *workspace) expr.Kernel {
			return expr.CheckedTernary(w.replace)
		}),
		appending1("reverse", "string -> string", 1, reverse),
		stateful("translate", "string, string, string -> string", func() expr.Kernel {
			return expr.CheckedTernary(new(translation).apply)
		}),
		overlay("string", substring, length),
		overlay("binary", substringOfBinary, byteCount),
		expr.Function{
			Name: "mask", Signature: "string, string, string, string, string -> string", Nulls: expr.SeesNulls,
			Bind: bindMask, Fails: whenUnsupported(bindMask),
		},
	)
}

func (w *workspace) replace(s, old, replacement []byte) ([]byte, expr.Outcome) {
	size := len(s)
	if growth := len(replacement) - len(old); growth > 0 && len(old) > 0 {
		// The estimate of the result's size first assumes as many matches as could fit. Counting the real matches takes
		// another scan of s, which pays only if the result might be long.
		if size += len(s) / len(old) * growth; size >= expr.LongText {
			size = len(s) + bytes.Count(s, old)*growth
		}
	}
	if size > maxResult {
		return nil, expr.Unsure
	}
	out := w.buffer(size)
	for at := index(s, old); at >= 0 && len(old) > 0; at = index(s, old) {
		out, s = append(append(out, s[:at]...), replacement...), s[at+len(old):]
	}
	return append(out, s...), expr.OK
}

func reverse(out, s []byte) ([]byte, expr.Outcome) {
	out = append(out, s...)
	for at, width := 0, 0; at < len(s); at += width {
		if width = charWidth(s[at]); at+width > len(s) {
			return out, expr.Unsure
		}
		slices.Reverse(out[at : at+width])
	}
	slices.Reverse(out)
	return out, expr.OK
}

func overlay(typ string, cut func(s []byte, position, count int32) []byte, size func([]byte) int32) expr.Function {
	return stateful("overlay", "T:"+typ+", T, int, int -> T", func() expr.Kernel {
		var out []byte
		return func(inv *expr.Invocation) error {
			texts, patches := expr.Arg[vector.View](inv, 0), expr.Arg[vector.View](inv, 1)
			positions, counts := expr.Arg[int32](inv, 2), expr.Arg[int32](inv, 3)
			return expr.EachRow(inv, func(row int32) ([]byte, expr.Outcome) {
				s, patch := texts.Ref(row).Bytes(), patches.Ref(row).Bytes()
				position, count := positions.At(row), counts.At(row)
				if count < 0 {
					count = size(patch)
				}
				if position == math.MinInt32 || int(position)+int(count) > math.MaxInt32 {
					return nil, expr.Unsure // Some releases of Spark wrap these positions around.
				}
				before, after := cut(s, 1, position-1), cut(s, position+count, math.MaxInt32)
				out = append(append(append(out[:0], before...), patch...), after...)
				return out, expr.OK
			})
		}
	})
}

// translation implements translate, and caches the mapping for the latest from and to arguments. As in Spark's
// StringTranslate, a character that maps to NUL is deleted.
type translation struct {
	from, to, out []byte
	// ascii maps ASCII characters, and others maps the rest. others is nil until prepare has run.
	ascii  [utf8.RuneSelf]rune
	others map[rune]rune
	valid  bool
}

const dropped = -1

func (t *translation) prepare(from, to []byte) {
	t.from, t.to, t.others = append(t.from[:0], from...), append(t.to[:0], to...), map[rune]rune{}
	// Before Spark 4.3, translating a character to NUL deletes it, so such calls are left to Spark too.
	t.valid = utf8.Valid(from) && utf8.Valid(to) && bytes.IndexByte(to, 0) < 0
	for r := range t.ascii {
		t.ascii[r] = rune(r)
	}
	targets := bytes.Runes(to)
	for i, r := range slices.Backward(bytes.Runes(from)) {
		target := rune(dropped)
		if i < len(targets) {
			target = targets[i]
		}
		if r < utf8.RuneSelf {
			t.ascii[r] = target
		} else {
			t.others[r] = target
		}
	}
}

func (t *translation) apply(s, from, to []byte) ([]byte, expr.Outcome) {
	if t.others == nil || !bytes.Equal(from, t.from) || !bytes.Equal(to, t.to) {
		t.prepare(from, to)
	}
	out := t.out[:0]
	for _, r := range string(s) {
		if r < utf8.RuneSelf {
			r = t.ascii[r]
		} else if target, ok := t.others[r]; ok {
			r = target
		}
		if r != dropped {
			out = utf8.AppendRune(out, r)
		}
	}
	t.out = out
	return out, expr.Unsure.Unless(t.valid && utf8.Valid(s))
}

// bindMask binds Spark's Mask. Arguments 1 to 4 replace uppercase letters, lowercase letters, digits and all other
// characters. A null replacement keeps those characters. Non-ASCII strings are left to Spark.
func bindMask(b *expr.Binding) (expr.Body, error) {
	var table [256]byte
	for char := range table {
		arg := b.Args[4]
		switch {
		case 'A' <= char && char <= 'Z':
			arg = b.Args[1]
		case 'a' <= char && char <= 'z':
			arg = b.Args[2]
		case '0' <= char && char <= '9':
			arg = b.Args[3]
		}
		_, constant := arg.(*substrait.Literal)
		mask, given := expr.LiteralOf[string](arg)
		if !constant || given && len(mask) != 1 {
			return nil, errors.New("one of its replacement characters is not a constant ASCII character")
		}
		if table[char] = byte(char); given && char < utf8.RuneSelf {
			table[char] = mask[0]
		}
	}
	var out []byte
	return expr.Kernel(func(inv *expr.Invocation) error {
		texts := expr.Arg[vector.View](inv, 0)
		return expr.EachRow(inv, func(row int32) ([]byte, expr.Outcome) {
			if inv.Args[0].IsNull(int(row)) {
				return nil, expr.Null
			}
			var seen byte
			out = out[:0]
			for _, char := range texts.Ref(row).Bytes() {
				out, seen = append(out, table[char]), seen|table[char]
			}
			return out, expr.Unsure.Unless(seen < utf8.RuneSelf)
		})
	}), nil
}

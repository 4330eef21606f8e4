package text

import (
	"unicode/utf8"

	"accel/expr"
	"accel/vector"
)

func init() {
	for name, t := range map[string]trimming{"trim": {true, true}, "ltrim": {left: true}, "rtrim": {right: true}} {
		expr.Register(stateless(name, "string -> string", t.spaces),
			stateless(name, "string, string -> string", expr.CheckedBinary(t.chars)))
	}
}

// trimming says which ends to trim.
type trimming struct{ left, right bool }

func (t trimming) spaces(inv *expr.Invocation) error {
	in, out := expr.Arg[vector.View](inv, 0), expr.Result[vector.View](inv)
	for _, row := range inv.Rows.Positions() {
		view := in.Ref(row)
		s := view.Bytes()
		for t.left && len(s) > 0 && s[0] == ' ' {
			s = s[1:]
		}
		for t.right && len(s) > 0 && s[len(s)-1] == ' ' {
			s = s[:len(s)-1]
		}
		if out[row] = *view; len(s) < view.Len() {
			out[row] = vector.ViewOf(s)
		}
	}
	return nil
}

func (t trimming) chars(s, set []byte) ([]byte, expr.Outcome) {
	if !utf8.Valid(s) {
		return s, expr.Unsure
	}
	for t.left && len(s) > 0 && index(set, s[:charWidth(s[0])]) >= 0 {
		s = s[charWidth(s[0]):]
	}
	for t.right && len(s) > 0 {
		_, size := utf8.DecodeLastRune(s)
		if index(set, s[len(s)-size:]) < 0 {
			break
		}
		s = s[:len(s)-size]
	}
	return s, expr.OK
}

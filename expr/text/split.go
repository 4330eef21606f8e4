package text

import (
	"bytes"
	"math"
	"unicode/utf8"

	"accel/expr"
	"accel/expr/regex"
	"accel/vector"
)

const indexOfZero expr.Outcome = "INVALID_INDEX_OF_ZERO"

// stringList adds elements to the array that is being built.
type stringList struct{ elements *vector.Builder }

// add appends an element without copying its bytes, so s must be part of an argument.
func (l stringList) add(s []byte) {
	i := l.elements.Extend(1)
	vector.Values[vector.View](&l.elements.Vector)[i] = vector.ViewOf(s)
}

// eachList builds an array of strings from each row's first argument.
func eachList(inv *expr.Invocation, fn func(s []byte, row int32, out stringList) expr.Outcome) error {
	texts, spans, elements := expr.Arg[vector.View](inv, 0), expr.Result[vector.Span](inv), inv.Out.Child(0)
	for _, row := range inv.Rows.Positions() {
		first := elements.Len
		outcome := fn(texts.Ref(row).Bytes(), row, stringList{elements})
		spans[row] = vector.Span{Offset: int32(first), Len: int32(elements.Len - first)}
		if err := inv.Report(row, outcome); err != nil {
			return err
		}
	}
	return nil
}

// bindSplit follows Spark's UTF8String.split, which splits into single characters if the pattern is empty. The last
// element then holds the rest of the string, or with the option "truncate", as before Spark 4.1, only one character.
func bindSplit(b *expr.Binding, re *regex.Regex) (expr.Kernel, error) {
	pattern, _ := expr.LiteralOf[string](b.Args[1])
	truncates := pattern == "" && b.Options["truncate"] == "true"
	return func(inv *expr.Invocation) error {
		limits := expr.Arg[int32](inv, 2)
		return eachList(inv, func(s []byte, row int32, out stringList) expr.Outcome {
			// cuts is the number of splits left. A limit of zero or less means no limit: cuts then starts negative, and
			// never reaches zero.
			cuts, from := int(limits.At(row))-1, 0
			for re.Reset(s); pattern == "" && cuts != 0 && from < len(s) && from+charWidth(s[from]) < len(s); cuts-- {
				out.add(s[from:][:charWidth(s[from])])
				from += charWidth(s[from])
			}
			for pattern != "" && cuts != 0 && re.Find() {
				if start, end := re.Span(0); end > 0 {
					out.add(s[from:start])
					cuts, from = cuts-1, end
				}
			}
			if truncates && from < len(s) {
				s = s[:min(from+charWidth(s[from]), len(s))]
			}
			out.add(s[from:])
			return expr.Unsure.Unless(!re.Unsure())
		})
	}, nil
}

// splitPart follows Spark's SplitPart. A negative n counts from the end, and an n beyond either end gives an empty
// string.
func splitPart(s, delimiter []byte, n int32) ([]byte, expr.Outcome) {
	switch {
	case n == 0:
		return nil, indexOfZero
	case n == math.MinInt32 || !utf8.Valid(s) || !utf8.Valid(delimiter):
		return nil, expr.Unsure
	case len(delimiter) == 0:
		return s[:len(s)*vector.Bit(n == 1 || n == -1)], expr.OK
	case n < 0:
		n += int32(bytes.Count(s, delimiter)) + 2
	}
	for more := true; more && n > 0; n-- {
		var part []byte
		if part, s, more = bytes.Cut(s, delimiter); n == 1 {
			return part, expr.OK
		}
	}
	return nil, expr.OK
}

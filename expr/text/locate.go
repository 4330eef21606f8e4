package text

import (
	"bytes"
	"math"

	"accel/expr"
)

func init() {
	expr.Register(
		stateless("instr", "string, string -> int", expr.Binary(func(s, part []byte) int32 {
			return locate(part, s, 1)
		})),
		stateless("locate", "string, string, int -> int", expr.Ternary(locate)),
		stateless("substring_index", "string, string, int -> string", expr.CheckedTernary(
			func(s, delimiter []byte, count int32) ([]byte, expr.Outcome) {
				// Before 4.3, Spark fails to negate the smallest count.
				return substringIndex(s, delimiter, count), expr.Unsure.Unless(count != math.MinInt32)
			})),
		stateless("find_in_set", "string, string -> int", expr.Binary(findInSet)),
	)
}

// locate returns the position of part in s at or after start, counting characters from 1, or 0 if there is no match.
// Like Spark's StringLocate, it gives 0 for a start below 1, and 1 for an empty part.
func locate(part, s []byte, start int32) int32 {
	switch {
	case start < 1:
		return 0
	case len(part) == 0:
		return 1
	}
	at, chars := advance(s, int(start)-1)
	for at < len(s) {
		found := index(s[at:], part)
		if found < 0 {
			break
		}
		// In invalid UTF-8 the matching bytes may start inside a character, and Spark's UTF8String.indexOf skips such a
		// match.
		for found += at; at < found; chars++ {
			at += charWidth(s[at])
		}
		if at == found {
			return int32(chars) + 1
		}
	}
	return 0
}

// substringIndex follows Spark's UTF8String.subStringIndex, which also counts delimiters that overlap each other.
func substringIndex(s, delimiter []byte, count int32) []byte {
	switch {
	case len(delimiter) == 0 || count == 0:
		return nil
	case count > 0:
		at := -1
		for range count {
			found := index(s[at+1:], delimiter)
			if found < 0 {
				return s
			}
			at += 1 + found
		}
		return s[:at]
	}
	end := len(s) + 1
	for range -int(count) {
		found := bytes.LastIndex(s[:end-1], delimiter)
		if found < 0 {
			return s
		}
		end = found + len(delimiter)
	}
	return s[end:]
}

func findInSet(word, set []byte) int32 {
	for n, more := int32(1), true; more; n++ {
		var member []byte
		if member, set, more = bytes.Cut(set, []byte(",")); bytes.Equal(member, word) {
			return n
		}
	}
	return 0
}

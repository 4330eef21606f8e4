package json

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"accel/expr"
	"accel/vector"
)

func init() {
	expr.Register(expr.Function{
		Name: "get_json_object", Signature: "string, string -> string", Nulls: expr.EvaluateAll, Bind: bindGet,
	})
}

// step is one step of a JSON path: an object member's name, or an array index if name is empty.
type step struct {
	name  string
	index int
}

const everyIndex = -1

// stepSyntax matches one step of a path. It rejects names that begin with a star or whitespace, to which Spark's
// JsonPathParser gives another meaning, and a question mark in brackets, which Spark 3.5 does not parse.
var stepSyntax = regexp.MustCompile(`^(?:\.([^.\[*\x00- ][^.\[]*)|\['([^'?*\x00- ][^'?]*)'\]|\[(\d{1,9}|\*)\])`)

// parsePath parses a JSON path. It rejects a path with more than one [*], or with a [*] directly after an index,
// because Spark's GetJsonObject has special rules for the brackets around the results of those.
func parsePath(path string) (steps []step, ok bool) {
	path, ok = strings.CutPrefix(path, "$")
	for starred := false; ok && path != ""; {
		match := stepSyntax.FindStringSubmatch(path)
		if match == nil {
			return nil, false
		}
		next := step{name: match[1] + match[2]}
		if next.index, _ = strconv.Atoi(match[3]); match[3] == "*" {
			ok = !starred && (len(steps) == 0 || steps[len(steps)-1].name != "")
			next.index, starred = everyIndex, true
		}
		steps, path = append(steps, next), path[len(match[0]):]
	}
	return steps, ok
}

// finder appends to out the values that a JSON path selects.
type finder struct {
	scanner
	out []byte
}

// find consumes one JSON value, and appends the part of it that path selects. It reports whether there was a match. A
// selected string keeps its quotes only if quoted is set.
func (f *finder) find(path []step, quoted bool) (found bool) {
	switch c := f.peek(); {
	case len(path) == 0 && quoted:
		f.out, found = f.copy(f.out), true
	case len(path) == 0:
		f.out, found = f.asText(f.out), true
	case c == '{' && path[0].name != "":
		for more := f.enter(c); more; more = f.next(c) {
			if string(f.key()) != path[0].name || found || f.peek() == 'n' {
				f.skip()
			} else {
				found = f.find(path[1:], quoted)
			}
		}
	case c == '[' && path[0].index == everyIndex:
		found = f.findAll(path[1:])
	case c == '[' && path[0].name == "":
		for i, more := 0, f.enter(c); more; i, more = i+1, f.next(c) {
			if i == path[0].index {
				found = f.find(path[1:], quoted)
			} else {
				f.skip()
			}
		}
	default:
		f.skip()
	}
	return found
}

// findAll handles [*]: it applies the rest of the path to each element of an array. Several matches are written as a
// JSON array, and a single match without brackets.
func (f *finder) findAll(path []step) bool {
	n := 0
	f.out = append(f.out, '[')
	for more := f.enter('['); more; more = f.next('[') {
		if f.find(path, true) {
			f.out, n = append(f.out, ','), n+1
		}
	}
	switch f.out = f.out[:len(f.out)-1]; {
	case n == 1:
		f.out = append(f.out[:0], f.out[1:]...)
	case n > 1:
		f.out = append(f.out, ']')
	}
	return n > 0
}

func bindGet(b *expr.Binding) (expr.Body, error) {
	text, _ := expr.LiteralOf[string](b.Args[1])
	path, ok := parsePath(text)
	if !ok {
		return nil, errors.New("its JSON path is not a constant made of field names, array indexes " +
			"and at most one [*], which must not follow an index")
	}
	var f finder
	return expr.Kernel(func(inv *expr.Invocation) error {
		documents := expr.Arg[vector.View](inv, 0)
		return expr.EachRow(inv, func(row int32) ([]byte, expr.Outcome) {
			f.start(documents.Ref(row).Bytes())
			f.out = f.out[:0]
			found := f.find(path, false)
			return f.out, f.outcome(found)
		})
	}), nil
}

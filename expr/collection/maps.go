package collection

import (
	"bytes"
	"errors"
	"regexp"
	"unicode/utf8"

	"accel/expr"
	"accel/substrait"
	"accel/vector"
	"accel/vector/order"
)

func init() {
	expr.Register(
		expr.Function{
			Name: "map", Signature: "any... -> map", Nulls: expr.SeesNulls, Fails: expr.Always, Bind: bindMap,
		},
		expr.Function{
			Name: "map_from_arrays", Signature: "array, array -> map", Fails: expr.Always, Bind: bindFromArrays,
		},
		expr.Function{Name: "map_from_entries", Signature: "array -> map", Fails: expr.Always, Bind: bindFromEntries},
		expr.Function{Name: "map_concat", Signature: "T:map... -> T", Fails: expr.Always, Bind: bindMapConcat},
		expr.Function{
			Name: "str_to_map", Signature: "string, string, string -> map", Fails: expr.Always, Bind: bindStrToMap,
		},
	)
	expr.DeclareOptions("map_key_dedup_policy",
		"map", "map_from_arrays", "map_from_entries", "map_concat", "str_to_map")
}

const (
	nullKey       expr.Outcome = "NULL_MAP_KEY"
	duplicateKey  expr.Outcome = "DUPLICATED_MAP_KEY"
	lengthsDiffer expr.Outcome = "_LEGACY_ERROR_TEMP_2128"
)

// mapBuilder applies the rules of Spark's ArrayBasedMapBuilder to a row's candidate entries.
type mapBuilder struct {
	lastWins        bool
	duplicateFinder duplicateFinder
	keys, values    *gatherer
}

// candidates returns the entries from which a row's map is built: the span of its keys, and the position at which its
// values start.
type candidates func(row int32) (keys vector.Span, values int32, outcome expr.Outcome)

func newMapBuilder(b *expr.Binding) *mapBuilder {
	return &mapBuilder{
		lastWins: b.Options["map_key_dedup_policy"] == "LAST_WIN", duplicateFinder: duplicateFinder{mem: b.Memory},
		keys: newGatherer(b.Memory, 1), values: newGatherer(b.Memory, 1),
	}
}

// makes reports whether the call returns a map of these key and value types, and keys of that type can be compared.
func makes(b *expr.Binding, key, value vector.Type) bool {
	return order.Orderable(key) && b.Typ.Equal(vector.MapOf(key, value))
}

func (m *mapBuilder) build(inv *expr.Invocation, keys, values *vector.Vector, next candidates) error {
	m.duplicateFinder.use(keys)
	m.values.reset()
	hasNegativeZero := negativeZeros(keys)
	err := m.keys.spans(inv, func(row int32) expr.Outcome {
		span, firstValue, outcome := next(row)
		if outcome != expr.OK {
			return outcome
		}
		if outcome = m.put(keys, span, firstValue); hasNegativeZero(span) {
			return expr.Unsure
		}
		return outcome
	})
	if err == nil {
		m.keys.build(inv.Out.Child(0), keys)
		m.values.build(inv.Out.Child(1), values)
	}
	return err
}

func (m *mapBuilder) put(keys *vector.Vector, span vector.Span, firstValue int32) expr.Outcome {
	// slots[i] starts as the index of the first key that equals key i. Once a first occurrence i has been added,
	// slots[i] is overwritten with its position in the result, so that a later duplicate can replace its value.
	slots := m.duplicateFinder.match(span)
	for i := range span.Len {
		switch first := slots[i]; {
		case keys.IsNull(int(span.Offset + i)):
			return nullKey
		case first == i:
			slots[i] = m.keys.n
			m.keys.take(0, span.Offset+i)
			m.values.take(0, firstValue+i)
		case m.lastWins:
			m.values.from[0].items[slots[first]] = firstValue + i
		default:
			return duplicateKey
		}
	}
	return expr.OK
}

// bindMap binds map(), whose arguments alternate between keys and values.
func bindMap(b *expr.Binding) (expr.Body, error) {
	n, typed := len(b.Args)/2, len(b.Args)%2 == 0 && order.Orderable(b.Typ.Children[0])
	for i, arg := range b.Args {
		typed = typed && arg.Type().Equal(b.Typ.Children[i%2])
	}
	maps, gather, parts := newMapBuilder(b), newGatherer(b.Memory, n), vector.NewBuilders(b.Memory, b.Typ.Children)
	sources := make([]*vector.Vector, n)
	return ifTyped(typed, func(inv *expr.Invocation) error {
		gather.reset()
		for _, row := range inv.Rows.Positions() {
			for i := range n {
				gather.take(i, row)
			}
		}
		for side, part := range parts {
			for i := range sources {
				sources[i] = inv.Args[2*i+side]
			}
			gather.build(part, sources...)
		}
		return maps.build(inv, &parts[0].Vector, &parts[1].Vector, consecutive(func(int32) int32 { return int32(n) }))
	})
}

// consecutive returns a function that locates each row's keys and values, for entries that are stored one row after
// another, with no gaps.
func consecutive(length func(row int32) int32) candidates {
	var span vector.Span
	return func(row int32) (vector.Span, int32, expr.Outcome) {
		span = vector.Span{Offset: span.Offset + span.Len, Len: length(row)}
		return span, span.Offset, expr.OK
	}
}

func bindFromArrays(b *expr.Binding) (expr.Body, error) {
	maps := newMapBuilder(b)
	return ifTyped(makes(b, elementOf(b.Args[0]), elementOf(b.Args[1])), func(inv *expr.Invocation) error {
		keys, values := spansOf(inv.Args[0]), spansOf(inv.Args[1])
		return maps.build(inv, inv.Args[0].Children[0], inv.Args[1].Children[0],
			func(row int32) (vector.Span, int32, expr.Outcome) {
				return keys.At(row), values.At(row).Offset, lengthsDiffer.Unless(keys.At(row).Len == values.At(row).Len)
			})
	})
}

func bindFromEntries(b *expr.Binding) (expr.Body, error) {
	t := elementOf(b.Args[0])
	maps, flat := newMapBuilder(b), vector.NewBuilder(b.Memory, t)
	typed := t.Kind == vector.Struct && len(t.Children) == 2 && makes(b, t.Children[0], t.Children[1])
	return ifTyped(typed, func(inv *expr.Invocation) error {
		spans, entries := spansOf(inv.Args[0]), inv.Args[0].Children[0]
		entries = flat.Flatten(entries, vector.All(entries.Len))
		return maps.build(inv, entries.Children[0], entries.Children[1],
			func(row int32) (vector.Span, int32, expr.Outcome) {
				span := spans.At(row)
				return span, span.Offset, expr.Null.Unless(!hasNull(entries, span))
			})
	})
}

func bindMapConcat(b *expr.Binding) (expr.Body, error) {
	maps, joined := newMapBuilder(b), newConcatenator(b.Memory, b.Typ, len(b.Args))
	return ifTyped(order.Orderable(b.Typ.Children[0]), func(inv *expr.Invocation) error {
		all := joined.join(inv.Rows, inv.Args...)
		spans := spansOf(all)
		return maps.build(inv, all.Children[0], all.Children[1], func(row int32) (vector.Span, int32, expr.Outcome) {
			return spans.At(row), spans.At(row).Offset, expr.OK
		})
	})
}

var (
	// plainPattern recognizes regular expressions that match only one fixed string. Spark's StringToMap treats its
	// delimiters as regular expressions, and only such fixed ones are supported natively.
	plainPattern = regexp.MustCompile(`^([^\\.$|()\[{^?*+\x{FFFD}]|\\[[:punct:]])+$`)
	escapedChar  = regexp.MustCompile(`\\(.)`)
)

func delimiterOf(e substrait.Expr) ([]byte, bool) {
	pattern, _ := expr.LiteralOf[string](e)
	return []byte(escapedChar.ReplaceAllString(pattern, "$1")), plainPattern.MatchString(pattern)
}

func bindStrToMap(b *expr.Binding) (expr.Body, error) {
	between, plainBetween := delimiterOf(b.Args[1])
	within, plainWithin := delimiterOf(b.Args[2])
	if !plainBetween || !plainWithin {
		return nil, errors.New("a delimiter is not a constant, or uses regular expression syntax")
	}
	text := vector.String.Type()
	maps, keys, values := newMapBuilder(b), vector.NewBuilder(b.Memory, text), vector.NewBuilder(b.Memory, text)
	put := func(out *vector.Builder, row int, s []byte) {
		vector.Values[vector.View](&out.Vector)[row] = out.NewView(s)
	}
	return ifTyped(makes(b, text, text), func(inv *expr.Invocation) error {
		texts := expr.Arg[vector.View](inv, 0)
		count := func(row int32) int32 { return int32(bytes.Count(texts.Ref(row).Bytes(), between) + 1) }
		keys.Reset(0)
		values.Reset(0)
		for _, row := range inv.Rows.Positions() {
			rest, n := texts.Ref(row).Bytes(), int(count(row))
			values.Extend(n)
			for at := keys.Extend(n); at < keys.Len; at++ {
				var pair []byte
				pair, rest, _ = bytes.Cut(rest, between)
				key, value, found := bytes.Cut(pair, within)
				put(keys, at, key)
				if put(values, at, value); !found {
					values.SetNull(at)
				}
			}
		}
		next := consecutive(count)
		return maps.build(inv, &keys.Vector, &values.Vector, func(row int32) (vector.Span, int32, expr.Outcome) {
			span, first, _ := next(row)
			return span, first, expr.Unsure.Unless(utf8.Valid(texts.Ref(row).Bytes()))
		})
	})
}

package json

import (
	"errors"
	"slices"

	"accel/expr"
	"accel/vector"
)

func init() {
	expr.Register(
		expr.Function{
			Name: "json_tuple", Signature: "string, string... -> array", Nulls: expr.SeesNulls, Bind: bindTuple,
		},
		expr.Function{Name: "json_array_length", Signature: "string -> int", Bind: bindArrayLength},
		expr.Function{Name: "json_object_keys", Signature: "string -> array", Bind: bindObjectKeys},
	)
}

func set[T any](out *vector.Builder, row int, value T) { vector.Values[T](&out.Vector)[row] = value }

// eachDocument builds an array, map or struct result from the JSON document in each row. read fills in one row of
// inv.Out, and returns false if the row's result is null.
func eachDocument(inv *expr.Invocation, s *scanner, read func(row int) bool) error {
	documents := expr.Arg[vector.View](inv, 0)
	inv.Out.Reset(inv.Rows.N)
	for _, row := range inv.Rows.Positions() {
		s.start(documents.Ref(row).Bytes())
		outcome := s.outcome(read(int(row)))
		if outcome == expr.Unsure {
			// The row may be only partly written, so it must be null until Spark's answer replaces it.
			inv.Out.SetNull(int(row))
		}
		if err := inv.Report(row, outcome); err != nil {
			return err
		}
	}
	return nil
}

// bindTuple binds json_tuple. In Spark that is a generator of exactly one row (JsonTuple). Here it returns an array
// that holds the row as its only struct.
func bindTuple(b *expr.Binding) (expr.Body, error) {
	var names []string
	for _, arg := range b.Args[1:] {
		name, ok := expr.LiteralOf[string](arg)
		if !ok {
			return nil, errors.New("one of its field names is not a constant")
		}
		names = append(names, name)
	}
	if !b.Typ.Children[0].Equal(vector.StructOf(slices.Repeat([]vector.Type{vector.String.Type()}, len(names))...)) {
		return nil, expr.ErrTypes
	}
	var s scanner
	var text []byte
	read := func(tuples *vector.Builder, row int) {
		for more := s.enter('{'); more; more = s.next('{') {
			key := s.key()
			first := slices.IndexFunc(names, func(name string) bool { return name == string(key) })
			if first < 0 || s.peek() == 'n' {
				s.skip()
				continue
			}
			text = s.asText(text[:0])
			for i := first; i < len(names); i++ {
				if field := tuples.Child(i); names[i] == names[first] {
					set(field, row, field.NewView(text))
					field.Nulls[row] = false
				}
			}
		}
	}
	return expr.Kernel(func(inv *expr.Invocation) error {
		documents, spans, tuples := expr.Arg[vector.View](inv, 0), expr.Result[vector.Span](inv), inv.Out.Child(0)
		tuples.Reset(inv.Rows.N)
		for i := range names {
			vector.Fill(tuples.Child(i).NullMask(), true)
		}
		for _, row := range inv.Rows.Positions() {
			if spans[row] = (vector.Span{Offset: row, Len: 1}); inv.Args[0].IsNull(int(row)) {
				continue
			}
			s.start(documents.Ref(row).Bytes())
			read(tuples, int(row))
			if err := inv.Report(row, s.outcome(true)); err != nil {
				return err
			}
		}
		return nil
	}), nil
}

func bindArrayLength(*expr.Binding) (expr.Body, error) {
	var s scanner
	return expr.CheckedUnary(func(document []byte) (n int32, _ expr.Outcome) {
		if s.start(document); s.peek() != '[' {
			return 0, s.outcome(false)
		}
		for more := s.enter('['); more; more = s.next('[') {
			s.skip()
			n++
		}
		return n, s.outcome(true)
	}), nil
}

func bindObjectKeys(b *expr.Binding) (expr.Body, error) {
	if b.Typ.Children[0].Kind != vector.String {
		return nil, expr.ErrTypes
	}
	var s scanner
	return expr.Kernel(func(inv *expr.Invocation) error {
		keys := inv.Out.Child(0)
		return eachDocument(inv, &s, func(row int) bool {
			if s.peek() != '{' {
				return false
			}
			first := keys.Len
			for more := s.enter('{'); more; more = s.next('{') {
				set(keys, keys.Extend(1), keys.NewView(s.key()))
				s.skip()
			}
			set(inv.Out, row, vector.Span{Offset: int32(first), Len: int32(keys.Len - first)})
			return true
		})
	}), nil
}

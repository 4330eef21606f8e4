package collection

import (
	"errors"
	"slices"

	"accel/expr"
	"accel/substrait"
	"accel/vector"
)

func init() {
	expr.Register(
		expr.Function{Name: "array", Signature: "T:any... -> array", Nulls: expr.SeesNulls, Bind: bindArray},
		expr.Function{
			Name: "named_struct", Signature: "any... -> struct", Nulls: expr.SeesNulls, Bind: bindNamedStruct,
		},
		expr.Function{
			Name: "array_repeat", Signature: "any, int -> array", Nulls: expr.SeesNulls, Fails: unlessSmall(1, 0),
			Bind: bindRepeat,
		},
		expr.Function{
			Name: "array_insert", Signature: "T:array, int, any -> T", Nulls: expr.SeesNulls, Fails: unlessSmall(1, 1),
			Bind: bindInsert,
		},
	)
	expr.DeclareOptions("legacy_negative_index", "array_insert")
}

const (
	indexOfZero  expr.Outcome = "INVALID_INDEX_OF_ZERO"
	tooLong      expr.Outcome = "COLLECTION_SIZE_LIMIT_EXCEEDED.PARAMETER"
	growsTooLong expr.Outcome = "COLLECTION_SIZE_LIMIT_EXCEEDED.FUNCTION"
)

// unlessSmall returns a Function.Fails for a function that fails only on a size or an index that is huge or zero. A
// call is safe if the given argument is a literal whose absolute value is between least and 1,024.
func unlessSmall(arg int, least int32) func(*substrait.Call) bool {
	const modest = 1 << 10
	return func(call *substrait.Call) bool {
		n, ok := expr.LiteralOf[int32](call.Args[arg])
		n = max(n, -n)
		return !ok || n < least || n > modest
	}
}

func bindArray(b *expr.Binding) (expr.Body, error) {
	gather := newGatherer(b.Memory, len(b.Args))
	return ifTyped(len(b.Args) == 0 || b.Typ.Children[0].Equal(b.Args[0].Type()), func(inv *expr.Invocation) error {
		return gather.arrays(inv, func(row int32) expr.Outcome {
			for i := range inv.Args {
				gather.take(i, row)
			}
			return expr.OK
		}, inv.Args...)
	})
}

// bindNamedStruct binds named_struct, whose arguments alternate between names and values. The names are not needed,
// since struct types have no field names here.
func bindNamedStruct(b *expr.Binding) (expr.Body, error) {
	b.Inputs = nil
	for i := 1; i < len(b.Args); i += 2 {
		b.Inputs = append(b.Inputs, b.Args[i])
	}
	result := vector.Vector{Type: b.Typ}
	return ifTyped(b.Typ.Equal(vector.StructOf(substrait.TypesOf(b.Inputs)...)), func(inv *expr.Invocation) error {
		result.Len, result.Children = inv.Rows.N, append(result.Children[:0], inv.Args...)
		inv.Result = &result
		return nil
	})
}

// checkLengths fails with condition if any row's result would be longer than Spark allows. It also announces the total
// size of the elements to the Budget, so that a batch that will not fit is abandoned before any array is built.
func checkLengths(inv *expr.Invocation, condition expr.Outcome, length func(row int32) int64) error {
	var total int64
	for _, row := range inv.Rows.Positions() {
		n := length(row)
		if n > maxArrayLength {
			return inv.Report(row, condition)
		}
		total += max(n, 0)
	}
	inv.Expect(int(total) * inv.Out.Type.Children[0].Layout().Width())
	return nil
}

func bindRepeat(b *expr.Binding) (expr.Body, error) {
	gather := newGatherer(b.Memory, 1)
	return ifTyped(b.Typ.Children[0].Equal(b.Args[0].Type()), func(inv *expr.Invocation) error {
		counts := expr.Arg[int64](inv, 1)
		count := func(row int32) int64 { return counts.At(row) * int64(vector.Bit(!inv.Args[1].IsNull(int(row)))) }
		if err := checkLengths(inv, tooLong, count); err != nil {
			return err
		}
		return gather.arrays(inv, func(row int32) expr.Outcome {
			for range count(row) {
				gather.take(0, row)
			}
			return expr.Null.Unless(!inv.Args[1].IsNull(int(row)))
		}, inv.Args[0])
	})
}

// skipAfterNulls makes each argument that can fail skip the rows on which an earlier argument is null, as Spark's
// ArrayInsert does. expr.ShortCircuit cannot be used for that, because a null last argument must reach the kernel.
func skipAfterNulls(b *expr.Binding) error {
	if b.Options["evaluate"] == "all" {
		return nil
	}
	for i := 1; i < len(b.Args); i++ {
		if !b.CanFail(b.Args[i]) {
			continue
		}
		if slices.ContainsFunc(b.Args[:i], b.Volatile) {
			return errors.New("an argument that can raise an error follows a nondeterministic argument")
		}
		guarded := &substrait.Call{Name: substrait.Case, Typ: b.Args[i].Type()}
		for _, earlier := range b.Inputs[:i] {
			isNull := &substrait.Call{Name: "isnull", Args: []substrait.Expr{earlier}, Typ: vector.Bool.Type()}
			guarded.Args = append(guarded.Args, isNull, &substrait.Literal{Typ: guarded.Typ})
		}
		guarded.Args = append(guarded.Args, b.Args[i])
		b.Inputs[i] = guarded
	}
	return nil
}

func bindInsert(b *expr.Binding) (expr.Body, error) {
	if err := skipAfterNulls(b); err != nil {
		return nil, err
	}
	// Spark's ArrayInsert puts position -1 after the last element, or before the last element if
	// spark.sql.legacy.negativeIndexInArrayInsert is set.
	afterEnd := int32(vector.Bit(b.Options["legacy_negative_index"] != "true"))
	gather := newGatherer(b.Memory, 2)
	return ifTyped(elementOf(b.Args[0]).Equal(b.Args[2].Type()), func(inv *expr.Invocation) error {
		spans, places := spansOf(inv.Args[0]), expr.Arg[int32](inv, 1)
		isNull := func(row int32) bool { return inv.Args[0].IsNull(int(row)) || inv.Args[1].IsNull(int(row)) }
		if err := checkLengths(inv, growsTooLong, func(row int32) int64 {
			place := int64(places.At(row))
			return max(place, -place) * int64(vector.Bit(!isNull(row)))
		}); err != nil {
			return err
		}
		return gather.arrays(inv, func(row int32) expr.Outcome {
			span, index := spans.At(row), places.At(row)-1
			switch {
			case isNull(row):
				return expr.Null
			case index == -1:
				return indexOfZero
			case index < 0:
				index += 1 + span.Len + afterEnd
			}
			before := min(max(index, 0), span.Len)
			gather.takeSpan(0, vector.Span{Offset: span.Offset, Len: before})
			gather.pad(index - span.Len)
			gather.take(1, row)
			gather.pad(-index)
			gather.takeSpan(0, vector.Span{Offset: span.Offset + before, Len: span.Len - before})
			return expr.OK
		}, inv.Args[0].Children[0], inv.Args[2])
	})
}

package join

import (
	"errors"
	"slices"

	"accel/expr"
	"accel/fault"
	"accel/memory"
	"accel/operators/op"
	"accel/substrait"
	"accel/vector"
	"accel/vector/simd"
)

// source returns one batch for each call and nil at its end, as an operator's Next does.
type source func() (*vector.Batch, error)

// broadcast is an input that reads a Spark broadcast, whose rows are the same for every task of a stage.
type broadcast interface {
	ID() int64
	Rewind()
}

// input reads one child of the join. It projects each batch to the columns that the join works with: the keys, which
// are evaluated only here, and the columns that the output or the residual reads.
type input struct {
	side     substrait.Side
	operator op.Operator
	schema   []vector.Type
	// preserved says that a row without a match is output.
	preserved bool

	// The projected columns are the ones that the join works with. projected has the expression that computes each from
	// the child's output, and types has their types. The keys that must be computed come first, and the rest are plain
	// column references.
	projected []substrait.Expr
	types     []vector.Type
	computed  *expr.List
	// nullKeys evaluates to a null for each computed key. An anti join whose right side is empty uses it in place of
	// the real keys, since Spark then evaluates no key and so raises no error from one.
	nullKeys *expr.List
	keys     []substrait.Expr
	// keyAt has the index of each key among the projected columns.
	keyAt []int
	// stored lists the projected columns that a table of this input must keep, to return them for a match.
	stored []int

	opposite *input
	// anti is set on the left input of an anti join. notIn is also set if the join is null-aware (NOT IN), which reads
	// the whole right input before the left.
	anti, notIn bool
	// divided says that this worker sees only a part of the input. See teamJoin.
	divided bool
	seen    seen
	// An input that has ended is not read again. If it ended with a failure, next returns that error from then on.
	ended   bool
	failure error
	// peeked is a batch that in.unneeded has read ahead, and that in.next has yet to return.
	peeked *vector.Batch

	nonNull nullKeyFilter
	batch   vector.Batch
}

// seen records whether an input has had any row, any row that it dropped for a null key, and any row that it kept.
type seen struct{ row, nullKey, kept bool }

func newInput(env *op.Env, rel *substrait.Join, side substrait.Side, operator op.Operator) (in *input, err error) {
	preserving := [2][]substrait.JoinType{
		{substrait.LeftOuter, substrait.FullOuter, substrait.LeftAnti, substrait.Existence},
		{substrait.RightOuter, substrait.FullOuter},
	}
	in = &input{
		side: side, operator: operator, schema: rel.Inputs[side].Common().Schema,
		keys:      shortCircuitKeys(rel.Keys[side]),
		preserved: slices.Contains(preserving[side], rel.Type), nonNull: nullKeyFilter{mem: env.Scratch},
		anti: side == left && rel.Type == substrait.LeftAnti, notIn: side == left && rel.NullAware,
		divided: rel.Divided,
	}
	for _, key := range in.keys {
		if _, plain := key.(*substrait.Field); !plain {
			in.project(key)
		}
	}
	if len(in.projected) > 0 {
		in.computed, err = env.Exprs.Compile(slices.Clone(in.projected)...)
	}
	if in.anti && err == nil {
		nulls := make([]substrait.Expr, len(in.types))
		for i, t := range in.types {
			nulls[i] = &substrait.Literal{Typ: t}
		}
		in.nullKeys, err = env.Exprs.Compile(nulls...)
	}
	for _, key := range in.keys {
		in.keyAt = append(in.keyAt, in.project(key))
	}
	return in, err
}

// shortCircuitKeys wraps each key that can fail, so that it is evaluated only on rows where all earlier keys are not
// null. It does so only for integer keys of at most 8 bytes in all. Spark packs such keys into one long
// (HashJoin.rewriteKeyExpr), with an expression that stops at the first null and so skips the errors of later keys.
func shortCircuitKeys(keys []substrait.Expr) []substrait.Expr {
	width := 0
	for _, key := range keys {
		t := key.Type()
		if width += t.Layout().Width(); width > 8 || t.Kind < vector.Int8 || t.Kind > vector.Int64 {
			return keys
		}
	}
	keys = slices.Clone(keys)
	var checks []substrait.Expr
	for i, key := range keys {
		if t := key.Type(); i > 0 && expr.CanFail(key) {
			args := []substrait.Expr{substrait.And(checks), key, &substrait.Literal{Typ: t}}
			keys[i] = &substrait.Call{Name: substrait.Case, Typ: t, Args: args}
		}
		notNull := &substrait.Call{Name: "isnotnull", Typ: vector.Bool.Type(), Args: []substrait.Expr{key}}
		checks = append(checks, notNull)
	}
	return keys
}

// project adds an expression to the projected columns unless it is there already, and returns its index.
func (in *input) project(e substrait.Expr) int {
	at := slices.IndexFunc(in.projected, func(known substrait.Expr) bool { return known.String() == e.String() })
	if at < 0 {
		at, in.projected, in.types = len(in.projected), append(in.projected, e), append(in.types, e.Type())
	}
	return at
}

// storeColumn adds a column of the child's output to in.projected, the columns that the join works with, and to
// in.stored, those that a table of this input keeps. It returns the column's index in in.projected.
func (in *input) storeColumn(index int) int {
	at := in.project(&substrait.Field{Index: index, Typ: in.schema[index]})
	if !slices.Contains(in.stored, at) {
		in.stored = append(in.stored, at)
	}
	return at
}

// keyOf returns the index of the key that is a plain reference to a column of the schema, or -1 if there is none.
func (in *input) keyOf(index int) int {
	return slices.IndexFunc(in.keys, func(key substrait.Expr) bool {
		field, ok := key.(*substrait.Field)
		return ok && field.Index == index
	})
}

// pushFilter offers a runtime filter to the input's operator. A broadcast is never filtered, because other tasks use
// the table that is built from it.
func (in *input) pushFilter(index int, filter op.KeyFilter) {
	if _, shared := in.operator.(broadcast); !shared {
		op.PushFilter(in.operator, index, filter)
	}
}

// next returns the next batch of projected columns. Rows with a null key match nothing, so it drops them unless this
// side is preserved.
//
// NOT IN follows SQL's rules for null, as in Spark's BroadcastHashJoinExec. A null on the right means that no left row
// is output, and a left row with a null key is output only if the right side is empty.
func (in *input) next() (*vector.Batch, error) {
	if in.notIn && in.opposite.seen.nullKey {
		return nil, nil
	}
	if b := in.peeked; b != nil {
		in.peeked = nil
		return b, nil
	}
	for !in.ended {
		b, err := in.operator.Next()
		if b == nil || err != nil {
			in.ended, in.failure = true, err
			break
		}
		if b = in.projectBatch(b); b == nil {
			break
		}
		if !in.preserved || in.notIn && in.opposite.seen.row {
			_, in.batch.Rows = in.nonNull.of(&in.batch, in.keyAt)
		}
		in.seen.row, in.seen.nullKey = true, in.seen.nullKey || in.batch.Count() < b.Count()
		if in.batch.Count() > 0 {
			in.seen.kept = true
			return &in.batch, nil
		}
	}
	if isQueryError(in.failure) && in.unneeded() {
		in.failure = nil
	}
	return nil, in.failure
}

// unneeded reports whether the output is the same without this input, because the opposite input has no row that can
// match. Spark's sort-merge join (SortMergeJoinExec) then never reads this input, and so raises none of its errors.
func (in *input) unneeded() bool {
	_, shared := in.operator.(broadcast)
	if shared || in.divided || in.preserved || in.opposite.seen.kept || in.opposite.failure != nil {
		return false
	}
	b, err := in.opposite.next()
	in.opposite.peeked = b
	return b == nil && err == nil
}

// projectBatch sets in.batch to the projected columns of b, and returns the rows of b that it covers. If a key fails on
// a row, the input ends there: projectBatch covers only the earlier rows, and returns nil if there are none.
func (in *input) projectBatch(b *vector.Batch) *vector.Batch {
	for {
		values, err := in.computeKeys(b)
		if err == nil {
			columns := append(in.batch.Columns[:0], values...)
			for _, e := range in.projected[len(columns):] {
				columns = append(columns, b.Columns[e.(*substrait.Field).Index])
			}
			in.batch = vector.Batch{Columns: columns, Rows: b.Rows}
			return b
		}
		in.ended, in.failure = true, err
		failure, isQuery := errors.AsType[*fault.Query](err)
		if !isQuery || slices.Index(b.Positions(), failure.Row) <= 0 {
			return nil
		}
		b = &vector.Batch{Columns: b.Columns, Rows: b.With(b.Positions()[:slices.Index(b.Positions(), failure.Row)])}
	}
}

// computeKeys evaluates the keys that are not plain columns. An anti join with an empty right side outputs every left
// row, and Spark then evaluates no key. So in that case the keys are all null, which cannot fail.
func (in *input) computeKeys(b *vector.Batch) ([]*vector.Vector, error) {
	switch {
	case in.computed == nil:
		return nil, nil
	case in.anti && in.opposite.ended && !in.opposite.seen.row:
		return in.nullKeys.Eval(b)
	}
	return in.computed.Eval(b)
}

// nullKeyFilter selects the rows that have no null key, which are the only rows that can match.
type nullKeyFilter struct {
	mem  *memory.Consumer
	keys []*vector.Vector
	sel  []int32
}

// of returns a batch's key columns, and those of its active rows that have no null key. Both are valid until the next
// call.
func (k *nullKeyFilter) of(b *vector.Batch, keyAt []int) ([]*vector.Vector, vector.Rows) {
	k.keys = k.keys[:0]
	rows := b.Rows
	for _, at := range keyAt {
		v := b.Columns[at]
		k.keys = append(k.keys, v)
		if v.Form == vector.Constant && v.IsNull(0) {
			rows = rows.With(nil)
		} else if v.Form != vector.Constant && v.Nulls != nil {
			k.sel = memory.Resize(k.mem, k.sel, b.N)
			rows = rows.With(simd.SelectBools(v.Nulls[:rows.N], false, rows.Sel, k.sel))
		}
	}
	return k.keys, rows
}

func (k *nullKeyFilter) free() { freeBuffers(k.mem, &k.sel) }

// freeBuffers frees each buffer and sets it to nil.
func freeBuffers[T any](mem *memory.Consumer, buffers ...*[]T) {
	for _, buffer := range buffers {
		memory.Free(mem, *buffer)
		*buffer = nil
	}
}

// Package join is the hash join, for every join type. It also runs Spark's sort-merge joins, and its nested-loop joins,
// which are joins with no keys.
//
// The join loads one input, the build side, into a table, and looks up each row of the other input, the probe side. If
// memory runs out it partitions both sides to disk and joins each pair of partitions in turn (a Grace hash join). Each
// such round is a pass; the comment on the pass type has a worked example.
//
// Invariants:
//   - A spill may come at any reservation or read of an input. Each spilled row records its progress (rowProgress),
//     so no match is lost or output twice.
//   - The last batch that the join returned stays valid through a spill (retainedMemory).
//   - The output follows the order of the probe side only while nothing has spilled.
//
// Terms used throughout:
//
//	residual        the part of the join condition that is not an equality of keys
//	preserved side  a side whose rows are output even without a match, such as the left of a left outer join
//	table row       the number of a build row within the table, where the rows of one key are adjacent
//	hit             a probe row whose key is in the table
//	candidate       a table row that has the key of a hit; it is a match if the two also pass the residual
//	pair            a probe row together with one of its candidates
package join

import (
	"errors"
	"fmt"
	"slices"

	"accel/expr"
	"accel/memory"
	"accel/operators/op"
	"accel/substrait"
	"accel/vector"
)

const (
	left, right = substrait.Left, substrait.Right
	// neither is the "side" of the boolean column that an existence join adds, which comes from no input.
	neither = substrait.EitherSide
)

func other(side substrait.Side) substrait.Side { return left + right - side }

// column identifies one of the projected columns of an input (see input.projected).
type column struct {
	side  substrait.Side
	index int
}

type join struct {
	env    *op.Env
	rel    *substrait.Join
	inputs [2]*input
	// outputs are the columns that the parent operator needs, and outputAt has the index of each in the schema.
	outputs  []column
	outputAt []int
	// residual is the part of the join condition that is not an equality of keys, or nil if there is none. It is
	// evaluated on a batch of just the columns that it reads, which the field operands lists.
	residual *expr.Predicate
	operands []column
	// postponed is an error of the join condition that the join will raise later, unless a LIMIT ends the query first.
	// The field failure is an error that the join must raise at its next step. See failure.go.
	postponed, failure error
	postponedCount     int

	// spillable accounts for the memory of the tables and buffered rows, which a spill frees. The field fixed accounts
	// for what cannot spill: runtime filters, and a table that holds one bounded block of a spilled partition.
	spillable, fixed *memory.Consumer
	pass             *pass
	// queue is a stack of the pairs of spilled partitions that have yet to be joined.
	queue  []partitionPair
	prober *prober
	// busy forbids a spill while the prober reads the table. A host expression in the residual calls Spark, and Spark
	// may ask for a spill during that call.
	busy        bool
	unrefShared func()

	results *coalescer
	// nullColumns are the constants that stand in for the output columns that are not needed.
	nullColumns []*vector.Builder
	batch       vector.Batch
}

// New returns a join. needed says which output columns the parent reads, and nil means all of them. The join outputs
// each of the other columns as a null constant.
func New(env *op.Env, rel *substrait.Join, leftInput, rightInput op.Operator, needed []bool) (op.Operator, error) {
	if err := check(rel); err != nil {
		return nil, err
	}
	j := &join{env: env, rel: rel, fixed: env.NewConsumer(nil)}
	j.spillable = env.NewConsumer(j.spill)
	for side, operator := range []op.Operator{leftInput, rightInput} {
		var err error
		if j.inputs[side], err = newInput(env, rel, substrait.Side(side), operator); err != nil {
			return nil, err
		}
	}
	j.inputs[left].opposite, j.inputs[right].opposite = j.inputs[right], j.inputs[left]
	if err := j.compileResidual(); err != nil {
		return nil, err
	}
	j.chooseOutputs(needed)
	return j, nil
}

func check(rel *substrait.Join) error {
	leftKeys, rightKeys := substrait.TypesOf(rel.Keys[left]), substrait.TypesOf(rel.Keys[right])
	if !slices.EqualFunc(leftKeys, rightKeys, vector.Type.Equal) {
		return fmt.Errorf("the left join keys (%s) and the right join keys (%s) differ in type",
			vector.TypeList(leftKeys), vector.TypeList(rightKeys))
	}
	if rel.NullAware && (rel.Type != substrait.LeftAnti || len(leftKeys) != 1 || rel.Residual != nil) {
		return errors.New("a null-aware join must be a left anti join on one key, with no other condition")
	}
	return nil
}

// locate takes an index into the left columns followed by the right columns. It returns the input that has that column,
// and the column's index in that input.
func (j *join) locate(index int) (*input, int) {
	if width := len(j.inputs[left].schema); index >= width {
		return j.inputs[right], index - width
	}
	return j.inputs[left], index
}

// compileResidual rewrites the non-key part of the join condition to read a batch of only the columns that it uses, and
// compiles it.
func (j *join) compileResidual() (err error) {
	if j.rel.Residual == nil {
		return nil
	}
	toOperand := func(f *substrait.Field) substrait.Expr {
		in, index := j.locate(f.Index)
		operand := column{in.side, in.storeColumn(index)}
		if !slices.Contains(j.operands, operand) {
			j.operands = append(j.operands, operand)
		}
		return &substrait.Field{Index: slices.Index(j.operands, operand), Typ: f.Typ}
	}
	j.residual, err = j.env.Exprs.Predicate(substrait.ReplaceFields(j.rel.Residual, toOperand))
	return err
}

// chooseOutputs decides where each needed output column comes from, and so which columns a table must store.
func (j *join) chooseOutputs(needed []bool) {
	for i := range j.rel.Schema {
		if needed != nil && !needed[i] {
			continue
		}
		in, index := j.locate(i)
		output, key := column{in.side, 0}, in.keyOf(index)
		if j.outputsLeftOnly() && in.side == right {
			output.side = neither
		} else if key >= 0 && j.rel.Type == substrait.Inner && equalMeansIdentical(in.schema[index]) {
			output.index = in.keyAt[key] // The table need not store it: the probe side has the same value.
		} else {
			output.index = in.storeColumn(index)
		}
		j.outputs, j.outputAt = append(j.outputs, output), append(j.outputAt, i)
	}
}

// equalMeansIdentical reports whether two equal values of a type are interchangeable. Floats are not, since -0.0 equals
// 0.0, and a nested value may hold floats.
func equalMeansIdentical(t vector.Type) bool {
	return !t.Nested() && t.Kind != vector.Float32 && t.Kind != vector.Float64
}

// outputsLeftOnly reports whether this is a semi, anti or existence join. Those output each left row at most once, and
// never a pair of rows.
func (j *join) outputsLeftOnly() bool { return j.rel.Type >= substrait.LeftSemi }

// searches reports whether this is a semi, anti or existence join with a non-key condition. Such a join tests the right
// rows that have a left row's key only until one passes. See search.go.
func (j *join) searches() bool { return j.outputsLeftOnly() && j.residual != nil }

// searchCanFail reports whether this is a semi, anti or existence join whose non-key condition can raise an error. The
// error counts only for a left row with no match, and the join must build on the right to tell; see searchLeft.
func (j *join) searchCanFail() bool { return j.searches() && expr.CanFail(j.rel.Residual) }

// tracksMatches reports whether the output depends on which rows of a side have had a match.
func (j *join) tracksMatches(side substrait.Side) bool {
	return j.inputs[side].preserved || j.outputsLeftOnly() && side == left
}

// outputsRow reports whether a row whose matches are tracked is output on its own, given whether it had a match. A semi
// join outputs matched rows, an anti or outer join unmatched rows, and an existence join all rows.
func (j *join) outputsRow(matched bool) bool {
	return j.rel.Type == substrait.Existence || matched == (j.rel.Type == substrait.LeftSemi)
}

// Next implements op.Operator.
func (j *join) Next() (*vector.Batch, error) {
	if j.results == nil {
		j.start()
	}
	b, err := j.results.Next()
	if b == nil || err != nil {
		j.Close()
		return nil, err
	}
	for _, constant := range j.nullColumns {
		constant.Len = b.N
	}
	for i, at := range j.outputAt {
		j.batch.Columns[at] = b.Columns[i]
	}
	j.batch.Rows = b.Rows
	return &j.batch, nil
}

func (j *join) start() {
	var types []vector.Type
	j.batch.Columns = make([]*vector.Vector, len(j.rel.Schema))
	for i, t := range j.rel.Schema {
		if slices.Contains(j.outputAt, i) {
			types = append(types, t)
			continue
		}
		constant := vector.NewBuilder(j.env.Scratch, t)
		j.batch.Columns[i], j.nullColumns = constant.Constant(nil, 0), append(j.nullColumns, constant)
	}
	j.prober = newProber(j, types)
	j.results = newCoalescer(j.env, types, j.env.BatchRows/sparseOutput, j.nextResult)
	j.pass = j.firstPass()
}

// nextResult returns the next batch of the output columns that the parent reads. It runs the join's passes one after
// another: first the one over the inputs and, if that spills, one for each pair of spilled partitions.
func (j *join) nextResult() (*vector.Batch, error) {
	for j.pass != nil {
		if b, err := j.pass.next(); b != nil || err != nil {
			return b, err
		}
		j.pass.close()
		j.pass = nil
		if last := len(j.queue) - 1; last >= 0 {
			j.pass, j.queue = j.newPass(j.queue[last]), j.queue[:last]
		}
	}
	j.freeState()
	return nil, j.postponed
}

// spill is what the memory manager calls when it wants the join's memory back.
func (j *join) spill() error {
	if j.pass == nil || j.busy || j.spillable.Used() < int64(j.env.BatchRows)*minSpillBytesPerRow {
		return nil
	}
	return j.pass.spill()
}

func (j *join) freeState() {
	if j.pass != nil {
		j.pass.close()
	}
	for _, t := range j.queue {
		t.remove()
	}
	if j.unrefShared != nil {
		j.unrefShared()
	}
	j.pass, j.queue, j.unrefShared = nil, nil, nil
	j.spillable.FreeAll()
	j.fixed.FreeAll()
}

// Close implements op.Operator.
func (j *join) Close() {
	j.freeState()
	if j.prober != nil {
		j.prober.free()
		j.results.free()
	}
}

// PushFilter implements op.Filterable: it passes a parent's runtime filter on to the input that has the column. It does
// not if the opposite side is preserved, because dropping rows early would turn that side's matched rows into unmatched
// ones. A filter on a join key can also apply to the opposite input's key.
func (j *join) PushFilter(index int, filter op.KeyFilter) {
	in, index := j.locate(index)
	opposite := in.opposite
	if opposite.preserved || j.outputsLeftOnly() && in.side == right {
		return
	}
	in.pushFilter(index, filter)
	if key := in.keyOf(index); key >= 0 && !in.preserved && equalMeansIdentical(in.schema[index]) {
		if field, ok := opposite.keys[key].(*substrait.Field); ok {
			opposite.pushFilter(field.Index, filter)
		}
	}
}

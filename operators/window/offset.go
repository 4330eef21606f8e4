package window

import (
	"fmt"

	"accel/expr"
	"accel/expr/aggregates"
	"accel/memory"
	"accel/substrait"
	"accel/vector"
)

// rowLookup computes lead, lag, nth_value, first and last. Each output row takes its value from one other row, or
// takes a default if that row does not exist.
type rowLookup struct {
	// The row to look up is at the start of the window frame plus the field skip, if the frame is that long.
	frame               frameFunc
	skip                int64
	value, defaultValue *expr.List
	source              *cursor
	mem                 *memory.Consumer
	// picked holds one copy of each value that was looked up, and the field bytes is their total size.
	picked, out *vector.Builder
	bytes       int
	// from lists the rows of the current buffered batch whose values are yet to be copied to the field picked. The
	// field missing lists the output rows that take the default, and pickOf gives each output row's index in picked.
	from, missing, pickOf []int32
}

func (w *window) offset(call substrait.WindowCall) (function, error) {
	args, t := call.Call.Args, call.Call.Typ
	if len(args) == 2 || len(args) == 3 && args[2].Type().Kind == vector.Null {
		args = append(args[:2:2], &substrait.Literal{Typ: t})
	}
	if len(args) != 3 || !args[0].Type().Equal(t) || !args[2].Type().Equal(t) {
		return nil, unsupported(call.Call)
	}
	distance, constant := expr.LiteralOf[int32](args[1])
	if !constant || call.Call.Name == "nth_value" && distance < 1 {
		return nil, fmt.Errorf("%s is supported only with a constant offset, which must be positive for nth_value",
			call.Call.Name)
	}
	f, skip, err := w.offsetFrame(call, int64(distance))
	if err != nil {
		return nil, err
	}
	return w.newRowLookup(f, skip, args[0], args[2])
}

// firstOrLast computes an aggregate that declares aggregates.Function.PicksRow, over frames that start at the start
// of their partition. A typical use is last(x) IGNORE NULLS, to fill gaps with the previous value.
func (w *window) firstOrLast(call substrait.WindowCall, pick aggregates.RowPick) (function, error) {
	value := call.Call.Args[0]
	f, err := w.newFrame(call)
	if err != nil {
		return nil, err
	}
	var counted substrait.Expr = &substrait.Literal{Value: true, Typ: vector.Bool.Type()}
	if ignoresNulls(call.Call) {
		counted = value
	}
	if f, err = w.nthNonNull(f, counted, 1, pick == aggregates.LastRow); err != nil {
		return nil, err
	}
	return w.newRowLookup(f, 0, value, &substrait.Literal{Typ: value.Type()})
}

// offsetOptions has the options of the functions that exist only over a window. The ranking functions have none.
var offsetOptions = map[string]string{"lead": "ignore_nulls", "lag": "ignore_nulls", "nth_value": "ignore_nulls"}

func ignoresNulls(call *substrait.Call) bool { return call.Options["ignore_nulls"] == "true" }

func (w *window) newRowLookup(f frameFunc, skip int64, value, defaultValue substrait.Expr) (_ function, err error) {
	mem, t := w.env.Scratch, value.Type()
	p := &rowLookup{
		frame: f, skip: skip, source: w.newCursor(), mem: mem,
		picked: vector.NewBuilder(mem, t), out: vector.NewBuilder(mem, t),
	}
	if p.value, err = w.env.Exprs.Compile(value); err != nil {
		return nil, err
	}
	p.defaultValue, err = w.env.Exprs.Compile(defaultValue)
	return p.pick, err
}

// offsetFrame returns frames that hold the row that a lead, lag or nth_value call looks up, and that row's distance
// from the frame's start.
func (w *window) offsetFrame(call substrait.WindowCall, distance int64) (_ frameFunc, skip int64, err error) {
	c := call.Call
	if c.Name == "lag" {
		distance = -distance
	}
	ignoreNulls, unbounded := ignoresNulls(c) && distance != 0, substrait.FrameBound{Unbounded: true}
	switch at := (substrait.FrameBound{Offset: distance}); {
	case c.Name == "nth_value":
		skip = distance - 1
	case !ignoreNulls:
		call = substrait.WindowCall{Lower: at, Upper: at}
	case distance > 0:
		call = substrait.WindowCall{Lower: substrait.FrameBound{Offset: 1}, Upper: unbounded}
	default:
		call = substrait.WindowCall{Lower: unbounded, Upper: substrait.FrameBound{Offset: -1}}
	}
	f, err := w.newFrame(call)
	if err != nil || !ignoreNulls {
		return f, skip, err
	}
	f, err = w.nthNonNull(f, c.Args[0], max(distance, -distance), distance < 0)
	return f, 0, err
}

// pick looks up the values for the rows of b, the batch being output, starting at the index from. A value that
// consecutive rows share is copied only once. It stops early when the values fill a batch.
func (p *rowLookup) pick(b *block, from int) (*vector.Vector, error) {
	starts, ends, err := p.frame(b)
	if err != nil {
		return nil, err
	}
	room := func(list []int32) []int32 { return memory.Resize(p.mem, list, b.N)[:0] }
	p.from, p.missing, p.pickOf = room(p.from), room(p.missing), room(p.pickOf)
	p.picked.Reset(0)
	p.bytes = 0
	for i, last := from, int64(-1); i < b.N; i++ {
		row := starts[i] + p.skip
		if row >= ends[i] {
			p.missing, p.pickOf = append(p.missing, int32(i)), append(p.pickOf, 0)
			continue
		}
		if p.source.chunk == nil || row >= p.source.end {
			if err := p.flush(); err != nil {
				return nil, err
			} else if p.bytes > vector.TargetBytes {
				break
			}
			if _, err := p.source.seek(row); err != nil {
				return nil, err
			}
		}
		if row != last {
			p.from, last = append(p.from, int32(row-p.source.start)), row
		}
		p.pickOf = append(p.pickOf, int32(p.picked.Len+len(p.from)-1))
	}
	if err := p.flush(); err != nil || p.picked.Len == len(p.pickOf) {
		return &p.picked.Vector, err
	}
	if err := p.addDefaults(b, from); err != nil {
		return nil, err
	}
	return p.out.Gather(&p.picked.Vector, p.pickOf), nil
}

// addDefaults evaluates the default for the rows that have no row to look up. A constant default is copied only
// once.
func (p *rowLookup) addDefaults(b *block, from int) error {
	if len(p.missing) == 0 {
		return nil
	}
	defaults, err := p.defaultValue.Eval(&vector.Batch{Columns: b.Columns, Rows: b.With(p.missing)})
	if err != nil {
		return err
	}
	step := vector.Bit(defaults[0].Form != vector.Constant)
	for i, row := range p.missing {
		p.pickOf[int(row)-from] = int32(p.picked.Len + i*step)
	}
	p.picked.Append(defaults[0], p.missing[:1+(len(p.missing)-1)*step])
	return nil
}

// flush appends to p.picked the values of the rows p.from, in the buffered batch that p.source is on.
func (p *rowLookup) flush() error {
	if len(p.from) == 0 {
		return nil
	}
	values, err := p.value.Eval(p.source.rows)
	if err == nil {
		p.picked.Append(values[0], p.from)
		p.from, p.bytes = p.from[:0], p.bytes+values[0].DeepSize(p.from)
	}
	return err
}

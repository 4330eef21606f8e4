package collection

import (
	"errors"
	"slices"

	"accel/expr"
	"accel/fault"
	"accel/substrait"
	"accel/vector"
)

func init() {
	// A lambda is registered only so that expr.CanFail looks at its body, rather than assuming that an unknown function
	// can fail. It is never bound.
	expr.Register(expr.Function{
		Name: substrait.Lambda, Signature: "T:any -> T",
		Bind: func(*expr.Binding) (expr.Body, error) {
			return nil, errors.New("a lambda can only be an argument of a higher-order function")
		},
	})
}

// lambda evaluates a body on a batch whose rows are elements. The batch's columns are the
// parameters, and then the columns of the outer batch that the body reads.
type lambda struct {
	body *expr.List
	// captured lists the columns of the outer batch that the body reads.
	captured []int
	copies   []*vector.Builder
	batch    vector.Batch
}

// compileLambda compiles the lambda in the given argument. The lambda may declare fewer parameters than are offered, as
// when transform's lambda omits the index.
func compileLambda(b *expr.Binding, arg int, parameters ...vector.Type) (*lambda, error) {
	l := &lambda{}
	body, ok := substrait.OpenLambda(b.Args[arg], parameters, func(outer *substrait.Field) int {
		if !slices.Contains(l.captured, outer.Index) {
			l.captured = append(l.captured, outer.Index)
			l.copies = append(l.copies, vector.NewBuilder(b.Memory, outer.Typ))
		}
		return len(parameters) + slices.Index(l.captured, outer.Index)
	})
	if !ok {
		return nil, expr.ErrTypes
	}
	var err error
	l.body, err = b.Compiler.Compile(body)
	return l, err
}

// compileSteps is compileLambda for a body that is evaluated in rounds: on the first element of every row, then on the
// second element of every row, and so on.
func compileSteps(b *expr.Binding, arg int, parameters ...vector.Type) (*lambda, error) {
	defer func(before bool) { b.OutOfOrder = before }(b.OutOfOrder)
	b.OutOfOrder = true
	return compileLambda(b, arg, parameters...)
}

// apply evaluates the lambda once for each row of args, the vectors of its parameters. Row i of args belongs to row
// owners[i] of the batch outer, from which the lambda reads any other columns.
func (l *lambda) apply(outer *vector.Batch, owners []int32, args ...*vector.Vector) (*vector.Vector, error) {
	l.batch.Rows, l.batch.Columns = vector.All(len(owners)), append(l.batch.Columns[:0], args...)
	for i, column := range l.captured {
		l.batch.Columns = append(l.batch.Columns, l.copies[i].Gather(outer.Columns[column], owners))
	}
	results, err := l.body.Eval(&l.batch)
	if err != nil {
		if query := (*fault.Query)(nil); errors.As(err, &query) && int(query.Row) < len(owners) {
			query.Row = owners[query.Row]
		}
		return nil, err
	}
	return results[0], nil
}

// elementList lists the array elements or map entries that a lambda is to be applied to.
type elementList struct {
	// For each listed element, the field owners has the row of its array or map, and the field from has its position in
	// the child vectors.
	owners, from positions
	parts        []*vector.Builder
}

func newElementList(b *expr.Binding) *elementList {
	return &elementList{
		positions{mem: b.Memory}, positions{mem: b.Memory}, vector.NewBuilders(b.Memory, b.Args[0].Type().Children),
	}
}

func (v *elementList) reset() {
	v.owners.reset()
	v.from.reset()
}

func (v *elementList) add(row int32, span vector.Span) {
	for i := range span.Len {
		v.owners.add(row)
		v.from.add(span.Offset + i)
	}
}

// part gathers the listed elements from a collection's child i: 0 for array elements or map keys, 1 for map values.
func (v *elementList) part(collection *vector.Vector, i int) *vector.Vector {
	return v.parts[i].Gather(collection.Children[i], v.from.items)
}

// overCollections computes a higher-order function into out, for rows at which no collection argument is null.
type overCollections func(
	out *vector.Builder, batch *vector.Batch, rows vector.Rows, collections []*vector.Vector,
) error

// higherOrder returns the body of a function whose first n arguments are collections. If one of them is null, the
// result is null and the later arguments are not evaluated.
func higherOrder(b *expr.Binding, n int, run overCollections) (expr.Body, error) {
	nodes, err := b.CompileChain(b.Args[:n])
	if err != nil {
		return nil, err
	}
	out, collections := vector.NewBuilder(b.Memory, b.Typ), make([]*vector.Vector, n)
	present, absent := b.NewSelectionBuffer(), b.NewSelectionBuffer()
	return expr.Lazy{Eval: func(batch *vector.Batch, rows vector.Rows) (_ *vector.Vector, err error) {
		live := rows
		for i, node := range nodes {
			if collections[i], err = node.Eval(batch, live); err != nil {
				return nil, err
			}
			live = present.NonNull(live, collections[i])
		}
		if out.Reset(rows.N); live.Count() > 0 {
			if err = run(out, batch, live, collections); err != nil {
				return nil, err
			}
		}
		for _, row := range absent.Without(rows, live).Positions() {
			out.SetNull(int(row))
		}
		return &out.Vector, nil
	}}, nil
}

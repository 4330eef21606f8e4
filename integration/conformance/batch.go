package conformance

import (
	"math"
	"slices"

	"accel/integration/conformance/table"
	"accel/memory"
	"accel/vector"
)

// shape is how a batch holds its rows. The zero value is flat vectors with every row active.
type shape struct {
	// encoded stores a wide decimal column as 64-bit values if they fit, and any other non-nested column as a
	// dictionary.
	encoded bool
	// constants has bit i set if input i is a constant vector.
	constants uint64
	spacing   spacing
	// inactive lists the table rows whose values fill the batch's unselected positions.
	inactive []int
}

const allInputs = math.MaxUint64

func (s shape) String() string {
	text := [...]string{"flat", "dictionary or narrow"}[vector.Bit(s.encoded)]
	if s.constants == allInputs {
		return "constant"
	} else if s.constants != 0 {
		text += ", one argument constant"
	}
	return text
}

// spacing describes the pattern of a selection vector. For example, {gap: 1, every: 7} repeats one inactive row and
// then seven active ones.
type spacing struct{ gap, every int }

// A kernel has one loop for batches in which many rows are active (see expr.Dense), and another for the rest. The
// spacing mostlyActive tests the first loop, and sparse tests the second.
var (
	mostlyActive = spacing{gap: 1, every: 7}
	sparse       = spacing{gap: 9, every: 1}
)

// activeRows returns the number of active rows for a batch of this shape, given the number of table rows available.
func (s shape) activeRows(available int) int {
	if s.spacing == sparse {
		return min(available, vector.MaxRows/(sparse.gap+1))
	}
	return min(max(available, blockRows), vector.MaxRows/2)
}

// batchMaker makes batches from a table's rows. A batch is valid until the next one is made.
type batchMaker struct {
	mem    *memory.Consumer
	inputs []*input
	sel    []int32
}

type input struct {
	values []any
	// These two fields are the column in dictionary form. The builder distinct holds each distinct value once, and the
	// list entries has each row's index into it.
	entries  []int32
	distinct *vector.Builder

	out, dictionary *vector.Builder
}

func newBatchMaker(mem *memory.Consumer, columns table.Table) *batchMaker {
	m := &batchMaker{mem: mem}
	for _, column := range columns {
		builders := vector.NewBuilders(mem, slices.Repeat([]vector.Type{column.Type}, 3))
		in := &input{values: column.Values, distinct: builders[0], out: builders[1], dictionary: builders[2]}
		in.distinct.Reset(0)
		numbers := map[string]int32{}
		for _, value := range column.Values {
			text := table.Text(column.Type, value)
			if _, seen := numbers[text]; !seen && !raises(value) {
				numbers[text] = int32(in.distinct.Len)
				in.distinct.AppendValue(value)
			}
			in.entries = append(in.entries, numbers[text])
		}
		m.inputs = append(m.inputs, in)
	}
	return m
}

func (m *batchMaker) make(rows []int, s shape) *vector.Batch {
	m.sel = memory.Resize(m.mem, m.sel, len(rows))
	var physical []int
	for i, row := range rows {
		for gap := 0; gap < s.spacing.gap && i%s.spacing.every == 0; gap++ {
			physical = append(physical, s.inactive[(len(physical)-i)%len(s.inactive)])
		}
		m.sel[i], physical = int32(len(physical)), append(physical, row)
	}
	batch := &vector.Batch{Rows: vector.All(len(physical)).With(m.sel)}
	for i, in := range m.inputs {
		switch t := in.out.Type; {
		case s.constants == allInputs || s.constants>>i&1 == 1:
			in.out.Constant(in.values[rows[0]], batch.N)
		case s.encoded && t.Layout() == vector.LayoutInt128 &&
			len(keep(rows, func(row int) bool { return isPlain(in.values[row]) })) == len(rows):
			in.narrow(physical)
		case s.encoded && !t.Nested() && slices.ContainsFunc(rows, func(row int) bool { return in.values[row] != nil }):
			in.encode(physical)
		default:
			in.flat(physical)
		}
		if !slices.ContainsFunc(rows, func(row int) bool { return in.values[row] == nil }) {
			in.out.Nulls = nil
		}
		batch.Columns = append(batch.Columns, &in.out.Vector)
	}
	return batch
}

// garbage is the byte that fills the values of null rows, to catch a kernel that reads them. As a string view or an
// array span it is invalid.
const garbage = 0x7f

func (in *input) flat(physical []int) {
	entries := make([]int32, len(physical))
	for i, row := range physical {
		entries[i] = in.entries[row]
	}
	in.out.Reset(0)
	in.out.Append(&in.distinct.Vector, entries)
	width := in.out.Type.Layout().Width()
	for i, null := range in.out.Nulls {
		if null && in.out.Type.Kind != vector.Bool {
			vector.Fill(in.out.Data[i*width:][:width], garbage)
		}
	}
}

func (in *input) narrow(physical []int) {
	values := in.out.ResetNarrow(len(physical))
	for i, row := range physical {
		x, ok := in.values[row].(vector.Int128)
		if values[i] = int64(x.Lo); !ok {
			values[i] = math.MinInt64
			in.out.SetNull(i)
		}
	}
}

// encode stores the column as a dictionary. The dictionary also has entries for the values of the inactive rows.
func (in *input) encode(physical []int) {
	indices := in.out.ResetDictionary(len(physical), &in.dictionary.Vector, vector.NewDictID())
	var entries []int32
	for i, row := range physical {
		if indices[i] = 0; in.values[row] == nil {
			in.out.SetNull(i)
		} else if indices[i] = int32(slices.Index(entries, in.entries[row])); indices[i] < 0 {
			indices[i], entries = int32(len(entries)), append(entries, in.entries[row])
		}
	}
	in.dictionary.Reset(0)
	in.dictionary.Append(&in.distinct.Vector, entries)
	in.dictionary.Nulls = nil
}

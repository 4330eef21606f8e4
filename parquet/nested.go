package parquet

import (
	format "github.com/apache/arrow-go/v18/parquet"

	"accel/memory"
	"accel/vector"
)

const (
	// levelBytes is the decoded size of one repetition level and one definition level together.
	levelBytes = 8
	// levelStep is how many repetition or definition levels are decoded at a time.
	levelStep = 1024
)

// node reads one level of a column's type: a primitive, a list, a map, a struct, or a field that the file lacks.
//
// Nested vectors are assembled from the repetition and definition levels of the primitive columns, as in the
// Dremel paper. Take a nullable ARRAY<INT> with the rows [1, NULL], [] and NULL:
//
//	entry  rep  def
//	1      0    3
//	NULL   1    2
//	[]     0    1
//	NULL   0    0
//
// The list's node lies in no other list, so each entry with rep 0 starts one of its three rows. The element's
// node lies within the levels {rep: 1, def: 2}, so only the first two entries are rows of its vector.
type node struct {
	// element is what the node reads, and is nil for a field that the file lacks.
	element *element
	within  listLevels
	// A row of this node is null if its definition level is below the field def. The field elements holds the levels of
	// the innermost list or map around the node's children. Unless the node is itself a list or a map, it equals the
	// field within, which holds the same for the node.
	def      int32
	elements listLevels
	children []*node
	// The field leaf is the column that supplies the node's repetition and definition levels. It is the node's own
	// column if the node is primitive, and otherwise the first primitive column below it. It is nil for a field that
	// the file lacks.
	leaf *leaf
	// levelSource is set for a struct of which the file has none of the wanted fields. It is another column
	// of the struct, which is read only because its levels tell which structs are null.
	levelSource *node
	// builder owns the buffers of a node that is not primitive, and is nil for one that is. vector is the
	// node's latest result.
	builder *vector.Builder
	vector  vector.Vector
	// convert is set for the group of a VARIANT. The node's children are then those of the group, not of the field.
	convert VariantConverter
}

// listLevels are the repetition and definition levels of the innermost repeated group around a node. Both are 0 if the
// node is not in a list or a map. An entry (a value, a null or an empty list) starts a row of the node's vector if its
// repetition level is at most rep, and its definition level is at least def.
type listLevels struct{ rep, def int32 }

// starts returns 1 if an entry with these levels starts a row, and otherwise 0.
func (s listLevels) starts(rep, def int32) int {
	return vector.Bit(rep <= s.rep) & vector.Bit(def >= s.def)
}

// bind builds the node that reads an element of the file's schema as the wanted field. It follows the rules
// of Spark's ParquetToSparkSchemaConverter, including those for legacy lists. unwrapped is set if e is
// repeated, and the caller has already made a list for that repetition.
func (c *Column) bind(e *element, field Field, within listLevels, unwrapped bool) (*node, error) {
	n := &node{element: e, within: within, def: e.def, elements: within}
	kind, inner := field.Type.Kind, e
	if len(e.children) == 1 && e.children[0].repeated {
		inner = e.children[0]
	}
	switch {
	case e.repeated && !unwrapped:
		if kind != vector.List || e.annotation == list || e.annotation == mapping {
			break
		}
		n.def-- // A repeated field without a LIST annotation is a list that can be empty but never null.
		return c.bindElements(n, field, e, e)
	case field.Variant != nil:
		if e.column < 0 && (e.annotation == unannotated || e.annotation == variantGroup) && !c.file.options.Iceberg {
			return c.bindVariant(n, e, field)
		}
	case e.column >= 0:
		return n, c.bindLeaf(n, e, field.Type)
	case kind == vector.Struct && e.annotation == unannotated:
		return c.bindStruct(n, e, field)
	case kind == vector.List && e.annotation == list && inner != e:
		if len(inner.children) != 1 || inner.name == "array" || inner.name == e.name+"_tuple" {
			return c.bindElements(n, field, inner, inner)
		}
		return c.bindElements(n, field, inner, inner.children[0])
	case kind == vector.Map && e.annotation == mapping && inner != e && len(inner.children) == 2:
		return c.bindElements(n, field, inner, inner.children...)
	}
	return nil, refuse("the structure of field %q in the file does not match the type %s", e.name, field.Type)
}

func (c *Column) bindLeaf(n *node, e *element, t vector.Type) error {
	conversion, err := conversionOf(e, t, c.file.options)
	n.leaf = &leaf{
		file: c.file, element: e, conversion: conversion, width: t.Layout().Width(), pages: pages{file: c.file},
	}
	n.leaf.out.Type = t
	c.leaves = append(c.leaves, n.leaf)
	return err
}

func (c *Column) bindElements(n *node, field Field, repeated *element, elements ...*element) (*node, error) {
	n.elements = listLevels{rep: repeated.rep, def: repeated.def}
	for i, e := range elements {
		child, err := c.bind(e, field.Children[i], n.elements, e == repeated)
		if err != nil {
			return nil, err
		}
		n.children = append(n.children, child)
	}
	n.leaf, n.builder = n.children[0].leaf, vector.NewBuilder(c.file.mem, field.Type)
	return n, nil
}

func (c *Column) bindStruct(n *node, group *element, field Field) (*node, error) {
	for _, wanted := range field.Children {
		e, err := c.file.find(group, wanted)
		if err != nil {
			return nil, err
		}
		child := &node{builder: vector.NewBuilder(c.file.mem, wanted.Type)}
		if e != nil {
			if child, err = c.bind(e, wanted, n.within, false); err != nil {
				return nil, err
			}
		}
		if n.children = append(n.children, child); n.leaf == nil {
			n.leaf = child.leaf
		}
	}
	if n.leaf == nil {
		if c.file.options.NullsStructsWithoutFields {
			return nil, refuse("the file has none of the wanted fields of %q, so Spark reads it as null", group.name)
		}
		if err := c.bindLevelSource(n, group); err != nil {
			return nil, err
		}
	}
	// The builder holds only the struct's null mask, since the children build the fields.
	n.builder = vector.NewBuilder(c.file.mem, vector.StructOf())
	n.vector.Type = field.Type
	return n, nil
}

// storedKinds maps each physical type to a kind of vector that can hold all its values.
var storedKinds = map[format.Type]vector.Kind{
	format.Types.Boolean: vector.Bool, format.Types.Int32: vector.Int32, format.Types.Int64: vector.Int64,
	format.Types.Int96: vector.TimestampNTZ, format.Types.Float: vector.Float32, format.Types.Double: vector.Float64,
	format.Types.ByteArray: vector.Binary, format.Types.FixedLenByteArray: vector.Binary,
}

// bindLevelSource picks the group's first primitive column to tell which rows of the struct are null.
func (c *Column) bindLevelSource(n *node, group *element) error {
	e := group
	for len(e.children) > 0 {
		e = e.children[0]
	}
	if e.column < 0 {
		return refuse("the group %q is empty", e.name)
	}
	n.levelSource = &node{within: n.within}
	err := c.bindLeaf(n.levelSource, e, storedKinds[e.physical].Type())
	n.leaf = n.levelSource.leaf
	return err
}

// follow enters the struct fields that a path of ordinals names. It stops early at a VARIANT, or at a field that the
// file lacks.
func (n *node) follow(path []int) *node {
	for _, i := range path {
		if i >= len(n.children) || n.convert != nil {
			break
		}
		n = n.children[i]
	}
	return n
}

// assemble builds the node's vector from the levels and values that the primitive columns below the node have read.
// rows is the length that the parent expects.
func (n *node) assemble(rows int) (*vector.Vector, error) {
	switch {
	case n.leaf == nil:
		return n.builder.Constant(nil, rows), nil
	case n.builder == nil && n.leaf.out.Len == rows:
		return n.leaf.finish(), nil
	}
	childRows, ok := 0, false
	if n.builder != nil {
		childRows, ok = n.shape(rows)
	}
	if !ok {
		return nil, refuse("column %q has a different number of rows from its sibling fields", n.leaf.element.name)
	}
	v := &n.vector
	if n.builder.Type.Kind != vector.Struct {
		v.Type = n.builder.Type
	}
	v.Len, v.Data, v.Nulls, v.Children = rows, n.builder.Data, n.builder.Nulls, v.Children[:0]
	for _, child := range n.children {
		built, err := child.assemble(childRows)
		if err != nil {
			return nil, err
		}
		if n.builder.Type.Kind == vector.Struct && !nullWherever(built, v.Nulls) {
			return nil, refuse("column %q has a value in a struct that is null", child.leaf.element.name)
		}
		v.Children = append(v.Children, built)
	}
	if n.convert != nil {
		return n.convert(v)
	}
	return v, nil
}

func nullWherever(v *vector.Vector, nulls []bool) bool {
	for row, null := range nulls {
		if null && !v.IsNull(row) {
			return false
		}
	}
	return true
}

// shape computes, from the levels, the null mask of a nested node, and the offsets and lengths of its lists or maps. It
// returns the length of the child vectors. ok is false if the levels do not give the expected number of rows.
//
// Lists differ in length, so a branch on whether an entry starts a row would often be mispredicted. Each entry is
// therefore recorded as the start of the next row, and is overwritten unless it really starts one.
func (n *node) shape(rows int) (childRows int, ok bool) {
	spans := vector.Values[vector.Span](n.builder.Reset(rows))
	within, elements, present, reps, row := n.within, n.elements, n.def, n.leaf.repLevels, 0
	for i, def := range n.leaf.defLevels {
		if row < len(spans) {
			spans[row].Offset = int32(childRows)
		}
		starts := within.starts(reps[i], def)
		if row += starts; row > rows {
			return 0, false
		}
		if starts&vector.Bit(def < present) != 0 {
			n.builder.NullMask()[row-1] = true
		}
		childRows += elements.starts(reps[i], def)
	}
	end := int32(childRows)
	for i := len(spans) - 1; i >= 0; i-- {
		spans[i].Len, end = end-spans[i].Offset, spans[i].Offset
	}
	// In a damaged file, elements may come before the first list.
	return childRows, row == rows && (elements == within || end == 0)
}

// readNested reads the levels and values of the n rows that start at the row index `first`, for one primitive column
// within a nested column. The argument within gives the levels of the innermost list or map around that primitive
// column.
func (l *leaf) readNested(first int64, n int, within listLevels) error {
	seek := l.seekRepeated
	if l.element.rep == 0 {
		seek = l.seek
	}
	if err := l.begin(); err != nil {
		return err
	}
	if err := seek(first); err != nil {
		return err
	}
	return l.readEntries(n, within)
}

// seekRepeated moves a column that lies in a list or a map to the given row. Page headers count entries and not rows,
// so unless there is an offset index, it must load each page and count the rows in its repetition levels.
func (l *leaf) seekRepeated(row int64) error {
	l.endBatch()
	if err := l.loadDictionary(); err != nil {
		return err
	}
	if jumped := l.pages.jump(l.row, row); jumped != l.row {
		l.row, l.left = jumped, 0
		l.closeHugePage()
	}
	if l.row == row && l.left > 0 {
		return nil
	}
	for {
		if err := l.refill(); err != nil {
			return err
		} else if l.left == 0 {
			return l.endsEarly()
		}
		n, started, err := l.countRows(int(row-l.row), l.left)
		if err != nil {
			return err
		}
		if l.row == 0 && started == 0 && n > 0 {
			return l.malformed() // The chunk's first entry continues a row instead of starting one.
		}
		l.row += int64(started)
		l.reps.skip(n)
		if err := l.skipEntries(n); err != nil || l.left > 0 {
			return err
		}
	}
}

// refill loads the next page if the current one has ended, and there is another.
func (l *leaf) refill() error {
	if l.left > 0 {
		return nil
	}
	if l.huge != nil {
		return l.nextPart()
	}
	h, err := l.peekData()
	if err != nil || h.entries == 0 {
		return err
	}
	return l.load(&h)
}

func (l *leaf) readEntries(rows int, within listLevels) error {
	l.defLevels, l.repLevels = l.defLevels[:0], l.repLevels[:0]
	l.row += int64(rows)
	for rows > 0 || l.element.rep > 0 {
		// In a list or a map, the last row may continue in the next page, so read on until another row starts.
		if err := l.refill(); err != nil {
			return err
		}
		start := len(l.defLevels)
		n, started, err := l.readLevels(rows)
		if err != nil {
			return err
		}
		if n == 0 {
			break
		}
		rows, l.left = rows-started, l.left-n
		if err := l.appendEntries(l.defLevels[start:], within); err != nil {
			return err
		}
	}
	if rows > 0 || l.repLevels[0] != 0 {
		return l.malformed()
	}
	return nil
}

// readLevels appends the repetition and definition levels of up to levelStep entries (values, nulls or empty lists) of
// the page to the batch. It stops before more than the given number of rows would start. It returns the number of
// entries, and of rows that start among them.
func (l *leaf) readLevels(rows int) (n, started int, err error) {
	mem, at := l.file.mem, len(l.defLevels)
	n = min(l.left, levelStep)
	if at+n > cap(l.defLevels) {
		// The buffers of levels and values are about to double. Reserve for that, assuming the widest type of value.
		if err := l.file.reserve(int64(at+n) * (levelBytes + viewBytes)); err != nil {
			return 0, 0, err
		}
	}
	l.repLevels = memory.Grow(mem, l.repLevels, at+n)
	reps := l.repLevels[at:]
	if ahead := l.reps; l.element.rep == 0 {
		clear(reps)
	} else if !ahead.read(reps) {
		return 0, 0, l.malformed()
	}
	n, started = leadingRows(reps, rows)
	l.repLevels, l.defLevels = l.repLevels[:at+n], memory.Grow(mem, l.defLevels, at+n)
	if l.element.rep > 0 {
		l.reps.skip(n)
	}
	if l.element.def == 0 {
		clear(l.defLevels[at:])
	} else if !l.defs.read(l.defLevels[at:]) {
		return 0, 0, l.malformed()
	}
	return n, started, nil
}

// appendEntries appends a value or a null to the output for each definition level in defs. It leaves out the levels
// that stand for an empty or null list around this primitive column, since those have no element.
func (l *leaf) appendEntries(defs []int32, within listLevels) error {
	nulls := l.extendNulls(len(defs))
	rows, values, present := 0, 0, l.element.def
	for _, def := range defs {
		nulls[rows] = def != present
		rows += vector.Bit(def >= within.def)
		values += vector.Bit(def == present)
	}
	l.out.nulls = l.out.nulls[:l.out.Len+rows]
	return l.appendValues(values, nil, values, nulls[:rows])
}

// read makes every primitive column below the node read the given number of rows, starting at the row index `first`.
func (n *node) read(first int64, rows int) error {
	if n.builder == nil {
		return n.leaf.readNested(first, rows, n.within)
	}
	if n.levelSource != nil {
		return n.levelSource.read(first, rows)
	}
	for _, child := range n.children {
		if err := child.read(first, rows); err != nil {
			return err
		}
	}
	return nil
}

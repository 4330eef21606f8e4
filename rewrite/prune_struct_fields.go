package rewrite

import (
	"maps"
	"slices"

	"accel/proto/accelpb"
	"accel/substrait"
	"accel/vector"
)

// pruneStructFields removes from a scan's struct columns the fields that the plan never reads, so that the scan does
// not fetch their Parquet columns. It then renumbers the field accesses above. Spark's SchemaPruning rule does the same
// for Spark's plans.
//
//	Project #0.field(2)                        Project #0.field(0)
//	  Scan s: struct<a, b, c>          =>        Scan s: struct<c>
//
// The pass follows a struct through projections, filters, sorts, limits and joins. A struct stays whole if it reaches
// the output, any other relation, or any function but a field access. Structs within lists and maps stay whole too.
func pruneStructFields(root substrait.Rel, _ *accelpb.Settings) substrait.Rel {
	pruned, _ := pruneFields(root, make([]fieldSet, len(root.Common().Schema)))
	return pruned
}

// fieldSet is a part of a value. A nil set is the whole value, and an empty set is none of it. Any other set maps the
// ordinals of some of a struct's fields to the part of each field: {2: nil} is all of the third field.
type fieldSet map[int]fieldSet

func (a fieldSet) union(b fieldSet) fieldSet {
	if a == nil || b == nil {
		return nil
	}
	both := maps.Clone(a)
	for ordinal, part := range b {
		if known, ok := a[ordinal]; ok {
			part = part.union(known)
		}
		both[ordinal] = part
	}
	return both
}

func (a fieldSet) ordinals() []int { return slices.Sorted(maps.Keys(a)) }

// narrow returns the type t with only the struct fields in the set. A value of which nothing is read keeps its whole
// type, since a struct needs some field.
func (a fieldSet) narrow(t vector.Type) vector.Type {
	if len(a) == 0 {
		return t
	}
	narrowed := vector.StructOf()
	for _, ordinal := range a.ordinals() {
		narrowed.Names = append(narrowed.Names, t.Names[ordinal])
		narrowed.Children = append(narrowed.Children, a[ordinal].narrow(t.Children[ordinal]))
	}
	return narrowed
}

// prunedColumns describes the output of a pruned relation.
type prunedColumns struct {
	schema []vector.Type
	// kept has, for each column, the struct fields that pruning has left in it. An element is nil or empty for a column
	// whose type is unchanged.
	kept []fieldSet
}

// pruneFields removes unread struct fields from the scans below rel. wanted[i] has the fields of rel's column i that
// are read above rel.
func pruneFields(rel substrait.Rel, wanted []fieldSet) (substrait.Rel, prunedColumns) {
	rel = clone(rel)
	node := rel.Common()
	node.Inputs = slices.Clone(node.Inputs)
	kept := make([]fieldSet, len(node.Schema))
	switch rel := rel.(type) {
	case *substrait.Scan:
		if rel.Text != nil {
			break // A bad value in any field makes a record malformed.
		}
		kept, node.Schema = wanted, slices.Clone(node.Schema)
		for i, t := range node.Schema {
			node.Schema[i] = wanted[i].narrow(t)
		}
	case *substrait.Project:
		read := nothingOf(node.Inputs[0])
		for i, e := range rel.Exprs {
			markFields(read, e, wanted[i])
		}
		input := pruneInput(node, 0, read)
		rel.Exprs = slices.Clone(rel.Exprs)
		for i, e := range rel.Exprs {
			rel.Exprs[i], kept[i] = input.renumber(e)
		}
		node.Schema = substrait.TypesOf(rel.Exprs)
	case *substrait.Aggregate:
		pruneInput(node, 0, nothingOf(node.Inputs[0]), aggregateExprs(rel)...)
	case *substrait.Filter:
		return passThrough(rel, wanted, &rel.Condition)
	case *substrait.Fetch:
		return passThrough(rel, wanted)
	case *substrait.Sort:
		rel.Keys = slices.Clone(rel.Keys)
		var keys []*substrait.Expr
		for i := range rel.Keys {
			keys = append(keys, &rel.Keys[i].Expr)
		}
		return passThrough(rel, wanted, keys...)
	case *substrait.Join:
		return rel, pruneJoin(rel, wanted)
	default:
		for i, input := range node.Inputs {
			pruneInput(node, i, make([]fieldSet, len(input.Common().Schema)))
		}
	}
	return rel, prunedColumns{node.Schema, kept}
}

// pruneInput replaces an input of node with one that has only the wanted fields and the fields that exprs read. It
// updates exprs in place to match, and may modify wanted.
func pruneInput(node *substrait.Node, index int, wanted []fieldSet, exprs ...*substrait.Expr) (input prunedColumns) {
	for _, e := range exprs {
		markFields(wanted, *e, nil)
	}
	node.Inputs[index], input = pruneFields(node.Inputs[index], wanted)
	for _, e := range exprs {
		*e, _ = input.renumber(*e)
	}
	return input
}

// passThrough prunes below a relation that outputs the same columns as its input.
func passThrough(rel substrait.Rel, wanted []fieldSet, exprs ...*substrait.Expr) (substrait.Rel, prunedColumns) {
	input := pruneInput(rel.Common(), 0, wanted, exprs...)
	rel.Common().Schema = input.schema
	return rel, input
}

func pruneJoin(join *substrait.Join, wanted []fieldSet) prunedColumns {
	leftWidth := len(join.Inputs[substrait.Left].Common().Schema)
	// The output starts with this many of the inputs' columns. An existence join adds its flag after them.
	passed := len(join.Schema) - vector.Bit(join.Type == substrait.Existence)
	read := slices.Concat(nothingOf(join.Inputs[substrait.Left]), nothingOf(join.Inputs[substrait.Right]))
	copy(read, wanted[:passed])
	markFields(read, join.Residual, nil)
	var both prunedColumns
	for side, ofSide := range [][]fieldSet{read[:leftWidth], read[leftWidth:]} {
		join.Keys[side] = slices.Clone(join.Keys[side])
		input := pruneInput(&join.Node, side, ofSide, pointersTo(join.Keys[side])...)
		both.schema, both.kept = append(both.schema, input.schema...), append(both.kept, input.kept...)
	}
	join.Residual, _ = both.renumber(join.Residual)
	join.Schema = slices.Concat(both.schema[:passed], join.Schema[passed:])
	return prunedColumns{join.Schema, slices.Concat(both.kept[:passed], make([]fieldSet, len(join.Schema)-passed))}
}

// aggregateExprs gives a cloned aggregate its own copies of its expressions, and returns pointers to those copies.
func aggregateExprs(rel *substrait.Aggregate) []*substrait.Expr {
	rel.Keys, rel.Measures = slices.Clone(rel.Keys), slices.Clone(rel.Measures)
	exprs := pointersTo(rel.Keys)
	for i := range rel.Measures {
		measure, call := &rel.Measures[i], *rel.Measures[i].Call
		measure.Call, call.Args = &call, slices.Clone(call.Args)
		exprs = append(append(exprs, &measure.Filter), pointersTo(call.Args)...)
	}
	return exprs
}

func pointersTo(exprs []substrait.Expr) (pointers []*substrait.Expr) {
	for i := range exprs {
		pointers = append(pointers, &exprs[i])
	}
	return pointers
}

// nothingOf returns an empty fieldSet for each column of rel, which says that none of the column is read.
func nothingOf(rel substrait.Rel) []fieldSet {
	return slices.Repeat([]fieldSet{{}}, len(rel.Common().Schema))
}

// markFields records, in the slice read, the struct fields of each input column that are needed to compute e. The
// argument part says which fields of e's own value are wanted.
func markFields(read []fieldSet, e substrait.Expr, part fieldSet) {
	switch e := e.(type) {
	case *substrait.Field:
		read[e.Index] = read[e.Index].union(part)
	case *substrait.Call:
		if parent, ordinal, ok := substrait.AsStructField(e); ok {
			markFields(read, parent, fieldSet{ordinal: part})
			return
		}
		for _, arg := range e.Args {
			markFields(read, arg, nil)
		}
	}
}

// renumber rewrites e's struct field accesses to use the ordinals that the fields have after pruning. It also returns
// the fields that are left in e's own value.
func (p prunedColumns) renumber(e substrait.Expr) (substrait.Expr, fieldSet) {
	switch e := e.(type) {
	case *substrait.Field:
		return &substrait.Field{Index: e.Index, Typ: p.schema[e.Index]}, p.kept[e.Index]
	case *substrait.Call:
		if parent, ordinal, ok := substrait.AsStructField(e); ok {
			parent, kept := p.renumber(parent)
			if len(kept) == 0 {
				return substrait.StructField(parent, ordinal), nil
			}
			return substrait.StructField(parent, slices.Index(kept.ordinals(), ordinal)), kept[ordinal]
		}
		call := *e
		call.Args = make([]substrait.Expr, len(e.Args))
		for i, arg := range e.Args {
			call.Args[i], _ = p.renumber(arg)
		}
		return &call, nil
	}
	return e, nil
}

package rewrite

import (
	"slices"

	"accel/substrait"
	"accel/vector"
)

// pruneVariants tells a scan which paths of a VARIANT are read, if the plan reads it only with variant_get. Of a
// shredded file, the scan then reads and puts together only those parts. Spark's PushVariantIntoScan does more, but
// only for the projections and filters directly above the scan, and so not for the arguments of an aggregate.
//
//	Aggregate sum(variant_get(#0, $.a))          Aggregate sum(variant_get(#0, $.a))
//	  Scan v                               =>      Scan v, of which only $.a
//
// reads are the parts of rel's output that are read above it. It follows them through projections, filters, limits and
// aggregates. Any other relation counts as reading all of its input.
func pruneVariants(rel substrait.Rel, reads []partRead) substrait.Rel {
	var below []partRead
	switch rel := rel.(type) {
	case *substrait.Scan:
		return withVariantParts(rel, appendReads(slices.Clone(reads), rel.Filter))
	case *substrait.Project:
		for _, e := range rel.Exprs {
			if _, selects := selected(e); !selects {
				below = appendReads(below, e)
			}
		}
		for _, read := range reads {
			if place, selects := selected(rel.Exprs[read.place[0]]); selects {
				below = append(below, partRead{append(place, read.place[1:]...), read.path})
			}
		}
	case *substrait.Filter:
		below = appendReads(slices.Clone(reads), rel.Condition)
	case *substrait.Fetch:
		below = reads
	case *substrait.Aggregate:
		for _, e := range aggregateExprs(clone(rel)) {
			below = appendReads(below, *e)
		}
	default:
		return substrait.MapInputs(rel, pruneVariantsBelow)
	}
	return substrait.MapInputs(rel, func(input substrait.Rel) substrait.Rel { return pruneVariants(input, below) })
}

// pruneVariantsBelow is pruneVariants for a relation whose whole output is read.
func pruneVariantsBelow(rel substrait.Rel) substrait.Rel {
	var reads []partRead
	for i, t := range rel.Common().Schema {
		if t.Holds(vector.Variant) {
			reads = append(reads, partRead{place: []int{i}})
		}
	}
	return pruneVariants(rel, reads)
}

// partRead says that a value, or a path in it, is read.
type partRead struct {
	// place is the index of a column, and then the ordinal of a struct's field at each level.
	place []int
	// path is the option of a call of variant_get, or is empty for the whole value.
	path string
}

// selected returns the place of a column, or of a field within one.
func selected(e substrait.Expr) (place []int, ok bool) {
	if column, ok := e.(*substrait.Field); ok {
		return []int{column.Index}, true
	}
	parent, ordinal, ok := substrait.AsStructField(e)
	if ok {
		place, ok = selected(parent)
	}
	return append(place, ordinal), ok
}

// appendReads appends what e, which may be nil, reads of the values that hold a VARIANT.
func appendReads(reads []partRead, e substrait.Expr) []partRead {
	if place, selects := selected(e); selects {
		if e.Type().Holds(vector.Variant) {
			reads = append(reads, partRead{place: place})
		}
		return reads
	}
	call, ok := e.(*substrait.Call)
	if !ok {
		return reads
	}
	for _, arg := range call.Args {
		switch place, selects := selected(arg); {
		case selects && (call.Name == "isnull" || call.Name == "isnotnull"):
		case selects && (call.Name == "variant_get" || call.Name == "try_variant_get"):
			reads = append(reads, partRead{place, call.Options["path"]})
		default:
			reads = appendReads(reads, arg)
		}
	}
	return reads
}

func withVariantParts(scan *substrait.Scan, reads []partRead) *substrait.Scan {
	parts, position := map[int32][]string{}, int32(0)
	// visit numbers the struct fields of a type depth first. No place reaches into a list or a map.
	var visit func(t vector.Type, place []int, reachable bool)
	visit = func(t vector.Type, place []int, reachable bool) {
		if t.Kind == vector.Variant {
			if paths, whole := pathsAt(place, reads); reachable && !whole {
				parts[position-1] = paths
			}
			return
		}
		for i, child := range t.Children {
			position += int32(vector.Bit(t.Kind == vector.Struct))
			visit(child, append(place, i), reachable && t.Kind == vector.Struct)
		}
	}
	if visit(vector.StructOf(scan.Schema...), nil, true); len(parts) > 0 {
		scan = clone(scan)
		scan.VariantParts = parts
	}
	return scan
}

// pathsAt returns the paths that are read in the VARIANT at a place, unless all of it is read.
func pathsAt(place []int, reads []partRead) (paths []string, whole bool) {
	for _, read := range reads {
		if len(read.place) <= len(place) && slices.Equal(read.place, place[:len(read.place)]) {
			paths, whole = append(paths, read.path), whole || read.path == ""
		}
	}
	return paths, whole
}

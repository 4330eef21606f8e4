package variants

import (
	"errors"
	"slices"

	"accel/expr"
	"accel/parquet/shredding"
	"accel/vector"
	"accel/vector/variant"
)

// ErrLeftToSpark reports a stored value that Spark's reader must read, to give its answer or its error.
var ErrLeftToSpark = errors.New("a VARIANT value is unusual, or cannot be cast to the wanted type")

// Extraction is a call of variant_get, or a cast, that Spark has pushed into a scan (PushVariantIntoScan).
type Extraction struct {
	Path variant.Path
	// Type has the names of its struct fields.
	Type   vector.Type
	Strict bool
	// Options are the time zone and its rules, as a call has them.
	Options map[string]string
	// Reads are the paths in the stored value that the result must be right for. That is only Path, unless the result
	// is the whole VARIANT and the plan reads only some of it.
	Reads []variant.Path
}

// Reader computes an Extraction from the group of columns in which a file stores a VARIANT. It follows Spark's
// SparkShreddingUtils.extractField.
type Reader struct {
	*conversion
	path variant.Path
}

// NewReader returns a Reader that allocates from the compiler's memory.
func NewReader(c *expr.Compiler, e Extraction) (*Reader, error) {
	conversion, err := newConversion(c, e.Type, e.Strict, e.Options)
	return &Reader{conversion, e.Path}, err
}

// Read returns a vector that may refer to the group's memory, and is valid until the next call.
func (r *Reader) Read(root shredding.Group) (*vector.Vector, error) {
	metadata, n := root.Metadata(), root.Vector.Len
	if !sameNulls(root.Vector, metadata) {
		return nil, ErrLeftToSpark
	}
	// The steps to shredded fields lead to the same group in every row, so they are taken once.
	g, path := root, r.path
	for len(path) > 0 && path[0].IsField() {
		part, shredded := g.Part(path[0])
		if !shredded {
			break
		}
		if !sameNulls(g.Typed(), g.Inner(part).Vector) {
			return nil, ErrLeftToSpark
		}
		g, path = g.Inner(part), path[1:]
	}
	isField := len(path) < len(r.path)
	switch to := r.root.out.Type; {
	case len(path) > 0:
	case isField && variant.IsScalar(to) && g.Typed() != nil && g.Typed().Type.Equal(to) && allNull(g.Encoded()):
		return g.Typed(), nil
	case !isField && to.Kind == vector.Variant && g.IsUnshredded():
		return unshredded(root)
	}
	r.start(n)
	for row := range n {
		if r.row = int32(row); g.Vector.IsNull(row) || isField && !g.Has(row) {
			r.root.out.SetNull(row)
			continue
		}
		var ok bool
		if r.metadata, ok = variant.MetadataOf(variant.BytesAt(metadata, row)); r.root.require(row, ok) {
			r.follow(path, g, row)
		}
	}
	unsure, err := r.finish()
	if err == nil && len(unsure) > 0 {
		err = ErrLeftToSpark
	}
	return &r.root.out.Vector, err
}

// follow casts the part at a path from a row of a group into the current row.
func (r *Reader) follow(path variant.Path, g shredding.Group, row int) {
	at := int(r.row)
	for i, step := range path {
		part, shredded := g.Part(step)
		if !shredded && g.IsEncoded(row) {
			r.find(path[i:], g.Value(row))
			return
		}
		found := shredded && g.IsTyped(row)
		if found && !step.IsField() {
			first, end := g.Span(row)
			row, found = first+step.Index, first+step.Index < end
		}
		if found {
			g = g.Inner(part)
			found = r.root.require(at, !g.Vector.IsNull(row)) && (!step.IsField() || g.Has(row))
		}
		if !found {
			r.root.out.SetNull(at)
			return
		}
	}
	r.root.shredded(at, g, row)
}

// unshredded returns a VARIANT that is stored as it is. Spark does not look inside its values.
func unshredded(g shredding.Group) (*vector.Vector, error) {
	if g.Encoded() == nil || !sameNulls(g.Vector, g.Encoded()) {
		return nil, ErrLeftToSpark
	}
	for row := range g.Vector.Len {
		if g.Vector.IsNull(row) {
			continue
		}
		if _, ok := variant.MetadataOf(variant.BytesAt(g.Metadata(), row)); !ok {
			return nil, ErrLeftToSpark
		}
	}
	return &vector.Vector{
		Type: vector.Variant.Type(), Len: g.Vector.Len, Nulls: g.Vector.Nulls,
		Children: []*vector.Vector{g.Encoded(), g.Metadata()},
	}, nil
}

// sameNulls reports whether a field of a struct is null only where the struct is.
func sameNulls(parent, field *vector.Vector) bool {
	for row, null := range field.Nulls {
		if null && !parent.IsNull(row) {
			return false
		}
	}
	return true
}

// allNull reports whether a column is absent, or has only nulls.
func allNull(v *vector.Vector) bool {
	return v == nil || v.Nulls != nil && !slices.Contains(v.Nulls, false)
}

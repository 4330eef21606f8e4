package scan

import (
	"errors"

	"accel/expr"
	"accel/expr/variants"
	"accel/parquet"
	"accel/parquet/shredding"
	"accel/proto/accelpb"
	"accel/vector"
	"accel/vector/variant"
)

// variantBinder gives a parquet.VariantReader to each field that files store as a VARIANT. That is a field of the type
// VARIANT, or a struct of the paths that Spark has pushed into the scan in its place.
type variantBinder struct {
	// compiler allocates from the memory of the scan's current split.
	compiler expr.Compiler
	paths    map[int32]*accelpb.VariantPath
	parts    map[int32][]string
	// next is the position of the next field among the schema's names.
	next int32
}

func bindVariants(s *scan, fields []parquet.Field) error {
	b := &variantBinder{compiler: *s.env.Exprs, paths: s.rel.Options.GetVariantPaths(), parts: s.rel.VariantParts}
	b.compiler.Memory = s.mem
	return b.bind(fields, true)
}

func (b *variantBinder) bind(fields []parquet.Field, named bool) error {
	for i := range fields {
		field := &fields[i]
		b.next += int32(vector.Bit(named))
		var err error
		switch kind := field.Type.Kind; {
		case kind == vector.Variant:
			whole := variants.Extraction{Type: field.Type}
			if whole.Reads = []variant.Path{nil}; named {
				whole.Reads, err = b.reads(nil, b.next-1)
			}
			field.Variant = b.reader(field.Type, []variants.Extraction{whole})
		case kind == vector.Struct && len(field.Children) > 0 && b.paths[b.next] != nil:
			err = b.bindPaths(field)
		default:
			err = b.bind(field.Children, kind == vector.Struct)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *variantBinder) bindPaths(field *parquet.Field) error {
	var extractions []variants.Extraction
	for _, t := range field.Type.Children {
		wanted := b.paths[b.next]
		path, err := variant.ParsePath(wanted.GetPath())
		e := variants.Extraction{Path: path, Type: t, Strict: wanted.GetStrict(), Options: wanted.GetOptions()}
		if err == nil {
			e.Reads, err = b.reads(path, b.next)
		}
		if _, unsupported := variants.NewReader(&b.compiler, e); err != nil || unsupported != nil {
			return errors.Join(err, unsupported)
		}
		extractions, b.next = append(extractions, e), b.next+1+namesIn(t)
	}
	field.Variant = b.reader(field.Type, extractions)
	return nil
}

// reads returns Extraction.Reads for the field at a position. Whether a part below the root is null depends on all its
// columns, so such a part is always read whole.
func (b *variantBinder) reads(path variant.Path, position int32) (paths []variant.Path, err error) {
	parts, isPruned := b.parts[position]
	if !isPruned || len(path) > 0 {
		return []variant.Path{path}, nil
	}
	paths = make([]variant.Path, len(parts))
	for i := 0; err == nil && i < len(parts); i++ {
		paths[i], err = variant.ParsePath(parts[i])
	}
	return paths, err
}

func namesIn(t vector.Type) int32 {
	n := int32(len(t.Names))
	for _, child := range t.Children {
		n += namesIn(child)
	}
	return n
}

// reader returns the reader of a field of the type t: a VARIANT, or a struct with a field for each extraction.
func (b *variantBinder) reader(t vector.Type, extractions []variants.Extraction) parquet.VariantReader {
	return func(stored vector.Type) (vector.Type, parquet.VariantConverter, error) {
		schema, err := shredding.SchemaOf(stored)
		if err != nil {
			return stored, nil, err
		}
		var paths []variant.Path
		readers := make([]*variants.Reader, len(extractions))
		for i, e := range extractions {
			if readers[i], err = variants.NewReader(&b.compiler, e); err != nil {
				return stored, nil, err
			}
			paths = append(paths, e.Reads...)
		}
		if schema, err = schema.Pruned(paths); err != nil {
			return stored, nil, err
		}
		out := &vector.Vector{Type: t, Children: make([]*vector.Vector, len(readers))}
		return schema.Type, func(v *vector.Vector) (_ *vector.Vector, err error) {
			for i, reader := range readers {
				out.Children[i], err = reader.Read(shredding.Group{Schema: schema, Vector: v})
				if errors.Is(err, variants.ErrLeftToSpark) {
					return nil, &parquet.RefusalError{Reason: err.Error()}
				} else if err != nil {
					return nil, err
				}
			}
			if out.Len, out.Nulls = v.Len, v.Nulls; t.Kind == vector.Variant {
				return out.Children[0], nil
			}
			return out, nil
		}, nil
	}
}

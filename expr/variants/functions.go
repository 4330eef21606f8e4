// Package variants implements the functions of VARIANT values (Spark's variantExpressions.scala), and the extraction
// of paths that Spark pushes into a scan.
//
// It raises no error itself. A row that is malformed, that is beyond a limit of package variant, or that cannot be cast
// where that is an error, is left to Spark: a function reports it as expr.Unsure, and a scan hands over the split.
package variants

import (
	"encoding/json"
	"errors"
	"unicode/utf8"

	"accel/expr"
	"accel/substrait"
	"accel/vector"
	"accel/vector/variant"
)

func init() {
	expr.Register(
		expr.Function{Name: "parse_json", Signature: "string -> variant", Fails: expr.Always, Bind: bindParse},
		expr.Function{Name: "try_parse_json", Signature: "string -> variant", Bind: bindParse},
		expr.Function{Name: "variant_get", Signature: "variant -> any", Fails: expr.Always, Bind: bindGet},
		expr.Function{Name: "try_variant_get", Signature: "variant -> any", Bind: bindGet},
		expr.Function{Name: "cast", Signature: "any -> variant", Bind: bindToVariant},
		expr.Function{Name: "to_json", Signature: "variant -> string", Bind: bindToJSON},
		expr.Function{
			Name: "is_variant_null", Signature: "variant -> boolean", Nulls: expr.SeesNulls,
			Bind: expr.Stateless(expr.Kernel(isVariantNull)),
		},
		expr.Function{Name: "variant_explode", Signature: "variant -> array", Bind: bindExplode},
	)
	expr.DeclareOptions("timezone zone: path names", "variant_get", "try_variant_get")
}

// eachBuilt makes a kernel whose result is the VARIANT that build leaves in b for each row.
func eachBuilt(inv *expr.Invocation, b *variant.Builder, build func(row int32)) error {
	inv.Out.Reset(inv.Rows.N)
	for _, row := range inv.Rows.Positions() {
		if build(row); !b.Store(inv.Out, int(row)) {
			if err := leave(inv, row); err != nil {
				return err
			}
		}
	}
	return nil
}

// leave leaves a row with a nested result to Spark. It must be null until Spark's answer replaces it.
func leave(inv *expr.Invocation, row int32) error {
	inv.Out.SetNull(int(row))
	return inv.Report(row, expr.Unsure)
}

func bindParse(*expr.Binding) (expr.Body, error) {
	var p parser
	return expr.Kernel(func(inv *expr.Invocation) error {
		documents := expr.Arg[vector.View](inv, 0)
		return eachBuilt(inv, &p.Builder, func(row int32) {
			if document := documents.Ref(row); document.Len() >= expr.LongText {
				inv.Expect(min(document.Len(), variant.MaxBytes))
			}
			p.parse(documents.Ref(row).Bytes())
		})
	}), nil
}

// bindGet binds variant_get and try_variant_get. The plugin also sends the cast of a VARIANT as one of them, with an
// empty path. The option "names" is a JSON array of the names of the result's struct fields, depth first.
func bindGet(b *expr.Binding) (expr.Body, error) {
	var names []string
	path, err := variant.ParsePath(b.Options["path"])
	if err := errors.Join(err, json.Unmarshal([]byte(b.Options["names"]), &names)); err != nil {
		return nil, err
	}
	result := withoutNames(b.Typ)
	if _, ok := substrait.AssignNames(&result, names); !ok {
		return nil, errors.New("the plan does not name every struct field of its result")
	}
	c, err := newConversion(b.Compiler, result, b.Name == "variant_get", b.Options)
	return expr.Kernel(func(inv *expr.Invocation) error {
		inv.ExpectText()
		c.start(inv.Rows.N)
		for _, c.row = range inv.Rows.Positions() {
			var v variant.Value
			v, c.metadata = variant.At(inv.Args[0], int(c.row))
			c.find(path, v)
		}
		unsure, err := c.finish()
		// Spark's answers are written into inv.Out.
		inv.Out, inv.Result = c.root.out, &c.root.out.Vector
		for _, row := range unsure {
			err = errors.Join(err, inv.Report(row, expr.Unsure))
		}
		return err
	}), err
}

// withoutNames returns a deep copy of a type, to which names can be assigned. Tasks share the types of a plan.
func withoutNames(t vector.Type) vector.Type {
	copied := vector.Type{Kind: t.Kind, Precision: t.Precision, Scale: t.Scale}
	for _, child := range t.Children {
		copied.Children = append(copied.Children, withoutNames(child))
	}
	return copied
}

// find casts the part of v at a path into the current row.
func (c *conversion) find(path variant.Path, v variant.Value) {
	if part, found := path.Find(v, &c.metadata); found {
		c.root.encoded(int(c.row), part)
	} else {
		c.root.out.SetNull(int(c.row))
	}
}

// bindToVariant binds the cast of a scalar or an array (VariantExpressionEvalUtils.castToVariant).
func bindToVariant(b *expr.Binding) (expr.Body, error) {
	t := b.Args[0].Type()
	for t.Kind == vector.List {
		t = t.Children[0]
	}
	if t.Kind != vector.Variant && !variant.IsScalar(t) {
		return nil, expr.ErrTypes
	}
	var builder variant.Builder
	return expr.Kernel(func(inv *expr.Invocation) error {
		inv.ExpectText()
		return eachBuilt(inv, &builder, func(row int32) {
			builder.Reset()
			appendRow(&builder, inv.Args[0], int(row))
		})
	}), nil
}

func appendRow(b *variant.Builder, v *vector.Vector, row int) {
	switch {
	case v.IsNull(row):
		b.Null()
	case v.Type.Kind == vector.Variant:
		value, metadata := variant.At(v, row)
		b.Value(value, &metadata)
	case v.Type.Kind == vector.List:
		v, row = v.Resolve(row)
		array, span := b.Open(), vector.Values[vector.Span](v)[row]
		for i := int32(0); i < span.Len && b.Sound(); i++ {
			b.Element()
			appendRow(b, v.Children[0], int(span.Offset+i))
		}
		b.CloseArray(array)
	default:
		b.Row(v, row)
	}
}

func bindToJSON(*expr.Binding) (expr.Body, error) {
	var p printer
	return expr.Kernel(func(inv *expr.Invocation) error {
		inv.ExpectText()
		return expr.EachRow(inv, func(row int32) ([]byte, expr.Outcome) {
			v, metadata := variant.At(inv.Args[0], int(row))
			text, ok := p.json(v, &metadata)
			return text, expr.Unsure.Unless(ok)
		})
	}), nil
}

func isVariantNull(inv *expr.Invocation) error {
	return expr.EachRow(inv, func(row int32) (bool, expr.Outcome) {
		if inv.Args[0].IsNull(int(row)) {
			return false, expr.OK
		}
		v, _ := variant.At(inv.Args[0], int(row))
		return v != nil && v.Kind() == vector.Null, expr.Unsure.Unless(v != nil)
	})
}

// bindExplode binds variant_explode. In Spark that is a generator. Here it returns its rows as an array of structs,
// whose values are parts of the argument's bytes and share its metadata.
func bindExplode(b *expr.Binding) (expr.Body, error) {
	if !b.Typ.Children[0].Equal(vector.StructOf(vector.Int32.Type(), vector.String.Type(), vector.Variant.Type())) {
		return nil, expr.ErrTypes
	}
	return expr.Kernel(func(inv *expr.Invocation) error {
		spans, rows := expr.Result[vector.Span](inv), inv.Out.Child(0)
		for _, row := range inv.Rows.Positions() {
			first := rows.Len
			ok := explode(rows, inv.Args[0], int(row))
			if spans[row] = (vector.Span{Offset: int32(first), Len: int32(rows.Len - first)}); !ok {
				for i := first; i < rows.Len; i++ {
					rows.SetNull(i)
				}
				if err := leave(inv, row); err != nil {
					return err
				}
			}
		}
		return nil
	}), nil
}

func explode(out *vector.Builder, v *vector.Vector, row int) (ok bool) {
	value, metadata := variant.At(v, row)
	if value == nil || value.Kind() != variant.Object && value.Kind() != variant.Array {
		return value != nil
	}
	v, row = v.Resolve(row)
	items, shared := value.Items(), vector.ViewOf(variant.BytesAt(v.Children[1], row))
	first, keys, parts := out.Extend(items.N), out.Child(1), out.Children[2].Children
	for i := range items.N {
		item, at := items.At(i), first+i
		if item == nil {
			return false
		}
		vector.Values[int32](out.Children[0])[at] = int32(i)
		vector.Values[vector.View](parts[0])[at], vector.Values[vector.View](parts[1])[at] = item.View(), shared
		if value.Kind() == variant.Array {
			keys.SetNull(at)
		} else if key, ok := metadata.Key(items.ID(i)); ok && utf8.Valid(key) {
			vector.Values[vector.View](&keys.Vector)[at] = vector.ViewOf(key)
		} else {
			return false
		}
	}
	return true
}

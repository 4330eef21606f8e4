package variants

import (
	"errors"
	"slices"
	"unicode/utf8"

	"accel/expr"
	"accel/parquet/shredding"
	"accel/vector"
	"accel/vector/variant"
)

// conversion casts values to one SQL type, as Spark's VariantGet.cast does, and its ParquetVariantReader for those that
// are shredded. The caller sets row and metadata for each row in turn, gives the value to root, and ends with finish.
type conversion struct {
	root *target
	// strict is set if a value that cannot be cast is an error. Otherwise it becomes null.
	strict bool
	// compiler and options are for the casts of scalars.
	compiler *expr.Compiler
	options  map[string]string

	row      int32
	metadata variant.Metadata
	// unsure lists the rows that are left to Spark, in any order and maybe more than once.
	unsure []int32

	builder variant.Builder
	printer printer
	scalar  variant.Scalar
}

// target builds the result, or the fields or the elements at one place within it.
type target struct {
	*conversion
	out   *vector.Builder
	parts []*target
	lanes []*lane
	// ordinals has the position of each field of a struct, and seen says which of them the current object has had.
	ordinals map[string]int
	seen     []bool
}

// newConversion returns a conversion to the type t, which must have the names of its struct fields.
func newConversion(c *expr.Compiler, t vector.Type, strict bool, options map[string]string) (*conversion, error) {
	v := &conversion{strict: strict, compiler: c, options: map[string]string{}}
	for name, value := range options {
		if name != "path" && name != "names" {
			v.options[name] = value
		}
	}
	var err error
	v.root, err = v.newTarget(vector.NewBuilder(c.Memory, t))
	return v, err
}

func (c *conversion) newTarget(out *vector.Builder) (*target, error) {
	t := &target{conversion: c, out: out, ordinals: map[string]int{}, seen: make([]bool, len(out.Type.Names))}
	for i, name := range out.Type.Names {
		t.ordinals[name] = i
	}
	switch typ := out.Type; {
	case typ.Kind == vector.Variant || variant.IsScalar(typ):
		return t, nil
	case !typ.Nested() || typ.Kind == vector.Map && typ.Children[0].Kind != vector.String:
		return nil, expr.ErrTypes
	case typ.Kind == vector.Struct && len(t.ordinals) != len(typ.Children):
		return nil, errors.New("two fields of a struct in its result have the same name")
	}
	for i := range out.Children {
		part, err := c.newTarget(out.Child(i))
		if err != nil {
			return nil, err
		}
		t.parts = append(t.parts, part)
	}
	return t, nil
}

func (c *conversion) start(rows int) {
	c.root.out.Reset(rows)
	c.unsure = c.unsure[:0]
}

// finish completes the result, in which the rows that are left to Spark are null. It returns those rows in order.
func (c *conversion) finish() (unsure []int32, err error) {
	if err := c.root.flush(); err != nil {
		return nil, err
	}
	slices.Sort(c.unsure)
	c.unsure = slices.Compact(c.unsure)
	for _, row := range c.unsure {
		c.root.out.SetNull(int(row))
	}
	return c.unsure, nil
}

// require leaves the current row to Spark unless ok is true. It returns ok.
func (t *target) require(at int, ok bool) bool {
	if !ok {
		t.out.SetNull(at)
		if n := len(t.unsure); n == 0 || t.unsure[n-1] != t.row {
			t.unsure = append(t.unsure, t.row)
		}
	}
	return ok
}

// invalid deals with a value that Spark cannot cast either. Only Spark can word the error.
func (t *target) invalid(at int) {
	t.out.SetNull(at)
	t.require(at, !t.strict)
}

// encoded casts a value, which may be nil, into a row of the target.
func (t *target) encoded(at int, v variant.Value) {
	if !t.require(at, v != nil) {
		return
	}
	switch from, to := v.Kind(), t.out.Type.Kind; {
	case to == vector.Variant:
		t.builder.Reset()
		t.builder.Value(v, &t.metadata)
		t.require(at, t.builder.Store(t.out, at))
	case from == vector.Null:
		t.out.SetNull(at)
	case from != variant.Object && from != variant.Array:
		if t.require(at, t.scalar.Decode(v)) {
			t.castScalar(at)
		}
	case to == vector.String:
		t.print(at, v, &t.metadata)
	case from == variant.Array && to == vector.List:
		elements := v.Items()
		first := t.extend(at, elements.N)
		for i := range elements.N {
			t.parts[0].encoded(first+i, elements.At(i))
		}
	case from == variant.Object && (to == vector.Map || to == vector.Struct):
		t.startObject(at)
		t.endObject(at, v.Items(), nil)
	default:
		t.invalid(at)
	}
}

// shredded casts a row of a group into a row of the target.
func (t *target) shredded(at int, g shredding.Group, row int) {
	switch to := t.out.Type.Kind; {
	case to == vector.Variant:
		t.builder.Reset()
		g.Rebuild(&t.builder, row, &t.metadata)
		t.require(at, t.builder.Store(t.out, at))
	case !g.IsTyped(row):
		t.encoded(at, g.Value(row))
	case g.Kind != variant.Object && g.Kind != variant.Array:
		t.scalar.Load(g.Typed(), row)
		t.castScalar(at)
	case to == vector.String:
		t.builder.Reset()
		g.Rebuild(&t.builder, row, &t.metadata)
		v, keys := t.builder.Result()
		metadata, _ := variant.MetadataOf(keys)
		t.print(at, v, &metadata)
	case g.Kind == variant.Array && to == vector.List:
		from, end := g.Span(row)
		first := t.extend(at, end-from)
		for i := range end - from {
			t.parts[0].shredded(first+i, g.Inner(0), from+i)
		}
	case g.Kind == variant.Object && (to == vector.Map || to == vector.Struct):
		t.shreddedObject(at, g, row)
	default:
		t.invalid(at)
	}
}

// shreddedObject visits the shredded fields before the others, which is therefore the order of a map's entries.
func (t *target) shreddedObject(at int, g shredding.Group, row int) {
	t.startObject(at)
	rest, ok := g.Rest(row)
	for i, key := range g.Keys {
		field := g.Inner(i)
		if ok = ok && !field.Vector.IsNull(row); ok && field.Has(row) {
			if part, to := t.field(at, key); part != nil {
				part.shredded(to, field, row)
			}
		}
	}
	t.endObject(at, rest, g.Schema)
	t.require(at, ok)
}

func (t *target) print(at int, v variant.Value, metadata *variant.Metadata) {
	if text, ok := t.printer.json(v, metadata); t.require(at, ok) {
		vector.Values[vector.View](&t.out.Vector)[at] = t.out.NewView(text)
	}
}

// extend gives a row's array n elements, and returns the position of the first.
func (t *target) extend(at, n int) int {
	first := t.out.Child(0).Extend(n)
	vector.Values[vector.Span](&t.out.Vector)[at] = vector.Span{Offset: int32(first), Len: int32(n)}
	return first
}

// startObject starts a row's map or struct.
func (t *target) startObject(at int) {
	if clear(t.seen); t.out.Type.Kind == vector.Map {
		t.extend(at, 0)
	}
}

// field returns the target, and its row, to which a field of the current object goes. The target is nil if there is no
// place for the field.
func (t *target) field(at int, key []byte) (*target, int) {
	if t.out.Type.Kind == vector.Struct {
		i, wanted := t.ordinals[string(key)]
		if !wanted || !t.require(at, !t.seen[i]) {
			return nil, 0
		}
		t.seen[i] = true
		return t.parts[i], at
	}
	if !t.require(at, utf8.Valid(key)) {
		return nil, 0
	}
	keys := t.out.Child(0)
	entry := keys.Extend(1)
	vector.Values[vector.View](&keys.Vector)[entry] = keys.NewView(key)
	vector.Values[vector.Span](&t.out.Vector)[at].Len++
	return t.parts[1], t.out.Child(1).Extend(1)
}

// endObject adds the encoded fields of the current object, and ends it. None may be one that the schema has shredded.
func (t *target) endObject(at int, fields variant.Items, schema *shredding.Schema) {
	for i := range fields.N {
		key, ok := t.metadata.Key(fields.ID(i))
		if !t.require(at, ok && (schema == nil || !schema.Shreds(key))) {
			return
		}
		if part, to := t.field(at, key); part != nil {
			part.encoded(to, fields.At(i))
		}
	}
	for i, seen := range t.seen {
		if !seen {
			t.out.Child(i).SetNull(at)
		}
	}
}

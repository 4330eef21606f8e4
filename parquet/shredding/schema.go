// Package shredding converts between VARIANT values and the columns in which Parquet stores them.
//
// A file may "shred" a VARIANT: it stores the parts that most rows have in typed columns, so that a query reads only
// the parts that it uses. Each part is a group of up to two columns. typed_value has the part if it has the expected
// type, and value has it, encoded as usual, if not. Of an object, value has the fields that typed_value lacks.
//
//	                   metadata   value      typed_value.a.value   typed_value.a.typed_value
//	{"a": 1}           [a]        null       null                  1
//	{"a": "x", "b": 2} [a, b]     {"b": 2}   "x"                   null
//	{}                 []         null       null                  null
//	7                  []         7          (typed_value is null)
//
// This package sees those columns as vectors of structs, and knows nothing else of Parquet.
package shredding

import (
	"fmt"
	"slices"

	"accel/vector"
	"accel/vector/variant"
)

// The names of a group's fields. Only the outermost group has metadata.
const (
	MetadataName = "metadata"
	valueName    = "value"
	typedName    = "typed_value"
)

// Schema describes the group that stores a VARIANT, or a part of one.
type Schema struct {
	// Type is the group's type: a struct, with the names of its fields at every depth.
	Type vector.Type
	// Kind is that of typed_value, or Null if the group has none.
	Kind vector.Kind
	// Keys are the keys of the shredded fields of an object. Parts has the schema of each, or of an array's elements.
	Keys  [][]byte
	Parts []*Schema

	// These are ordinals in Type, or -1.
	metadata, value, typed int
	ordinals               map[string]int
	// partial is set if some of the group's columns are not read, so that a row may have nothing in the others.
	partial bool
}

// SchemaOf accepts the same groups as Spark's SparkShreddingUtils.buildVariantSchema.
func SchemaOf(t vector.Type) (*Schema, error) { return schemaOf(t, true) }

func schemaOf(t vector.Type, outermost bool) (*Schema, error) {
	s := &Schema{
		Type: t, metadata: slices.Index(t.Names, MetadataName),
		value: slices.Index(t.Names, valueName), typed: slices.Index(t.Names, typedName),
	}
	isBinary := func(i int) bool { return i >= 0 && t.Children[i].Kind == vector.Binary }
	known := vector.Bit(isBinary(s.metadata)) + vector.Bit(isBinary(s.value)) + vector.Bit(s.typed >= 0)
	if t.Kind != vector.Struct || known == 0 || known != len(t.Children) || outermost != (s.metadata >= 0) {
		return nil, fmt.Errorf("a group of the fields %q does not store a VARIANT", t.Names)
	}
	if s.typed < 0 {
		return s, nil
	}
	typed := t.Children[s.typed]
	s.Kind, s.ordinals = typed.Kind, make(map[string]int, len(typed.Names))
	for i, name := range typed.Names {
		s.Keys, s.ordinals[name] = append(s.Keys, []byte(name)), i
	}
	isObject := s.Kind == variant.Object && len(s.Keys) > 0 && len(s.ordinals) == len(s.Keys)
	if !isObject && s.Kind != variant.Array && !variant.IsScalar(typed) {
		return nil, fmt.Errorf("a VARIANT cannot be shredded as %s", typed)
	}
	for _, child := range typed.Children {
		part, err := schemaOf(child, false)
		if err != nil {
			return nil, err
		}
		s.Parts = append(s.Parts, part)
	}
	return s, nil
}

// Part returns the ordinal in Parts to which a step leads, and whether that step is shredded at all.
func (s *Schema) Part(step variant.Step) (_ int, shredded bool) {
	if step.IsField() {
		i, ok := s.ordinals[step.Key]
		return i, ok
	}
	return 0, s.Kind == variant.Array
}

// Shreds reports whether a key is among Keys.
func (s *Schema) Shreds(key []byte) bool {
	_, ok := s.ordinals[string(key)]
	return ok
}

// Pruned returns the schema without the columns that none of the paths can reach. A value that is rebuilt from it
// lacks other parts, but has the same at each of those paths.
func (s *Schema) Pruned(paths []variant.Path) (*Schema, error) {
	pruned, err := SchemaOf(s.needed(paths))
	if err == nil {
		pruned.markPartial(s)
	}
	return pruned, err
}

func (s *Schema) markPartial(whole *Schema) {
	s.partial = !s.Type.Equal(whole.Type)
	for i, part := range s.Parts {
		if s.Kind == variant.Object {
			i = whole.ordinals[string(s.Keys[i])]
		}
		part.markPartial(whole.Parts[i])
	}
}

func (s *Schema) needed(paths []variant.Path) vector.Type {
	byPart, needsValue := make([][]variant.Path, len(s.Parts)), false
	for _, path := range paths {
		if len(path) == 0 {
			return s.Type
		}
		if i, shredded := s.Part(path[0]); shredded {
			byPart[i] = append(byPart[i], path[1:])
		} else {
			needsValue = true
		}
	}
	group, typed := vector.StructOf(), vector.Type{Kind: s.Kind}
	for i, rest := range byPart {
		if len(rest) > 0 && s.Kind == variant.Object {
			addField(&typed, string(s.Keys[i]), s.Parts[i].needed(rest))
		} else if len(rest) > 0 {
			typed = vector.ListOf(s.Parts[i].needed(rest))
		}
	}
	if s.metadata >= 0 {
		addField(&group, MetadataName, vector.Binary.Type())
	}
	if needsValue && s.value >= 0 {
		addField(&group, valueName, vector.Binary.Type())
	}
	if len(typed.Children) > 0 {
		addField(&group, typedName, typed)
	}
	if len(group.Children) == 0 {
		return s.Type
	}
	return group
}

func addField(group *vector.Type, name string, t vector.Type) {
	group.Names, group.Children = append(group.Names, name), append(group.Children, t)
}

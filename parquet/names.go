package parquet

import (
	"strings"
	"unicode"

	"accel/vector"
)

// find returns the child of a group in the file's schema that matches a wanted field, by id or by name. It
// returns nil if there is none. It follows Spark's ParquetReadSupport.clipParquetGroupFields.
func (f *File) find(group *element, field Field) (*element, error) {
	if f.options.Iceberg {
		return f.findAsIceberg(group, field)
	}
	var matches []*element
	switch {
	case field.ID != NoID && !f.hasIDs:
		return nil, refuse("field %q must be matched by its field id, but the file has no field ids", field.Name)
	case field.ID != NoID:
		for _, child := range group.children {
			if child.id == field.ID {
				matches = append(matches, child)
			}
		}
	default:
		if group.byName == nil {
			group.byName = make(map[string][]*element, len(group.children))
			for _, child := range group.children {
				key := f.fold(child.name)
				group.byName[key] = append(group.byName[key], child)
			}
		}
		matches = group.byName[f.fold(field.Name)]
	}
	switch {
	case len(matches) > 1:
		return nil, refuse("the name or id of %q matches %d fields in the file", field.Name, len(matches))
	case len(matches) == 0:
		return nil, nil
	case f.isWantedTwice(matches[0], field.siblings):
		return nil, refuse("the file's field %q matches more than one wanted field", matches[0].name)
	case matches[0].name != field.Name:
		if err := f.checkOtherName(field, matches[0].name); err != nil {
			return nil, err
		}
	}
	return matches[0], nil
}

// isWantedTwice reports whether two of a struct's wanted fields match the same stored field, one of them by its id.
// Some releases of Spark fail on that (ParquetReadSupport.checkNoFieldRequestedMoreThanOnce).
func (f *File) isWantedTwice(e *element, wanted []Field) bool {
	if e.id == NoID {
		return false
	}
	matches := 0
	for i := range wanted {
		matches += vector.Bit(wanted[i].ID == e.id)
	}
	for i := 0; matches == 1 && i < len(wanted); i++ {
		matches += vector.Bit(wanted[i].ID == NoID && f.fold(wanted[i].Name) == f.fold(e.name))
	}
	return matches > 1
}

// checkOtherName is called when the stored name of a field differs from the wanted name, because they matched
// by id or without regard to case. It refuses the cases in which Spark might read the field differently.
func (f *File) checkOtherName(field Field, stored string) error {
	if field.ID == NoID && strings.ContainsFunc(field.Name+stored, hasAmbiguousCase) {
		return refuse("whether %q matches the file's %q depends on how Java lower-cases them", field.Name, stored)
	}
	// Spark's ParquetToSparkSchemaConverter looks up the wanted type by the stored name, even when it matches
	// by field id. Suppose that a BIGINT column was renamed from a to z, and a STRING column has taken the
	// name a. Spark then tries to read z as a STRING.
	if field.ID != NoID {
		name := f.fold(stored)
		if f.options.IgnoresTypesOfRenamedFields && name != f.fold(field.Name) {
			return refuse("field %q is stored as %q, so Spark may ignore its wanted type", field.Name, stored)
		}
		for _, sibling := range field.siblings {
			if f.fold(sibling.Name) == name && !sibling.Type.Equal(field.Type) {
				return refuse("field %q is stored as %q, which is also the name of a wanted field of another type",
					field.Name, stored)
			}
		}
	}
	return nil
}

// fold returns the key by which a name is matched. Without case sensitivity, names get the same key if Java's
// toLowerCase(Locale.ROOT) makes them equal. A few other names do too; hasAmbiguousCase detects those.
func (f *File) fold(name string) string {
	if f.options.CaseSensitive {
		return name
	}
	return strings.ReplaceAll(strings.ToLower(strings.ReplaceAll(name, "İ", "i\u0307")), "ς", "σ")
}

// hasAmbiguousCase reports whether Java might lower-case a letter differently from fold. Greek sigma depends
// on where Java thinks that a word ends: ΑΣ becomes ας, but ΣΑ becomes σα. Also, some letters from U+2C00 on
// are too recent for older JDKs to know their case.
func hasAmbiguousCase(r rune) bool {
	return r == 'Σ' || r == 'σ' || r == 'ς' || r >= 0x2c00 && unicode.SimpleFold(r) != r
}

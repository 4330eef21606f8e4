package substrait

import (
	"reflect"
	"slices"
)

// WithInputs returns a shallow copy of a relation that reads the given inputs.
func WithInputs[R Rel](rel R, inputs ...Rel) R {
	original := reflect.ValueOf(rel).Elem()
	copied := reflect.New(original.Type())
	copied.Elem().Set(original)
	rel = copied.Interface().(R)
	rel.Common().Inputs = inputs
	return rel
}

// MapInputs replaces each input of rel. It returns a copy of rel if some input changes, and otherwise rel itself.
func MapInputs(rel Rel, replace func(Rel) Rel) Rel {
	inputs := slices.Clone(rel.Common().Inputs)
	for i, input := range inputs {
		inputs[i] = replace(input)
	}
	if slices.Equal(inputs, rel.Common().Inputs) {
		return rel
	}
	return WithInputs(rel, inputs...)
}

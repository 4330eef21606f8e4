package expr

import (
	"slices"

	"accel/vector"
)

// Parameter describes one argument or the result in a Function.Signature.
type Parameter struct {
	Kinds []vector.Kind
	// Variable is the name of the type variable, or empty. Parameters with the same Variable must have the same type.
	Variable string
}

// Parameters returns the Signature's arguments and then its result. If variadic is set, the last
// argument occurs any number of times.
func (f *Function) Parameters() (all []Parameter, variadic bool) {
	for _, p := range append(slices.Clone(f.signature.args), f.signature.result) {
		if p.kinds == nil {
			declared := slices.IndexFunc(all, func(first Parameter) bool { return first.Variable == p.variable })
			p.kinds = all[declared].Kinds
		}
		all = append(all, Parameter{p.kinds, p.variable})
	}
	return all, f.signature.variadic
}

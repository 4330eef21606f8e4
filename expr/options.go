package expr

import (
	"strings"

	"accel/substrait"
)

var declaredOptions = map[string]string{}

// DeclareOptions says which options the named functions understand, with spaces between them. Call it beside Register.
//
// A call with any other option is not supported natively. The plugin sends each field of Spark's expression as an
// option, so a field that a newer Spark adds leaves the call to Spark, and is never ignored. That includes "mode".
func DeclareOptions(options string, functions ...string) {
	for _, name := range functions {
		declaredOptions[name] = strings.TrimSpace(declaredOptions[name] + " " + options)
	}
}

// checkOptions refuses an option that the call's function has not declared. The evaluator itself reads "evaluate".
func (f *Function) checkOptions(call *substrait.Call) error {
	if f.Unlisted {
		return nil
	}
	return call.CheckOptions(declaredOptions[f.Name], "evaluate")
}

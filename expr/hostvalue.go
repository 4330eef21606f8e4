package expr

import (
	"accel/substrait"
	"accel/vector"
)

func init() {
	Register(Function{Name: substrait.HostValue, Signature: "-> any", Unlisted: true, Bind: bindHostValue})
}

// bindHostValue binds a constant that was too large to put in the plan, such as the result of a subquery. The value is
// fetched from Spark when a row first needs it, and then kept. Like a literal, it does not count against a Budget.
func bindHostValue(b *Binding) (Body, error) {
	call := newHostCall(b.Compiler, b.Call)
	call.answers = vector.NewBuilder(b.Memory.Exempt(), b.Typ)
	var value vector.Vector
	return Lazy{Eval: func(_ *vector.Batch, rows vector.Rows) (*vector.Vector, error) {
		if value.Len == 0 {
			if err := call.request(nil, vector.All(1), call.answers); err != nil {
				return nil, err
			}
		}
		value = vector.Repeat(&call.answers.Vector, rows.N)
		return &value, nil
	}}, nil
}

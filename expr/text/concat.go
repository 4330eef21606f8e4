package text

import (
	"accel/expr"
	"accel/vector"
)

func init() {
	expr.Register(withWorkspace("concat", "T:string|binary... -> T", concat))
}

func concat(w *workspace) expr.Kernel {
	var parts []expr.Operand[vector.View]
	return func(inv *expr.Invocation) error {
		parts = parts[:0]
		for i := range inv.Args {
			parts = append(parts, expr.Arg[vector.View](inv, i))
		}
		return expr.EachRow(inv, func(row int32) ([]byte, expr.Outcome) {
			size := 0
			for _, part := range parts {
				size += part.Ref(row).Len()
			}
			joined := w.buffer(size)
			for _, part := range parts {
				joined = append(joined, part.Ref(row).Bytes()...)
			}
			return joined, expr.OK
		})
	}
}

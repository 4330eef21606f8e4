package csv

import (
	"bytes"

	"accel/expr"
	"accel/expr/record"
	"accel/memory"
	"accel/vector"
)

func init() {
	expr.Register(expr.Function{Name: "from_csv", Signature: "string -> struct", Bind: bindFromCSV})
	expr.DeclareOptions(splitterOptions+" "+decoderOptions+" "+record.TimeOptions, "from_csv")
}

// lineEnd is the line separator that Spark's CsvToStructs gives its parser.
var lineEnd = []byte("\uffff")

func bindFromCSV(b *expr.Binding) (expr.Body, error) {
	d, err := NewDecoder(b.Call, b.Memory)
	var block record.Block
	var verdicts []record.Verdict
	// Spark's parser treats its first line differently, so it gets the first even if that is ordinary.
	begun := false
	return expr.Kernel(func(inv *expr.Invocation) error {
		texts, rows := expr.Arg[vector.View](inv, 0), inv.Rows.Positions()
		block.Spans = memory.Resize(b.Memory, block.Spans, inv.Rows.N)
		clear(block.Spans)
		size := 0
		for _, row := range rows {
			// A text that is left out is a blank line, and so goes to Spark.
			if text := texts.Ref(row).Bytes(); len(text) <= record.MaxBytes && !bytes.Contains(text, lineEnd) {
				block.Spans[row] = vector.Span{Offset: int32(size), Len: int32(len(text))}
				size += len(text) + 1
			}
		}
		block.Text = memory.Resize(b.Memory, block.Text, size)
		vector.Fill(block.Text, '\n')
		for _, row := range rows {
			copy(block.At(int(row)), texts.Ref(row).Bytes())
		}
		verdicts = memory.Resize(b.Memory, verdicts, inv.Rows.N)
		d.Decode(&block, inv.Out, verdicts)
		for _, row := range rows {
			if verdicts[row] != record.Decoded || !begun {
				begun = begun || block.Spans[row].Len > 0
				inv.Out.SetNull(int(row))
				if err := inv.Report(row, expr.Unsure); err != nil {
					return err
				}
			}
		}
		return nil
	}), err
}

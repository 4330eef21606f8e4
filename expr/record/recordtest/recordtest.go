// Package recordtest runs a record.Decoder in tests.
package recordtest

import (
	"bytes"
	"math"
	"testing"

	"accel/expr/record"
	"accel/memory"
	"accel/vector"
)

// Memory returns a consumer with no limit, which is freed when the test ends.
func Memory(t testing.TB) *memory.Consumer {
	account := memory.NewAccount(memory.NewLimit(math.MaxInt64))
	t.Cleanup(account.Close)
	return account.NewConsumer("test", nil)
}

// Decode decodes the lines of text into structs of a type. It returns each line's verdict, and its row if it has one.
func Decode(mem *memory.Consumer, d record.Decoder, t vector.Type, text []byte) ([]record.Verdict, []any) {
	block := record.Block{Text: append(memory.Make[byte](mem, len(text)+1)[:0], text...)}
	offset := 0
	for line := range bytes.SplitSeq(text, []byte("\n")) {
		block.Spans = append(block.Spans, vector.Span{Offset: int32(offset), Len: int32(len(line))})
		offset += len(line) + 1
	}
	out := vector.NewBuilder(mem, t)
	verdicts, rows := make([]record.Verdict, len(block.Spans)), make([]any, len(block.Spans))
	d.Decode(&block, out, verdicts)
	for row, verdict := range verdicts {
		if verdict == record.Decoded && row < out.Len {
			rows[row] = out.Value(row)
		}
	}
	return verdicts, rows
}

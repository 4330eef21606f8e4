package scan

import (
	"errors"
	"strconv"

	"accel/expr/csv"
	"accel/expr/json"
	"accel/expr/record"
	"accel/memory"
	"accel/operators/op"
	"accel/operators/scan/lines"
	"accel/proto/accelpb"
	"accel/substrait"
	"accel/vector"
)

// textFormat is the format of CSV, JSON lines and plain text. Its reader is textReader.
type textFormat struct {
	options *accelpb.TextScan
	// call has the decoder's options, and as its type a struct of the columns that are read from files.
	call *substrait.Call
	// quoting is set for multi-line CSV.
	quoting *lines.Quoting
}

func newTextFormat(env *op.Env, rel *substrait.Scan, columns int) (format, error) {
	options := rel.Text.GetOptions()
	f := &textFormat{
		options: rel.Text, call: &substrait.Call{Typ: vector.StructOf(rel.Schema[:columns]...), Options: options},
	}
	if options["multi_line"] == "true" {
		quote, _ := strconv.Atoi(options["quote"])
		escape, _ := strconv.Atoi(options["escape"])
		f.quoting = &lines.Quoting{Quote: byte(quote), Escape: byte(escape)}
	}
	_, err := f.newDecoder(env.Scratch)
	return f, err
}

func (f *textFormat) newDecoder(mem *memory.Consumer) (record.Decoder, error) {
	switch format, examples := f.options.GetFormat(), f.options.GetExamples(); {
	case format == accelpb.TextScan_FORMAT_CSV && examples:
		return wholeLines{csv.NewExamples(f.call, mem)}, nil
	case format == accelpb.TextScan_FORMAT_JSON && examples:
		return wholeLines{json.NewExamples()}, nil
	case format == accelpb.TextScan_FORMAT_CSV:
		return csv.NewDecoder(f.call, mem)
	case format == accelpb.TextScan_FORMAT_JSON:
		return json.NewDecoder(f.call)
	}
	return wholeLines{}, nil
}

func (f *textFormat) open(s *scan, index int, split *accelpb.Split) splitReader {
	return &textReader{scan: s, textFormat: f, index: index, split: split}
}

func (*textFormat) causedByFile(err error) bool {
	return errors.Is(err, lines.ErrTooLong) || errors.Is(err, lines.ErrUnclear) || errors.Is(err, errLeftToSpark)
}

// wholeLines is the decoder of plain text. Like Spark's TextFileFormat, it does not check that a line is UTF-8.
type wholeLines struct {
	// chooser, if it is not nil, gives the verdicts.
	chooser record.Decoder
}

func (w wholeLines) Decode(block *record.Block, out *vector.Builder, verdicts []record.Verdict) {
	if clear(verdicts); w.chooser != nil {
		w.chooser.Decode(block, out, verdicts)
	}
	for _, column := range out.Reset(len(verdicts)).Children {
		views := vector.Values[vector.View](column)
		for row := range views {
			views[row] = vector.ViewOf(block.At(row))
		}
	}
}

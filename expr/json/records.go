package json

import (
	"strconv"

	"accel/expr/record"
	"accel/substrait"
	"accel/vector"
)

// eachRecord reads the object in each line of a block with read, and sets the line's verdict. read returns false to
// skip the line.
func (s *scanner) eachRecord(block *record.Block, verdicts []record.Verdict, read func(row int) bool) {
	clear(verdicts)
	block.RejectInvalidUTF8(verdicts)
	for row, verdict := range verdicts {
		if verdict != record.Decoded {
			continue
		}
		s.text, s.pos, s.depth, s.unsure = block.At(row), 0, 0, false
		if s.peek(); s.pos == len(s.text) || !read(row) {
			verdicts[row] = record.Skipped
		}
		if s.unsure {
			verdicts[row] = record.Unusual
		}
	}
}

// records is the record.Decoder of JSON lines.
type records struct {
	decoder
	read reader
}

// NewDecoder returns the decoder of lines into structs of the call's type. It takes the options of from_json, those of
// record.TimeOptions, and two more:
//
//	corrupt_column   the index of the field that holds the text of a malformed record, and so is null in all others
//	exact_strings    whether a string field keeps the text of an object or a number as it is written
func NewDecoder(call *substrait.Call) (record.Decoder, error) {
	names, err := namesOf(call)
	if err != nil {
		return nil, err
	}
	r := &records{decoder: decoder{
		call: call, names: names, borrows: true, exactStrings: call.Options["exact_strings"] == "true",
	}}
	corrupt, err := strconv.Atoi(call.Options["corrupt_column"])
	if err != nil {
		return nil, err
	}
	r.read, err = r.structReader(call.Typ, corrupt)
	return r, err
}

func (r *records) Decode(block *record.Block, out *vector.Builder, verdicts []record.Verdict) {
	out.Reset(len(verdicts))
	r.eachRecord(block, verdicts, func(row int) bool {
		r.read(out, row)
		return true
	})
}

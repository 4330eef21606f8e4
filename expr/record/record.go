// Package record holds what the decoders of CSV, JSON and plain text share: their interface, and the parsers of single
// values.
//
// A decoder handles only the records for which Spark's answer is beyond doubt. It never imitates how Spark recovers
// from a malformed record. It calls such a record Unusual, and Spark's own parser then reads it.
package record

import (
	"unicode/utf8"

	"accel/vector"
)

// MaxBytes is the size of the longest record that is decoded natively.
const MaxBytes = 8 << 20

// Block is a batch of records, which are usually lines.
type Block struct {
	// Text is in a buffer of package memory. A decoder's result may point into it.
	Text []byte
	// Spans locates each record in Text, in ascending order and without its line end.
	Spans []vector.Span
	// CRLF is set if the records come from a multi-line CSV file whose lines end in "\r\n".
	CRLF bool
}

// At returns the text of a record.
func (b *Block) At(row int) []byte { return b.Text[b.Spans[row].Offset:][:b.Spans[row].Len] }

// RejectInvalidUTF8 sets the verdict Unusual for each Decoded record that is not valid UTF-8.
func (b *Block) RejectInvalidUTF8(verdicts []Verdict) {
	if utf8.Valid(b.Text) {
		return
	}
	for row, verdict := range verdicts {
		if verdict == Decoded && !utf8.Valid(b.At(row)) {
			verdicts[row] = Unusual
		}
	}
}

// Verdict says what a decoder made of a record.
type Verdict uint8

const (
	// Decoded is for a record that gave one row.
	Decoded Verdict = iota
	// Skipped is for a record that gives no row, such as a blank line.
	Skipped
	// Unusual is for a record that Spark must parse.
	Unusual
	// Unclear is like Unusual, but not even the record's fields could be told apart. In a multi-line CSV file, the
	// record may thus end elsewhere than its span says.
	Unclear
)

// Decoder turns records into rows.
type Decoder interface {
	// Decode resets out, which builds structs, to a row for each record, and sets each record's verdict. Only the rows
	// of Decoded records hold values.
	Decode(block *Block, out *vector.Builder, verdicts []Verdict)
}

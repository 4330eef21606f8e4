package exchange

import (
	"accel/memory"
	"accel/operators/op"
	"accel/substrait"
	"accel/vector"
	"accel/vector/frame"
)

// BroadcastWriter serializes its input into frames, which Spark then broadcasts to the executors.
type BroadcastWriter struct {
	input   writerInput
	encoder *frame.Encoder
	out     []byte
}

// NewBroadcastWriter returns the writer for a substrait.Exchange relation that broadcasts its input.
func NewBroadcastWriter(env *op.Env, rel *substrait.Exchange, input op.Operator) (*BroadcastWriter, error) {
	return &BroadcastWriter{input: newWriterInput(env, rel, input), encoder: frame.NewEncoder(env.Scratch)}, nil
}

// NextFrames returns about vector.TargetBytes of whole frames, or nil at the end of the input. The bytes are
// valid until the next call.
func (w *BroadcastWriter) NextFrames() ([]byte, error) {
	env := w.input.env
	if w.out = w.out[:0]; cap(w.out) > 2*vector.MaxBytes {
		memory.Free(env.Scratch, w.out)
		w.encoder.Free()
		w.out = nil
	}
	for len(w.out) < vector.TargetBytes {
		more, err := w.input.next()
		if err != nil {
			return nil, err
		}
		if !more {
			break
		}
		data, err := w.encoder.Encode(w.input.packed(), w.input.batch.Positions())
		if err != nil {
			return nil, err
		}
		w.out = appendBytes(env.Scratch, w.out, data)
	}
	if len(w.out) == 0 {
		return nil, nil
	}
	env.Metrics["bytes_written"] += int64(len(w.out))
	return w.out, nil
}

func appendBytes(mem *memory.Consumer, to, data []byte) []byte {
	at := len(to)
	to = memory.Grow(mem, to, at+len(data))
	copy(to[at:], data)
	return to
}

// BroadcastReader decodes the frames of a BroadcastWriter back into batches.
type BroadcastReader struct{ reader }

// NewBroadcastReader returns the operator for a BroadcastInput, the relation by which a plan reads a broadcast.
func NewBroadcastReader(env *op.Env, schema []vector.Type) *BroadcastReader {
	r := &BroadcastReader{newReader(env, schema)}
	r.Rewind()
	return r
}

// ID identifies the broadcast among all the broadcasts of the Spark application.
func (r *BroadcastReader) ID() int64 { return r.env.Input().GetBroadcastId() }

// Rewind makes the reader start again from the first row. It may be called before the last row has been read.
func (r *BroadcastReader) Rewind() {
	r.start(&hostChunks{env: r.env}, func(_ int64, err error) error { return err })
}

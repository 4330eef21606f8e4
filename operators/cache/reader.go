package cache

import (
	"fmt"

	"accel/operators/op"
	"accel/substrait"
	"accel/vector"
	"accel/vector/frame"
)

type reader struct {
	input op.Operator
	// encoded is the current input batch, and unread lists its rows that have not been decoded yet.
	encoded  *vector.Batch
	unread   []int32
	decoders []*frame.Decoder
	decoded  vector.Batch
	// unsent is at the next decoded row. It splits a cached batch that has more than maxRows rows.
	unsent  vector.Cursor
	maxRows int
}

// NewReader returns the operator for a substrait.CacheRead.
func NewReader(env *op.Env, rel *substrait.CacheRead, input op.Operator) op.Operator {
	r := &reader{input: input, maxRows: env.BatchRows}
	for _, t := range rel.Schema {
		decoder := frame.NewDecoder(env.Scratch, []vector.Type{t})
		r.decoders = append(r.decoders, decoder)
		r.decoded.Columns = append(r.decoded.Columns, decoder.Batch().Columns[0])
	}
	return r
}

func (r *reader) Next() (_ *vector.Batch, err error) {
	if r.unsent.Done() {
		if len(r.unread) == 0 {
			if r.encoded, err = r.input.Next(); r.encoded == nil || err != nil {
				for _, decoder := range r.decoders {
					decoder.Free()
				}
				return nil, err
			}
			r.unread = r.encoded.Positions()
		}
		if err := r.decode(int(r.unread[0])); err != nil {
			return nil, err
		}
		r.unread = r.unread[1:]
		r.unsent.Start(&r.decoded)
	}
	piece, _ := r.unsent.Peek(r.maxRows)
	r.unsent.Skip(piece.Count())
	return piece, nil
}

// decode decodes the cached batch in one row of the input.
func (r *reader) decode(row int) error {
	count, _ := r.encoded.Columns[0].Value(row).(int32)
	if count <= 0 || count > vector.MaxRows {
		return fmt.Errorf("%w: a cached batch has %d rows", frame.ErrCorrupt, count)
	}
	r.decoded.Rows = vector.All(int(count))
	for i, decoder := range r.decoders {
		if decoder.Size() > 2*vector.MaxBytes {
			decoder.Free() // Do not keep the buffers of an unusually large batch for the later ones.
		}
		decoder.Reset()
		frames, at := r.encoded.Columns[1+i].Resolve(row)
		if err := decoder.Append(vector.Values[vector.View](frames)[at].Bytes()); err != nil {
			return err
		}
		if decoder.Batch().N != int(count) {
			return fmt.Errorf("%w: the columns of a cached batch differ in length", frame.ErrCorrupt)
		}
	}
	return nil
}

func (r *reader) Close() {}

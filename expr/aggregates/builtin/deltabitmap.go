package builtin

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"accel/expr/aggregates"
	"accel/memory"
	"accel/vector"
)

func init() {
	aggregates.Register(aggregates.Function{
		Name: "delta_bitmap", Arguments: "bigint", SerializedBuffer: true, Bind: bindDeltaBitmap,
		Summary: "The deletion vector of a set of row indexes, which Delta builds for each file that it changes.",
	})
}

// deltaMagic starts a 64-bit Roaring bitmap that Delta has serialized in the portable format.
var deltaMagic = binary.LittleEndian.AppendUint32(nil, 1681511377)

// deltaBitmap follows Delta's BitmapAggregator. A group's state is its row indexes as they arrived, or if the call is
// merging, its buffers end to end. The bitmap is on Go's heap, so it is built only for output, one group at a time.
type deltaBitmap struct {
	state   *aggregates.BytesState
	merging bool
}

func bindDeltaBitmap(b *aggregates.Binder) (aggregates.Outputs, error) {
	if args := b.OriginalArgs(); len(args) != 1 || args[0].Type().Kind != vector.Int64 {
		return b.Unsupported()
	}
	d := &deltaBitmap{aggregates.NewBytesState(b, aggregates.IncomingBytes(b.Argument(0))), b.Merging}
	b.EachValue(func(group, _ int32, value []byte) error {
		tail, err := d.state.Extend(group, len(value))
		copy(tail, value)
		return err
	})
	long, binary := vector.Int64.Type(), vector.Binary.Type()
	return aggregates.Outputs{
		Buffer: []aggregates.Output{{Type: binary, Emit: d.emitBuffers}},
		Result: aggregates.Output{Type: vector.StructOf(long, long, binary), Emit: d.emitResults},
	}, nil
}

func (d *deltaBitmap) emitBuffers(out *vector.Builder, groups []int32) error {
	out.Reset(len(groups))
	for row, group := range groups {
		if _, err := d.serialize(out, row, group); err != nil {
			return err
		}
	}
	return nil
}

// emitResults builds structs of the number of row indexes, the greatest one, and the serialized bitmap.
func (d *deltaBitmap) emitResults(out *vector.Builder, groups []int32) error {
	out.Reset(len(groups))
	for row, group := range groups {
		bitmap, err := d.serialize(out.Child(2), row, group)
		if err != nil {
			return err
		}
		out.Child(0).SetValue(row, int64(bitmap.GetCardinality()))
		if bitmap.IsEmpty() {
			out.Child(1).SetNull(row)
		} else {
			out.Child(1).SetValue(row, int64(bitmap.Maximum()))
		}
	}
	return nil
}

// serialize sets a row of out to the bytes of a group's bitmap, and returns that bitmap.
func (d *deltaBitmap) serialize(out *vector.Builder, row int, group int32) (*roaring64.Bitmap, error) {
	bitmap, err := d.bitmap(d.state.Get(group))
	if err != nil {
		return nil, fmt.Errorf("cannot merge a deletion vector: %w", err)
	}
	bitmap.RunOptimize()
	size := len(deltaMagic) + int(bitmap.GetSerializedSizeInBytes())
	data := bytes.NewBuffer(append(out.Arena.Alloc(size)[:0], deltaMagic...))
	_, err = bitmap.WriteTo(data)
	vector.Values[vector.View](&out.Vector)[row] = vector.ViewOf(data.Bytes())
	return bitmap, err
}

func (d *deltaBitmap) bitmap(state []byte) (*roaring64.Bitmap, error) {
	if !d.merging {
		return roaring64.BitmapOf(memory.Cast[uint64](state)...), nil
	}
	all := roaring64.New()
	for rest := bytes.NewBuffer(state); rest.Len() > 0; {
		if !bytes.Equal(rest.Next(len(deltaMagic)), deltaMagic) {
			return nil, errors.New("it is not in the portable format")
		}
		part := roaring64.New()
		if _, err := part.ReadFrom(rest); err != nil {
			return nil, err
		}
		all.Or(part)
	}
	return all, nil
}

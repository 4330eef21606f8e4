package parquet

import (
	"encoding/binary"

	format "github.com/apache/arrow-go/v18/parquet"

	"accel/memory"
	"accel/vector"
)

// transcoder rewrites a page that has a less common encoding, such as DELTA_BINARY_PACKED, into the PLAIN
// encoding. Booleans become one byte each. The code that reads, skips and selects values then has to handle
// only PLAIN and dictionary pages.
type transcoder struct {
	file    *File
	element *element
	// out is the buffer to fill. limit is the most values that the page may have.
	out   *[]byte
	limit int
}

func (t transcoder) transcode(encoding format.Encoding, data []byte) error {
	encodings, types, physical := &format.Encodings, &format.Types, t.element.physical
	width := t.element.length
	if physical != types.FixedLenByteArray {
		width = physical.ByteSize()
	}
	switch {
	case len(data) == 0:
		return t.file.resize(t.out, 0)
	case encoding == encodings.Plain && physical == types.Boolean:
		return t.booleans(hybrid{width: 1, packed: data, left: 8 * len(data)})
	case encoding == encodings.RLE && physical == types.Boolean && len(data) >= 4:
		return t.booleans(hybrid{width: 1, data: data[4:]})
	case encoding == encodings.DeltaBinaryPacked && (physical == types.Int32 || physical == types.Int64):
		_, err := t.deltas(t.out, data, width)
		return err
	case encoding == encodings.DeltaLengthByteArray && physical == types.ByteArray:
		return t.byteArrays(data, false)
	case encoding == encodings.DeltaByteArray && (physical == types.ByteArray || physical == types.FixedLenByteArray):
		return t.byteArrays(data, true)
	case encoding == encodings.ByteStreamSplit && physical != types.Boolean && physical != types.ByteArray:
		return t.streams(data, width)
	}
	return refuse("column %q, of type %s, has a page in the unsupported encoding %s",
		t.element.name, physical, encoding)
}

func (t transcoder) malformed() error {
	return refuse("column %q has a malformed page", t.element.name)
}

func (t transcoder) booleans(runs hybrid) error {
	if err := t.file.resize(t.out, int64(t.limit)); err != nil {
		return err
	}
	out := *t.out
	for ; len(out) > 0 && (runs.left > 0 || runs.nextRun()); runs.left = 0 {
		run := out[:min(runs.left, len(out))]
		if runs.packed == nil {
			vector.Fill(run, byte(vector.Bit(runs.value != 0)))
		} else {
			for i := range run {
				run[i] = runs.packed[i>>3] >> (i & 7) & 1
			}
		}
		out = out[len(run):]
	}
	*t.out = (*t.out)[:t.limit-len(out)]
	return nil
}

func (t transcoder) streams(data []byte, width int) error {
	if len(data)%width != 0 {
		return t.malformed()
	}
	if err := t.file.resize(t.out, int64(len(data))); err != nil {
		return err
	}
	out, n := *t.out, len(data)/width
	for stream := range width {
		for i, b := range data[stream*n:][:n] {
			out[i*width+stream] = b
		}
	}
	return nil
}

// deltas decodes DELTA_BINARY_PACKED data into buffer, as integers of 4 or 8 bytes. It returns the rest of data.
func (t transcoder) deltas(buffer *[]byte, data []byte, width int) (rest []byte, err error) {
	in := thrift{data: data}
	blockSize, miniBlocks, count, first := in.uvarint(), in.uvarint(), in.uvarint(), in.int()
	if in.failed || count > uint64(t.limit) || miniBlocks == 0 || blockSize == 0 || blockSize > maxBytes ||
		blockSize%miniBlocks != 0 || blockSize/miniBlocks%8 != 0 {
		return nil, t.malformed()
	}
	if err := t.file.resize(buffer, int64(count)*int64(width)); err != nil {
		return nil, err
	}
	if size := int(blockSize / miniBlocks); width == 4 {
		addDeltas(&in, memory.Cast[int32](*buffer), int32(first), miniBlocks, size)
	} else {
		addDeltas(&in, memory.Cast[int64](*buffer), first, miniBlocks, size)
	}
	if in.failed {
		return nil, t.malformed()
	}
	return in.data, nil
}

func addDeltas[T int32 | int64](in *thrift, out []T, value T, miniBlocks uint64, miniBlockSize int) {
	if len(out) == 0 {
		return
	}
	out[0], out = value, out[1:]
	for len(out) > 0 && !in.failed {
		least := T(in.int())
		for _, bits := range in.take(miniBlocks) {
			width, n := int(bits), min(miniBlockSize, len(out))
			if n == 0 {
				return
			}
			packed := in.data
			if width > 64 || n*width > 8*len(packed) {
				in.fail()
				return
			}
			in.take(uint64(min(miniBlockSize/8*width, len(packed))))
			for i := range out[:n] {
				delta := bitsAt(packed, i*width, min(width, 32))
				if width > 32 {
					delta |= bitsAt(packed, i*width+32, width-32) << 32
				}
				value += least + T(delta)
				out[i] = value
			}
			out = out[n:]
		}
	}
}

// byteArrays decodes DELTA_LENGTH_BYTE_ARRAY or, if prefixed is set, DELTA_BYTE_ARRAY. In the latter, each
// value is a prefix of the previous value followed by a stored suffix.
func (t transcoder) byteArrays(data []byte, prefixed bool) (err error) {
	var prefixBuffer, suffixBuffer []byte
	defer func() {
		t.file.freeBuffer(&prefixBuffer)
		t.file.freeBuffer(&suffixBuffer)
	}()
	if prefixed {
		if data, err = t.deltas(&prefixBuffer, data, 4); err != nil {
			return err
		}
	}
	if data, err = t.deltas(&suffixBuffer, data, 4); err != nil {
		return err
	}
	prefixes, suffixes := memory.Cast[uint32](prefixBuffer), memory.Cast[uint32](suffixBuffer)
	if prefixed && len(prefixes) != len(suffixes) {
		return t.malformed()
	}
	fixed := t.element.physical == format.Types.FixedLenByteArray
	if err := t.file.resize(t.out, sum(prefixes)+sum(suffixes)+int64(4*len(suffixes))); err != nil {
		return err
	}
	out, previous := (*t.out)[:0], []byte(nil)
	for i, suffix := range suffixes {
		var prefix uint32
		if prefixed {
			prefix = prefixes[i]
		}
		if int(prefix) > len(previous) || int(suffix) > len(data) || fixed && int(prefix+suffix) != t.element.length {
			return t.malformed()
		}
		if !fixed {
			out = binary.LittleEndian.AppendUint32(out, prefix+suffix)
		}
		start := len(out)
		out = append(append(out, previous[:prefix]...), data[:suffix]...)
		previous, data = out[start:], data[suffix:]
	}
	*t.out = out
	return nil
}

func sum(lengths []uint32) (total int64) {
	for _, length := range lengths {
		total += int64(length)
	}
	return total
}

package spill

import (
	"accel/memory"
	"accel/vector"
	"accel/vector/frame"
)

// Writer writes batches to one run. It holds no memory between calls of Write.
type Writer struct {
	encoder *frame.Encoder
	run     Run
}

// NewWriter starts a run of batches with the given column types.
func (s *Store) NewWriter(mem *memory.Consumer, types []vector.Type) *Writer {
	return &Writer{encoder: frame.NewEncoder(mem), run: Run{file: s.NewFile(), types: types}}
}

// Write appends the active rows of a batch, whose vectors may have any encoding (vector.Form). It skips a batch with no
// active rows.
func (w *Writer) Write(b *vector.Batch) error {
	if b.Count() == 0 {
		return nil
	}
	defer w.encoder.Free()
	data, err := w.encoder.Encode(b.Columns, b.Positions())
	if err != nil {
		return err
	}
	if _, err := w.run.file.Write(data); err != nil {
		return err
	}
	w.run.rows += int64(b.Count())
	return nil
}

// Finish ends the writing, and returns the run for reading.
func (w *Writer) Finish() (*Run, error) { return &w.run, w.run.file.closeDescriptor() }

// Run is a finished spill file of batches.
type Run struct {
	file  *File
	types []vector.Type
	rows  int64
}

// Rows returns the number of rows in the run.
func (r *Run) Rows() int64 { return r.rows }

// Bytes returns the size of the run's file.
func (r *Run) Bytes() int64 { return r.file.Size() }

// Open starts reading from the first batch. A run may have many readers.
func (r *Run) Open(mem *memory.Consumer) *Reader {
	return &Reader{file: r.file, mem: mem, decoder: frame.NewDecoder(mem, r.types)}
}

// Remove deletes the file. It may be called again.
func (r *Run) Remove() { r.file.Remove() }

// Reader reads the batches of a run. It holds about two batches' worth of memory: one encoded and one decoded.
type Reader struct {
	file    *File
	mem     *memory.Consumer
	decoder *frame.Decoder
	// offset is the position in the file of the next frame. The field buffer, unless it is nil, starts with that
	// frame's header.
	buffer []byte
	offset int64
}

// Next returns the next batch, or nil at the end. Batches have the sizes that they were written with. All
// their rows are active, and their vectors are flat or Narrow. A batch is valid until the next call.
func (r *Reader) Next() (*vector.Batch, error) {
	left := r.file.Size() - r.offset
	if left == 0 {
		return nil, nil
	}
	if r.buffer == nil {
		r.buffer = memory.Make[byte](r.mem, frame.HeaderSize)
		if _, err := r.file.ReadAt(r.buffer, r.offset); err != nil {
			return nil, err
		}
	}
	size, err := frame.Size(r.buffer)
	if err != nil {
		return nil, r.file.wrap("reading", err)
	}
	// Read the next frame's header together with this frame's body, to save a system call.
	r.buffer = memory.Grow(r.mem, r.buffer[:frame.HeaderSize], max(size, int(min(int64(size+frame.HeaderSize), left))))
	if _, err := r.file.ReadAt(r.buffer[frame.HeaderSize:], r.offset+frame.HeaderSize); err != nil {
		return nil, err
	}
	if r.decoder.Size() > 2*vector.MaxBytes {
		r.decoder.Free() // Do not keep the buffers of an unusually large batch for the later ones.
	}
	r.decoder.Reset()
	if err := r.decoder.Append(r.buffer[:size]); err != nil {
		return nil, r.file.wrap("reading", err)
	}
	r.offset += int64(size)
	if copy(r.buffer, r.buffer[size:]); cap(r.buffer) > vector.MaxBytes {
		memory.Free(r.mem, r.buffer)
		r.buffer = nil
	}
	return r.decoder.Batch(), nil
}

// BatchBytes returns the approximate size in memory of the batch that Next returned last.
func (r *Reader) BatchBytes() int { return r.decoder.Size() }

// Close frees the reader's memory. It may be called again.
func (r *Reader) Close() {
	r.decoder.Free()
	memory.Free(r.mem, r.buffer)
	r.buffer = nil
}

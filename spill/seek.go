package spill

import "accel/memory"

// Offset returns the position in the run at which the next batch will be written. Run.OpenAt can start there.
func (w *Writer) Offset() int64 { return w.run.file.Size() }

// OpenAt starts reading in the middle of the run, at a position that Writer.Offset returned.
func (r *Run) OpenAt(mem *memory.Consumer, offset int64) *Reader {
	reader := r.Open(mem)
	reader.offset = offset
	return reader
}

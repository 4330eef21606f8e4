package exchange

import (
	"hash/crc32"
	"io"

	"accel/spill"
)

// bufferedWriter is like bufio.Writer, except that its buffer counts as the task's memory, and that a spill
// file can be read straight into the buffer.
type bufferedWriter struct {
	to     io.Writer
	buffer []byte
	offset int64
	// If checksummed is set, sum is the running CRC-32 of the data passed to write.
	checksummed bool
	sum         uint32
}

func (w *bufferedWriter) write(data []byte) error {
	if w.checksummed {
		w.sum = crc32.Update(w.sum, crc32.IEEETable, data)
	}
	return w.fill(int64(len(data)), func(room []byte) error {
		data = data[copy(room, data):]
		return nil
	})
}

func (w *bufferedWriter) copyFrom(file *spill.File, start, end int64, wantSum uint32) error {
	var sum uint32
	err := w.fill(end-start, func(room []byte) error {
		n, err := file.ReadAt(room, start)
		start, sum = start+int64(n), crc32.Update(sum, crc32.IEEETable, room[:n])
		return err
	})
	if err == nil && sum != wantSum {
		return file.Corrupt()
	}
	return err
}

// fill appends n bytes, which put supplies: fill calls put with one free part of the buffer after another,
// and flushes the buffer whenever it is full.
func (w *bufferedWriter) fill(n int64, put func(room []byte) error) error {
	w.offset += n
	for n > 0 {
		at := len(w.buffer)
		step := min(n, int64(cap(w.buffer)-at))
		w.buffer, n = w.buffer[:at+int(step)], n-step
		err := put(w.buffer[at:])
		if err == nil && len(w.buffer) == cap(w.buffer) {
			err = w.flush()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *bufferedWriter) flush() error {
	_, err := w.to.Write(w.buffer)
	w.buffer = w.buffer[:0]
	return err
}

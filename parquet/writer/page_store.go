package writer

import (
	"errors"
	"hash/crc32"

	"accel/memory"
	"accel/spill"
)

var errSpillCorrupt = errors.New("the checksum of a spilled Parquet page does not match")

// segment is a range of the file's bytes, such as a page, that has not been output yet. The bytes are in the field
// data. If that is nil, they have been spilled: the fields offset and sum give their position in the spill file and
// their checksum.
type segment struct {
	size   int
	data   []byte
	offset int64
	sum    uint32
}

// pageStore keeps finished pages until their row group ends, and then outputs them in file order. The pages
// of all columns are produced side by side, but Parquet stores each column's pages together.
type pageStore struct {
	arena memory.Arena
	// The field held lists the segments (ranges of the file's bytes) that are in memory, in the arena, and not spilled.
	held  []*segment
	store *spill.Store
	file  *spill.File
	// queue lists the segments (ranges of the file's bytes) that are ready for output, in file order. The field done
	// counts the bytes of queue[0] that have been read. If that segment was spilled, the field sum is the checksum of
	// those bytes.
	queue []*segment
	done  int
	sum   uint32
	// position is the size that the Parquet file will have once everything enqueued so far has been output.
	position int64
}

// addPage copies a page into the store. The page has no place in the file until it is passed to enqueue.
func (s *pageStore) addPage(header, body []byte) *segment {
	p := &segment{size: len(header) + len(body)}
	p.data = append(append(s.arena.Alloc(p.size)[:0], header...), body...)
	s.held = append(s.held, p)
	return p
}

// enqueue appends a segment to the file, and returns its offset there.
func (s *pageStore) enqueue(p *segment) int64 {
	s.queue, s.position = append(s.queue, p), s.position+int64(p.size)
	return s.position - int64(p.size)
}

func (s *pageStore) enqueueBytes(data []byte) int64 {
	return s.enqueue(&segment{size: len(data), data: data})
}

// spill moves all pages from memory to disk, and returns the number of bytes written.
func (s *pageStore) spill() (written int64, err error) {
	if s.file == nil {
		s.file = s.store.NewFile()
	}
	for _, p := range s.held {
		if p.data == nil {
			continue
		}
		p.offset, p.sum = s.file.Size(), crc32.ChecksumIEEE(p.data)
		if len(s.queue) > 0 && p == s.queue[0] {
			s.sum = crc32.ChecksumIEEE(p.data[:s.done])
		}
		if _, err := s.file.Write(p.data); err != nil {
			return written, err
		}
		p.data, written = nil, written+int64(p.size)
	}
	s.held = nil
	s.arena.Free()
	return written, nil
}

// read moves the next bytes of the Parquet file from the output queue into buffer. When the queue runs out, read
// discards all stored pages, so each must have been passed to enqueue by then.
func (s *pageStore) read(buffer []byte) (n int, err error) {
	for len(s.queue) > 0 && n < len(buffer) {
		p := s.queue[0]
		part := buffer[n:min(len(buffer), n+p.size-s.done)]
		if p.data != nil {
			copy(part, p.data[s.done:])
		} else if _, err := s.file.ReadAt(part, p.offset+int64(s.done)); err != nil {
			return 0, err
		} else {
			s.sum = crc32.Update(s.sum, crc32.IEEETable, part)
		}
		if n, s.done = n+len(part), s.done+len(part); s.done < p.size {
			break
		}
		if s.sum != p.sum {
			return 0, errSpillCorrupt
		}
		p.data, s.queue, s.done, s.sum = nil, s.queue[1:], 0, 0
	}
	if len(s.queue) == 0 {
		s.arena.Reset()
		s.close()
	}
	return n, nil
}

func (s *pageStore) close() {
	if s.held = nil; s.file != nil {
		s.file.Remove()
		s.file = nil
	}
}

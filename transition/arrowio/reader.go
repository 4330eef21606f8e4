package arrowio

import (
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"
)

// maxExpandedBytes limits the decompressed size of one batch together with the stream's dictionaries.
const maxExpandedBytes = 256 << 20

// Messages returns the next message of an IPC stream, or io.EOF.
type Messages func() (header, body []byte, err error)

// Reader reads an Arrow IPC stream from an untrusted client. It fully validates each batch before returning it.
type Reader struct {
	source *messageSource
	stream *ipc.Reader
}

// NewReader returns a reader of the messages. It reads none of them before the first call of Next.
func NewReader(messages Messages) *Reader { return &Reader{source: &messageSource{next: messages}} }

// Next returns the next batch, which is valid until the next call, or nil at the end. An error from the
// Messages function is returned unchanged. Every other error wraps ErrInput.
func (r *Reader) Next() (arrow.RecordBatch, error) {
	record, err := r.read()
	switch {
	case r.source.failure != nil:
		return nil, r.source.failure
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrInput, err)
	}
	return record, nil
}

func (r *Reader) read() (_ arrow.RecordBatch, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a length or an offset is malformed: %v", cause)
		}
	}()
	if r.stream == nil {
		r.stream, err = ipc.NewReaderFromMessageReader(r.source, ipc.WithAllocator(&boundedAllocator{}))
		if errors.Is(err, io.EOF) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
	}
	if !r.stream.Next() {
		return nil, r.stream.Err()
	}
	record := r.stream.RecordBatch()
	for i, column := range record.Columns() {
		if int64(column.Len()) != record.NumRows() {
			return nil, fmt.Errorf("column %q has %d rows, but its batch has %d",
				record.ColumnName(i), column.Len(), record.NumRows())
		}
		padNullArrays(column.Data())
		if err := array.ValidateFull(column); err != nil {
			return nil, fmt.Errorf("column %q: %w", record.ColumnName(i), err)
		}
	}
	return record, nil
}

// padNullArrays gives each array of Arrow's null type an empty validity buffer. arrow-go's validator requires
// that buffer, but its IPC reader leaves it out.
func padNullArrays(data arrow.ArrayData) {
	if data.DataType().ID() == arrow.NULL {
		data.Reset(arrow.Null, data.Len(), []*arrowmemory.Buffer{nil}, nil, data.Len(), 0)
	}
	for _, child := range data.Children() {
		padNullArrays(child)
	}
}

// messageSource implements ipc.MessageReader. It checks each message's header before arrow-go sees it.
type messageSource struct {
	next    Messages
	headers headerCheck
	failure error
}

func (s *messageSource) Retain()  {}
func (s *messageSource) Release() {}

func (s *messageSource) Message() (*ipc.Message, error) {
	header, body, err := s.next()
	if err != nil {
		if !errors.Is(err, io.EOF) {
			s.failure = err
		}
		return nil, err
	}
	if err := s.headers.check(header); err != nil {
		return nil, err
	}
	return ipc.NewMessage(arrowmemory.NewBufferBytes(header), arrowmemory.NewBufferBytes(body)), nil
}

// boundedAllocator limits arrow-go's allocations to maxExpandedBytes. Arrow's Allocator interface cannot
// return an error, so it panics at the limit, and Reader.read recovers.
type boundedAllocator struct{ live int }

func (a *boundedAllocator) Allocate(size int) []byte { return a.Reallocate(size, nil) }
func (a *boundedAllocator) Free(b []byte)            { a.live -= len(b) }

func (a *boundedAllocator) Reallocate(size int, b []byte) []byte {
	if size < 0 || size-len(b) > maxExpandedBytes-a.live {
		panic(fmt.Sprintf("a batch and its dictionaries expand to more than %d bytes, which is the limit",
			maxExpandedBytes))
	}
	a.live += size - len(b)
	grown := make([]byte, size)
	copy(grown, b)
	return grown
}

package flightserver

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"accel/spill"
)

const (
	// stallLimit is how long a query waits for a client that neither reads nor writes. While it waits, the query keeps
	// its memory and its place among the running queries.
	stallLimit = 5 * time.Minute
	// Once a send has been blocked for backlogDelay, the client's input is buffered on disk, up to maxBacklogBytes.
	backlogDelay    = 200 * time.Millisecond
	maxBacklogBytes = 4 << 30
)

var errStalled = status.Errorf(codes.DeadlineExceeded,
	"the client neither read nor wrote for %s, which is the limit; it must read results once it is %d bytes ahead",
	stallLimit, int64(maxBacklogBytes))

// clientStream is a query's connection to its client. Only the query's goroutine calls its methods. They block on the
// client until the query is cancelled or stallLimit has passed.
type clientStream struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	stream flight.DataStreamWriter
	// inbox delivers the client's input, and is closed when that input ends. It is nil if the query takes no input.
	inbox   chan *flight.FlightData
	backlog backlog
}

func newClientStream(ctx context.Context, stream flight.DataStreamWriter) *clientStream {
	l := &clientStream{stream: stream}
	l.ctx, l.cancel = context.WithCancelCause(ctx)
	return l
}

// listen starts to read the client's input into inbox. first is the message that the caller has already received.
func (l *clientStream) listen(first *flight.FlightData, from flight.DataStreamReader) {
	l.inbox = make(chan *flight.FlightData)
	go func() {
		defer close(l.inbox)
		var err error
		for data := first; err == nil; data, err = from.Recv() {
			if len(data.GetDataHeader())+len(data.GetDataBody()) > 0 {
				select {
				case l.inbox <- data:
				case <-l.ctx.Done():
					return
				}
			}
		}
		if !errors.Is(err, io.EOF) {
			l.cancel(err)
		}
	}()
}

// watch starts a timer for one wait on the client. The timer cancels the query unless the returned function is called
// within stallLimit.
func (l *clientStream) watch() (stop func() bool) {
	return time.AfterFunc(stallLimit, func() { l.cancel(errStalled) }).Stop
}

// Send implements flight.DataStreamWriter. A client that writes all its input before it reads any result would deadlock
// with a blocked send. To prevent that, a blocked send keeps receiving the client's input, and buffers it on disk.
func (l *clientStream) Send(data *flight.FlightData) error {
	if l.ctx.Err() != nil {
		return context.Cause(l.ctx)
	}
	sent := make(chan error, 1)
	message := &flight.FlightData{
		DataHeader: data.GetDataHeader(), DataBody: data.GetDataBody(),
	}
	go func() { sent <- l.stream.Send(message) }()
	stop := l.watch()
	defer func() { stop() }()
	var inbox <-chan *flight.FlightData
	for delay := time.After(backlogDelay); ; {
		if l.backlog.size >= maxBacklogBytes {
			inbox = nil
		}
		select {
		case err := <-sent:
			return err
		case <-l.ctx.Done():
			return context.Cause(l.ctx)
		case <-delay:
			inbox = l.inbox
		case data, open := <-inbox:
			if !open {
				inbox = nil
			} else if err := l.backlog.push(data); err != nil {
				l.cancel(err)
			} else if stop() {
				stop = l.watch()
			}
		}
	}
}

// message returns the client's next Arrow IPC message, starting with those that were buffered on disk while a send was
// blocked. The method has the function type arrowio.Messages.
func (l *clientStream) message() (header, body []byte, err error) {
	if len(l.backlog.messages) > 0 {
		return l.backlog.pop()
	}
	defer l.watch()()
	select {
	case data, open := <-l.inbox:
		if open {
			return data.GetDataHeader(), data.GetDataBody(), nil
		}
	case <-l.ctx.Done():
	}
	return nil, nil, cmp.Or(context.Cause(l.ctx), io.EOF)
}

// drain reads and discards the input that the query did not need. If the call ended first, the client's remaining
// writes would fail.
func (l *clientStream) drain() (err error) {
	for l.backlog = (backlog{}); err == nil; {
		_, _, err = l.message()
	}
	return context.Cause(l.ctx)
}

// backlog is a queue of messages on disk.
type backlog struct {
	store *spill.Store
	file  *spill.File
	// messages has the header size and the body size of each queued message. The messages lie in the file from byte
	// b.offset up to byte b.size.
	messages     [][2]int
	offset, size int64
}

func (b *backlog) push(data *flight.FlightData) error {
	if b.file == nil {
		b.file = b.store.NewFile()
	}
	_, headerErr := b.file.Write(data.GetDataHeader())
	_, bodyErr := b.file.Write(data.GetDataBody())
	b.messages, b.size = append(b.messages, [2]int{len(data.GetDataHeader()), len(data.GetDataBody())}), b.file.Size()
	return cmp.Or(headerErr, bodyErr)
}

func (b *backlog) pop() (header, body []byte, err error) {
	header, body = make([]byte, b.messages[0][0]), make([]byte, b.messages[0][1])
	_, headerErr := b.file.ReadAt(header, b.offset)
	_, bodyErr := b.file.ReadAt(body, b.offset+int64(len(header)))
	if b.messages, b.offset = b.messages[1:], b.offset+int64(len(header)+len(body)); len(b.messages) == 0 {
		b.file.Remove()
		*b = backlog{store: b.store}
	}
	return header, body, cmp.Or(headerErr, bodyErr)
}

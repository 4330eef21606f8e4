package sidecar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"accel/memory"
	"accel/operators"
	"accel/operators/op"
	"accel/proto/accelpb"
	"accel/server"
	"accel/spill"
	"accel/transition"
	"accel/vector"
)

var errStopped = errors.New("the fragment was stopped by Spark")

// fragment is the state of one Run call, and is used only on that stream's goroutine. It is also the memory.Source of
// the fragment's account: it forwards each reservation to the Spark task.
type fragment struct {
	ctx      context.Context
	stream   accelpb.Sidecar_RunServer
	inbox    <-chan *accelpb.HostMessage
	executor *executor
	account  *memory.Account
	tree     *operators.Tree
	// The field work is the context that the operators see. It is the same as the field ctx unless a test has injected
	// a fault.
	work   context.Context
	lastID int64
	// pendingNexts counts the Next messages that have not been answered yet.
	pendingNexts int
	done         accelpb.Done
}

// Run implements accelpb.SidecarServer.
func (s *service) Run(stream accelpb.Sidecar_RunServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	attached := s.executor.Load()
	if attached == nil || first.GetStart() == nil {
		return status.Error(codes.FailedPrecondition,
			"Run needs an open Attend stream, and must begin with a Start message")
	}
	attached.fragments.Add(1)
	defer func() {
		attached.lastRun.Store(time.Now().UnixNano())
		attached.fragments.Add(-1)
	}()
	ctx, cancel := context.WithCancelCause(stream.Context())
	defer cancel(nil)
	f := &fragment{ctx: ctx, stream: stream, inbox: receive(ctx, cancel, stream), executor: attached}
	if err := server.CatchPanic(func() error { return f.run(first.GetStart()) }); err != nil && ctx.Err() == nil {
		if f.done.Failure = describe(err); f.done.Failure.Kind == accelpb.Failure_KIND_INTERNAL {
			s.log.Error("a fragment failed", zap.Error(err))
		}
	}
	return stream.Send(&accelpb.EngineMessage{Kind: &accelpb.EngineMessage_Done{Done: &f.done}})
}

// receive reads the plugin's messages on a separate goroutine, so that a Stop cancels the fragment even while the
// fragment is busy.
func receive(
	ctx context.Context, cancel context.CancelCauseFunc, stream accelpb.Sidecar_RunServer,
) <-chan *accelpb.HostMessage {
	inbox := make(chan *accelpb.HostMessage, 4)
	go func() {
		defer cancel(errStopped)
		for {
			message, err := stream.Recv()
			if err != nil || message.GetStop() != nil {
				return
			}
			select {
			case inbox <- message:
			case <-ctx.Done():
				return
			}
		}
	}()
	return inbox
}

func (f *fragment) run(start *accelpb.Start) error {
	work, cancel := withFault(f.ctx, start.GetFault())
	defer cancel()
	f.work = work
	if err := f.checkStopped(); err != nil {
		return err
	}
	root, done, err := f.executor.plans.get(start)
	defer done()
	if err != nil {
		return err
	}
	f.account = memory.NewAccount(f)
	defer f.account.Close()
	regions := transition.NewRegions(f.account.NewConsumer("shared memory", nil), f.executor.regionDir)
	defer regions.Close()
	task := &op.Task{
		Context: f.work, Spec: start.GetTask(), Settings: start.GetSettings(),
		Memory: f.account, Shared: f.executor.shared, ShuffleKey: f.executor.key,
		Host: transition.NewRemote(regions, f.ask), Spill: spill.NewStore(start.GetTask().GetSpillDirs()),
		BatchRows:   min(cmp.Or(max(int(start.GetSettings().GetBatchRows()), 0), vector.MaxRows), vector.MaxRows),
		ReadAsSpark: true,
	}
	task.Spill.BeforeIO = func() error { return context.Cause(f.ctx) }
	task.Spill.Key = f.executor.key
	defer task.Spill.Close()
	f.tree, err = operators.Build(task, root)
	defer f.tree.Close()
	if err != nil {
		return err
	}
	f.tree.Progress = f.reportProgress
	defer func() { f.done.Metrics = f.tree.Metrics() }()
	if err := f.serve(transition.NewTransition(regions)); err != nil {
		return err
	}
	return f.checkStopped()
}

// checkStopped returns an error if the fragment has been stopped, or if an injected fault is due.
func (f *fragment) checkStopped() error {
	if f.work.Err() != nil {
		return context.Cause(f.work)
	}
	return nil
}

// serve answers each Next message with an Output, until the fragment has no more output.
func (f *fragment) serve(out *transition.Transition) error {
	for ; ; f.pendingNexts-- {
		for f.pendingNexts == 0 {
			if _, err := f.handle(true); err != nil {
				return err
			}
		}
		if err := f.checkStopped(); err != nil {
			return err
		}
		output, err := f.produce(out)
		if output == nil {
			return err
		}
		message := &accelpb.EngineMessage{Kind: &accelpb.EngineMessage_Output{Output: output}}
		if err := f.stream.Send(message); err != nil {
			return err
		}
	}
}

func (f *fragment) produce(out *transition.Transition) (output *accelpb.Output, err error) {
	switch {
	case f.tree.Shuffle != nil:
		return nil, f.tree.Shuffle.Write(&f.done)
	case f.tree.Broadcast != nil:
		frames, err := f.tree.Broadcast.Next()
		if len(frames) == 0 || err != nil {
			return nil, err
		}
		return out.Frames(frames)
	}
	return out.Batches(f.tree.Rows)
}

// reportProgress sends the current metrics to the plugin. It ignores a failure to send: if the stream is broken, the
// next message that the task depends on fails too.
func (f *fragment) reportProgress() {
	_ = f.stream.Send(&accelpb.EngineMessage{
		Kind: &accelpb.EngineMessage_Progress{Progress: &accelpb.Progress{Metrics: f.tree.Metrics()}},
	})
}

// ask sends a request to the Spark task and waits for the reply.
func (f *fragment) ask(request *accelpb.Request) (*accelpb.Reply, error) {
	if err := f.checkStopped(); err != nil {
		return nil, err
	}
	f.lastID++
	request.Id = f.lastID
	if err := f.stream.Send(requestMessage(request)); err != nil {
		return nil, err
	}
	for {
		if reply, err := f.handle(request.GetInput() != nil); reply != nil || err != nil {
			return reply, err
		}
	}
}

// handle waits for one message from the plugin. It returns the message if it is a reply, and otherwise acts on it.
// canSpill says that a spill request may be honoured, because every operator is idle or is waiting for its input.
func (f *fragment) handle(canSpill bool) (*accelpb.Reply, error) {
	var message *accelpb.HostMessage
	select {
	case message = <-f.inbox:
	case <-f.ctx.Done():
		return nil, context.Cause(f.ctx)
	}
	switch kind := message.GetKind().(type) {
	case *accelpb.HostMessage_Next:
		f.pendingNexts++
		f.executor.granted.Add(kind.Next.GetGrantedBytes())
		f.account.Grant(kind.Next.GetGrantedBytes())
		return nil, nil
	case *accelpb.HostMessage_Spill:
		return nil, f.spill(kind.Spill.GetBytes(), canSpill)
	case *accelpb.HostMessage_Reply:
		if kind.Reply.GetId() == f.lastID {
			return kind.Reply, nil
		}
	}
	return nil, fmt.Errorf("the plugin sent an unexpected message: %v", message)
}

func (f *fragment) spill(bytes int64, canSpill bool) (err error) {
	spilled := &accelpb.Spilled{}
	if canSpill {
		spilled.Bytes, err = f.account.Yield(bytes)
		f.executor.granted.Add(-spilled.Bytes)
		f.executor.makeRoom()
		memory.TrimPool(0) // Spark is about to use this memory itself, so the buffers must really be unmapped.
	}
	return errors.Join(err,
		f.stream.Send(&accelpb.EngineMessage{Kind: &accelpb.EngineMessage_Spilled{Spilled: spilled}}))
}

// Acquire implements memory.Source.
func (f *fragment) Acquire(n int64) (int64, error) {
	reply, err := f.ask(&accelpb.Request{Kind: &accelpb.Request_Reserve{Reserve: n}})
	f.executor.granted.Add(reply.GetBytes())
	if err == nil && reply.GetBytes() < n && f.executor.makeRoom() {
		more, err := f.Acquire(n - reply.GetBytes())
		return reply.GetBytes() + more, err
	}
	return reply.GetBytes(), err
}

// Release implements memory.Source. A failure to send is harmless, because Spark frees all of a task's memory when the
// task ends.
func (f *fragment) Release(n int64) {
	f.executor.granted.Add(-n)
	_ = f.stream.Send(releaseMessage(n))
}

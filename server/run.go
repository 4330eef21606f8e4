package server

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
	"accel/spill"
	"accel/transition"
	"accel/vector"
)

var errStopped = errors.New("the host stopped the fragment")

// fragment is one Run. It lives on the stream's goroutine, and is the memory.Source of its account.
type fragment struct {
	ctx     context.Context
	stream  accelpb.Sidecar_RunServer
	inbox   <-chan *accelpb.HostMessage
	host    *executor
	account *memory.Account
	tree    *operators.Tree
	// work is the context of the operators. It differs from ctx only under an injected fault.
	work   context.Context
	lastID int64
	// wanted counts the Next messages that are not answered yet.
	wanted int
	done   accelpb.Done
}

// Run implements accelpb.SidecarServer.
func (s *Sidecar) Run(stream accelpb.Sidecar_RunServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	host := s.host.Load()
	if host == nil || first.GetStart() == nil {
		return status.Error(codes.FailedPrecondition, "a run needs an attending host, and begins with Start")
	}
	host.fragments.Add(1)
	defer func() {
		host.lastRun.Store(time.Now().UnixNano())
		host.fragments.Add(-1)
	}()
	ctx, cancel := context.WithCancelCause(stream.Context())
	defer cancel(nil)
	f := &fragment{ctx: ctx, stream: stream, inbox: receive(ctx, cancel, stream), host: host}
	if err := guard(func() error { return f.run(first.GetStart()) }); err != nil && ctx.Err() == nil {
		if f.done.Failure = describe(err); f.done.Failure.Kind == accelpb.Failure_KIND_INTERNAL {
			s.log.Error("a fragment failed", zap.Error(err))
		}
	}
	return stream.Send(&accelpb.EngineMessage{Kind: &accelpb.EngineMessage_Done{Done: &f.done}})
}

// receive reads the host's messages on another goroutine, so that Stop is seen during any work.
func receive(ctx context.Context, cancel context.CancelCauseFunc, stream accelpb.Sidecar_RunServer) <-chan *accelpb.HostMessage {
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
	work, release := withFault(f.ctx, start.GetFault())
	defer release()
	f.work = work
	if err := f.step(); err != nil {
		return err
	}
	root, release, err := f.host.plans.get(start)
	defer release()
	if err != nil {
		return err
	}
	f.account = memory.NewAccount(f)
	defer f.account.Close()
	regions := transition.NewRegions(f.account.NewConsumer("shared memory", nil), f.host.regionDir)
	defer regions.Close()
	task := &op.Task{
		Context: f.work, Spec: start.GetTask(), Settings: start.GetSettings(), Memory: f.account, Shared: f.host.shared,
		Host: transition.NewRemote(regions, f.ask), Spill: spill.NewStore(start.GetTask().GetSpillDirs()),
		BatchRows:   min(cmp.Or(max(int(start.GetSettings().GetBatchRows()), 0), vector.MaxRows), vector.MaxRows),
		ReadAsSpark: true,
	}
	task.Spill.Inject = func() error { return context.Cause(f.ctx) }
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
	return f.step()
}

// step returns the reason why the fragment must end here, if there is one.
func (f *fragment) step() error {
	if f.work.Err() != nil {
		return context.Cause(f.work)
	}
	return nil
}

// serve answers each Next until the output ends.
func (f *fragment) serve(out *transition.Transition) error {
	for ; ; f.wanted-- {
		for f.wanted == 0 {
			if _, err := f.handle(true); err != nil {
				return err
			}
		}
		if err := f.step(); err != nil {
			return err
		}
		output, err := f.produce(out)
		if output == nil {
			return err
		}
		if err := f.stream.Send(&accelpb.EngineMessage{Kind: &accelpb.EngineMessage_Output{Output: output}}); err != nil {
			return err
		}
	}
}

func (f *fragment) produce(out *transition.Transition) (output *accelpb.Output, err error) {
	switch {
	case f.tree.Shuffle != nil:
		f.done.PartitionLengths, err = f.tree.Shuffle.Write()
		return nil, err
	case f.tree.Broadcast != nil:
		frames, err := f.tree.Broadcast.Next()
		if len(frames) == 0 || err != nil {
			return nil, err
		}
		return out.Frames(frames)
	}
	return out.Batches(f.tree.Rows)
}

// reportProgress leaves it to the next message that matters to notice a broken stream.
func (f *fragment) reportProgress() {
	_ = f.stream.Send(&accelpb.EngineMessage{Kind: &accelpb.EngineMessage_Progress{Progress: &accelpb.Progress{Metrics: f.tree.Metrics()}}})
}

// ask sends a request and waits for its reply.
func (f *fragment) ask(request *accelpb.Request) (*accelpb.Reply, error) {
	if err := f.step(); err != nil {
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

// handle waits for one message of the host and deals with it, or returns it if it is a reply.
// canSpill says that every operator is idle or waiting on an input.
func (f *fragment) handle(canSpill bool) (*accelpb.Reply, error) {
	var message *accelpb.HostMessage
	select {
	case message = <-f.inbox:
	case <-f.ctx.Done():
		return nil, context.Cause(f.ctx)
	}
	switch kind := message.GetKind().(type) {
	case *accelpb.HostMessage_Next:
		f.wanted++
		return nil, nil
	case *accelpb.HostMessage_Spill:
		return nil, f.spill(kind.Spill.GetBytes(), canSpill)
	case *accelpb.HostMessage_Reply:
		if kind.Reply.GetId() == f.lastID {
			return kind.Reply, nil
		}
	}
	return nil, fmt.Errorf("the host sent an unexpected message: %v", message)
}

func (f *fragment) spill(wanted int64, canSpill bool) (err error) {
	spilled := &accelpb.Spilled{}
	if canSpill {
		spilled.Bytes, err = f.account.Yield(wanted)
		f.host.granted.Add(-spilled.Bytes)
		f.host.makeRoom()
		memory.TrimPool(0) // The host is about to use this memory itself.
	}
	return errors.Join(err, f.stream.Send(&accelpb.EngineMessage{Kind: &accelpb.EngineMessage_Spilled{Spilled: spilled}}))
}

// Acquire implements memory.Source.
func (f *fragment) Acquire(n int64) (int64, error) {
	reply, err := f.ask(&accelpb.Request{Kind: &accelpb.Request_Reserve{Reserve: n}})
	f.host.granted.Add(reply.GetBytes())
	if err == nil && reply.GetBytes() < n && f.host.makeRoom() {
		more, err := f.Acquire(n - reply.GetBytes())
		return reply.GetBytes() + more, err
	}
	return reply.GetBytes(), err
}

// Release implements memory.Source. If the stream is broken the host frees the task's memory itself.
func (f *fragment) Release(n int64) {
	f.host.granted.Add(-n)
	_ = f.stream.Send(releaseMessage(n))
}
